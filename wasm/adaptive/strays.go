package adaptive

// Strays are the push-back that comes at any limit, such as that of a crawler's
// dead hosts. Cutting for each would bring the job to a halt. They show in two ways:
// cuts do not stop them, and retries do not cure them.
const (
	// futileCuts in a row make a share of push-back usual, if it is under mostStrays.
	// Attempts that hung while later ones were answered need only one.
	futileCuts, mostStrays = 3, 0.4
	// A service may also shed load by not answering. So fewer of the attempts that
	// hang can be strays, where a retry cures them.
	mostCurable = 0.04
	// belowAccepted is how far under what the service accepted those cuts must have gone.
	belowAccepted = 0.9
	// Up to chanceShare times the usual share is chance, and so are chanceExcess more.
	chanceShare, chanceExcess = 3, 5
	// The usual share shrinks by shareDecay with every so many strays, and must prove itself again.
	straysPerDecay, shareDecay = 32, 0.9

	// Retries are hopeless once hopelessAfter more have failed than were cured. One
	// that was cured counts as cureWorth.
	hopelessAfter, cureWorth, mostCures = 6, 4, 64
	// Until so many have succeeded, a slow quota may have let only untried tasks through by chance.
	fewestWitnesses = 16
	// Where no untried task is left to tell, so many retries that fail in a row are the service's doing.
	mostSuspects = 64

	// A run has between so many tasks in a row. More is an outage.
	shortestRun, longestRun = 8, 300
	// runDensity is the share of its starts that are pushed back. A quota lets more through.
	runDensity = 0.95
	// A run is paid for with spare, of which each answer earns some. A task that is
	// refused for good costs 1, and one that is retried or never connected, less.
	firstSpare, sparePerAnswer, cheapProbe = 16, 0.25, 0.25
)

type strays struct {
	share  float64 // of all attempts; 0 until cuts have proved futile
	most   float64 // the highest that it may be, for its kind of push-back
	clump  float64 // how many may come together
	excess float64 // over the share

	// Since the last cut that was not futile, or the last change of the share.
	failures, attempts, largestCut, since float64

	// cures rises when a retry is answered. It falls for the suspects: retries that
	// were pushed back, while other tasks were answered both before and after.
	cures, suspects, suspectedAt float64

	// run rises with each first attempt that is pushed back, and falls with each answer.
	// Past longestRun the service is down or flooded, whatever becomes of retries.
	run, spare float64
}

func (s *strays) answered(t *traffic, a *Attempt) {
	s.run, s.spare = greater(lesser(s.run, 2*longestRun)-1, 0), lesser(s.spare+sparePerAnswer, longestRun)
	if a.isRetry() {
		s.cures, s.suspects = lesser(greater(s.cures, -hopelessAfter)+cureWorth, mostCures), 0
	} else if s.suspects > 0 && a.at >= s.suspectedAt {
		if t.successes >= fewestWitnesses {
			s.cures = greater(s.cures-lesser(s.suspects, hopelessAfter), -2*hopelessAfter)
		}
		s.suspects = 0
	}

	s.attempts++
	s.excess = greater(s.excess-lesser(chanceShare*s.share, 2*s.most), 0)
	// Only futile cuts raise the share, or a slow overload could pass for strays.
	if s.share*s.attempts > straysPerDecay {
		s.share, s.clump = lesser(shareDecay*s.share, 1.5*s.failures/s.attempts), (1+shareDecay)/2*s.clump
		s.recount(a.EndedAt)
	}
}

func (s *strays) recount(now float64) { s.failures, s.attempts, s.largestCut, s.since = 0, 0, 0, now }

// count notes an attempt that was pushed back.
func (s *strays) count(t *traffic, a *Attempt) {
	if !a.isRetry() {
		s.run++
	} else if t.passedOver(a) {
		s.suspects, s.suspectedAt = s.suspects+1, a.EndedAt
	}
	s.attempts++
	s.failures++
	s.excess = min(s.excess, chanceExcess+s.clump) + 1
}

