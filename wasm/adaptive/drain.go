package adaptive

import "math"

// A drain lowers the limit below the capacity, and compares how far latency falls
// with how far the load did. If it falls as far, the step was free: there may be a
// backlog still, and another step follows. What is left in the end is the base.
//
// Regular drains come at round times on the wall clock, so that all the clients
// of a service make them together.
type drainKind uint8

const (
	afterOpening drainKind = iota
	alone                  // a regular one, one after a change of latency, or a further step
	together               // with a crowd (crowd.go)
)

const (
	// drainTo is the share of the capacity that a drain goes down to. One step
	// keeps between the next two shares of the load.
	drainTo                       = 0.95
	deepestDrain, shallowestDrain = 0.25, 0.75
	// hiddenRise is assumed where the base may itself hold a backlog.
	hiddenRise = 1.5
	// A few samples may be alike by chance. As a base lasts, a drain adds hiddenScatter over their number.
	hiddenScatter = 2.5
	// Regular drains are at least so many round trips apart, and so many windows.
	tripsPerDrain, windowsPerDrain = 24, 6
)

// roundPeriod returns the next power of two, so that clients whose periods differ
// still meet at the longer one.
func roundPeriod(ms float64) float64 {
	_, power := math.Frexp(ms)
	return float64(int64(1) << min(max(power, 0), 52))
}

// planDrain sets the next regular drain, unless one is at hand.
func (s *search) planDrain(now float64) {
	trips := float64(tripsInCrowd)
	if !s.crowded() {
		tasks := s.limit / s.window.task()
		trips = max(tripsPerDrain, windowsPerDrain*samplesNeeded(s.base.scatter(), tasks)/tasks)
	}
	period := roundPeriod(trips * max(s.seen.latency, 1))
	if s.due > now+period/8 || s.due < now-period/4 {
		s.due = period*math.Ceil((s.epoch+now)/period+1.0/8) - s.epoch
	}
}

// drainOnTime begins the regular drain if there is a use for it, and reports whether so.
func (s *search) drainOnTime(t *traffic) bool {
	rise := s.seen.latency / s.base.latency()
	// A limit that binds may keep a backlog which a base that is too high does not show.
	binding := s.seen.load > steepFall*s.limit && s.limit < s.most && !t.clogged()
	s.due = never
	switch {
	case s.crowded() && s.phase != opening && (s.phase == cruising || s.drain != together):
		s.beginDrain(t, together, rise)
	case s.phase == cruising && (rise >= sameLatency || binding):
		s.beginDrain(t, alone, rise)
	default:
		return false
	}
	return true
}

func (s *search) beginDrain(t *traffic, kind drainKind, rise float64) {
	s.phase, s.drain, s.from, s.startled, s.window.skip = draining, kind, s.seen, false, t.load
	load, share := s.seen.load, min(max(drainTo*s.margin()/rise, deepestDrain), shallowestDrain)
	if kind == together {
		share = crowdShare
	}
	share += (1 - share) * t.wasted // lanes that wait for a timeout put no load on the service
	lower := min(math.Round(load*share), math.Ceil(load)-1)
	if s.crowded() {
		lower = max(lower, crowdTasks*s.window.task())
	}
	s.setLimit(min(s.limit, lower))
}

// judgeDrain takes another step, or ends the drain.
func (s *search) judgeDrain(t *traffic) {
	s.seen = s.window.reading()
	cut, fall, rise := s.from.load/s.seen.load, s.from.latency/s.seen.latency, s.rise()
	// Latency falls by the cut to some power, and above 3/4 the step was free.
	// math.Pow would add kilobytes to the module.
	free := cut > sameLatency && fall*fall*fall*fall > cut*cut*cut
	// At a narrow service, even the first wave met a backlog.
	trusted := s.measured || s.seen.load > 1.5*s.first.size
	atBase := trusted && rise*(1+s.noise()) >= 1 && rise <= s.plain()
	if !free || atBase || s.limit == s.least || s.drain == together {
		s.endDrain(t, fall)
		return
	}
	s.rebase()
	if trusted && steepFall < rise && rise < 1 {
		s.beginDrain(t, alone, 1)
	} else {
		s.beginDrain(t, alone, hiddenRise)
	}
}

// endDrain goes back to the capacity that the fall of latency shows, and no higher than before.
func (s *search) endDrain(t *traffic, fall float64) {
	s.judgeCompany(fall)
	s.rebase()
	s.phase, s.highest, s.measured = cruising, 0, true
	s.setLimit(max(s.full(s.seen.load), min(s.full(s.from.load/max(fall, 1))/sameLatency, s.from.load)))
	if s.drain == together {
		s.seen = reading{s.limit, s.from.latency} // the next may come before a window has ended
	} else if s.drain == afterOpening && s.crowded() {
		// A newcomer gives back what its opening took from the others.
		s.setLimit(max(deepestDrain*s.seen.load, min(s.first.size, s.limit)))
		s.window.skip = t.load
	}
}
