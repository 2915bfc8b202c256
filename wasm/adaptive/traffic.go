package adaptive

const (
	// recentAttempts is how many successes the running means reach back.
	recentAttempts = 32
	// recentTrips is how many round trips a silence is remembered.
	recentTrips = 8
	// The time of an attempt that hung is remembered for wasteMemory successes.
	wasteMemory, cloggedShare = 1024, 0.2

	// A silence means that the caller's own event loop stood still if it lasts for
	// stallTrips round trips, or for stallSilences of the longest that are usual.
	// Under shortestStall round trips it does no harm.
	stallTrips, stallSilences, shortestStall = 1.5, 4, 0.25
	// With fewer than busyLoad attempts running, it takes a longer one.
	busyLoad = 4
	// timerSlack is how late a timer fires when nothing is wrong.
	timerSlack = 5

	// hungTrips is how long an attempt must have run to have hung.
	hungTrips = 4
)

// traffic is what both bounds need to know of recent attempts.
type traffic struct {
	// These are numbers in the order of starts.
	starts       int64
	lastAnswered int64 // the last start that was answered
	heldUpTo     int64 // the last start after which a task was held back
	stalledTo    int64 // the last start before the event loop stood still

	load    float64 // as of the last start
	lastEnd float64
	silence float64 // the longest between two ends, lately
	wasted  float64 // the share of the load, lately, that hung

	latency, usualLoad float64 // the running means of successes
	successes          int32   // up to recentAttempts
	instant            bool    // the last attempt took no time, so a silence may be one tick of a coarse clock
}

func (t *traffic) ended(a *Attempt) {
	silence := a.EndedAt - greater(t.lastEnd, a.at)
	share := lesser(a.Weight/t.load, 1)
	usual := lesser(stallTrips*t.latency, stallSilences*t.silence+shortestStall*t.latency)
	long := silence > usual*(1+busyLoad*share)+timerSlack
	t.silence = greater(t.silence*(1-share/recentTrips), lesser(silence, usual/2+timerSlack))
	if t.successes == 0 {
		t.silence = silence // attempts that started together may end together
	}
	// Silence in every round trip is a slower service.
	if long && !t.instant && t.successes >= fewestSamples && float64(a.number-t.stalledTo)*a.Weight > t.load {
		t.stalledTo = t.starts
	}
	t.lastEnd, t.instant = a.EndedAt, a.latency() == 0
}

func (t *traffic) average(a *Attempt) {
	latency := a.latency()
	t.wasted *= 1 - 1.0/wasteMemory
	if t.stalled(a) {
		latency = lesser(latency, stallTrips*t.latency+timerSlack)
	}
	t.successes = min(t.successes+1, recentAttempts)
	t.latency += (latency - t.latency) / float64(t.successes)
	t.usualLoad += (a.load - t.usualLoad) / float64(t.successes)
}

// waste counts the time for which a failed attempt kept its lane, if it hung.
func (t *traffic) waste(a *Attempt) {
	if t.successes > 0 && t.hung(a) && !t.stalled(a) {
		t.wasted += (1 - t.wasted) * a.latency() / (a.latency() + wasteMemory*t.latency + 1)
	}
}

// clogged reports whether so many lanes wait for a timeout that the load at the
// service comes and goes with them, whatever the limit.
func (t *traffic) clogged() bool { return t.wasted > cloggedShare }

// wanted reports whether a task was held back while an attempt ran.
func (t *traffic) wanted(a *Attempt) bool { return a.number <= t.heldUpTo }

// stalled reports whether an attempt's latency includes a stall of the event loop.
func (t *traffic) stalled(a *Attempt) bool { return a.number <= t.stalledTo }

// timedOutInStall reports whether an attempt's timer fired late. Its answer may
// have come in time, with nobody there to read it.
func (t *traffic) timedOutInStall(a *Attempt) bool {
	late := a.latency() - a.Timeout
	return late > timerSlack && (t.stalled(a) || late > a.Timeout/10)
}

// slow reports whether an attempt took so long that it may have been in a backlog.
func (t *traffic) slow(a *Attempt) bool { return t.successes > 0 && a.latency() > stallTrips*t.latency }

func (t *traffic) hung(a *Attempt) bool { return a.latency() > hungTrips*t.latency }

// overtaken reports whether an attempt hung while later ones were answered.
func (t *traffic) overtaken(a *Attempt) bool { return t.hung(a) && t.lastAnswered > a.number }

// passedOver reports whether an attempt is a retry, and others have been answered
// that began after its trouble did.
func (t *traffic) passedOver(a *Attempt) bool {
	return a.isRetry() && t.lastAnswered > a.FirstTrouble.number
}