// hopeless reports whether push-back is the fault of the tasks, not of the load.
func (s *strays) hopeless() bool { return s.cures <= -hopelessAfter && s.run <= longestRun }

// doubtful reports whether retries are failing in a row, and nothing yet says why.
// Only an untried task can show whether the fault is theirs or the service has closed.
func (s *strays) doubtful() bool { return s.cures == 0 && s.suspects >= hopelessAfter }

// usual reports whether the push-back so far is within the share.
func (s *strays) usual() bool { return s.share > 0 && s.excess <= chanceExcess+s.clump }

// failsAgain reports whether a retry was pushed back among answers, where
// none has yet been cured. Until one is, only first attempts tell of the load.
func (s *strays) failsAgain(t *traffic, a *Attempt) bool {
	suspected := s.cures < 0 || s.cures == 0 && s.suspects < mostSuspects
	return suspected && t.successes >= fewestSamples && t.passedOver(a)
}

// explain is asked before a cut. It reports whether push-back has gone on at a
// trickle through the last ones, so that its share is usual from now on.
func (s *strays) explain(t *traffic, c *ceiling, a *Attempt, p *PushBack) bool {
	c.countFutile(t, a)
	s.largestCut = max(s.largestCut, c.lost/a.Weight)
	most := mostStrays
	if t.hung(a) && s.cures > 0 {
		most = mostCurable
	}
	trickle := s.failures < most*s.attempts
	if c.futile == 0 || !trickle && c.futile%futileCuts == 0 {
		s.recount(a.EndedAt)
		return false
	}
	// A quota goes on refusing until the pace is below its rate, but no longer.
	accepted := (s.attempts - s.failures) * a.Weight * t.latency / (a.EndedAt - s.since)
	noQuota := !p.Refused || c.resumedWith < belowAccepted*accepted
	if !trickle || !t.overtaken(a) && (c.futile < futileCuts || !noQuota) {
		return false
	}
	s.most = most
	s.share, s.excess, s.clump = s.failures/s.attempts, 0, min(2*s.largestCut, longestRun)
	s.recount(a.EndedAt)
	return true
}

// explainRun is asked as a cut ends. It reports whether the cut met a run of tasks
// for one bad host, so that such runs are usual from now on. Tasks with retries
// need no such guess, as their retries fail too.
func (s *strays) explainRun(c *ceiling, a *Attempt) bool {
	lost := c.lost / a.Weight
	if lost < shortestRun || c.phase == cutting && c.limit > belowAccepted*c.before {
		return false // it was no lower a load than the service had accepted
	}
	share := c.lost / (c.lost + c.accepted)
	unbroken := lost > runDensity*float64(c.lastLost-c.firstLost)
	if !unbroken || share > mostStrays || c.slowedAt > 0 || c.paced || c.confirmed || c.wait > 0 || c.retried {
		s.share = 0
		return false
	}
	s.share, s.most = max(s.share, share), mostStrays
	s.excess, s.clump = 0, min(s.clump+2*lost, s.spare)
	s.recount(a.EndedAt)
	return true
}

// mayBeARun reports whether to go on as before, although everything is being
// pushed back: the queue may only have come to many tasks for one dead host.
func (s *strays) mayBeARun(t *traffic, a *Attempt, p *PushBack) bool {
	if p.Keyed || p.Wait > 0 || s.cures > 0 || s.run > longestRun || a.isRetry() && !t.passedOver(a) {
		return false
	}
	if !p.Refused && t.slow(a) && a.latency() < 2*hungTrips*t.latency {
		return false // so short a timeout is as likely a backlog's doing, and more attempts would add to it
	}
	cost := 1.0
	if p.Retried && a.isRetry() && !s.doubtful() {
		cost = 0 // the retries of a run come in a run too
	} else if p.Retried || !p.Refused {
		cost = cheapProbe
	}
	if s.spare < cost {
		return false
	}
	s.spare -= cost
	return true
}
