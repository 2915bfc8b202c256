package adaptive

import "math"

// A drain lowers the limit below the capacity, and compares how far latency falls
// with how far the load did. If it falls as far, the step was free: there may be a
// backlog still, and another step follows. What is left in the end is the base.
//
// If latency does not fall, the drain was futile: the service has become slower,
// or a crowd of other clients keeps it full. One client cannot tell those apart.
// So regular drains come at round times on the wall clock, when every client makes
// them together, and while a crowd is suspected they are deep and frequent.
type drainReason uint8

const (
	afterOpening drainReason = iota
	afterChange              // of the latency, by a steep step
	onTime
	inCrowd  // on time, and deep
	nextStep // the step before was free
)

const (
	// drainTo is the share of the capacity that a drain goes down to. One step
	// keeps between the next two shares of the load.
	drainTo                       = 0.95
	deepestDrain, shallowestDrain = 0.25, 0.8
	// stepRise is the rise that is assumed after a free step, unless the base is near.
	stepRise = 1.7
	// If latency rises by spoilingRise instead, the service changed meanwhile.
	spoilingRise = 1.4
	// restoredShare of the load comes back at once after a futile drain. If other
	// clients were the cause, they all yield a little.
	restoredShare = 0.75
	// Regular drains are at least so many round trips apart, and so many windows.
	tripsPerDrain, tripsInCrowd, windowsPerDrain = 24, 7, 5

	// A crowd's drain keeps crowdShare of the load, and enough tasks to measure by.
	crowdShare, crowdTasks = 0.15, 3
	// A crowd is suspected for crowdDrains regular ones, or while they find the base too high.
	crowdDrains = 2
	// Many clients leave few tasks to each. A larger one suspects them only if latency
	// moves suddenly, and by no more than a newcomer would move it.
	smallClient, suddenRise, newcomerRise = 20, 1.15, 1.8
	// A crowd's backlog evens latencies out, so a higher scatter rules one out.
	crowdScatter = 0.1
)

func (s *search) crowded() bool { return s.company > 0 }

func (s *search) suspectCrowd() {
	if s.scatter() < crowdScatter {
		s.company = crowdDrains
	}
}

// planDrain sets the next regular drain, unless one is at hand. Periods are powers
// of two, so clients whose periods differ still meet at the longer one.
func (s *search) planDrain(now float64) {
	trips := float64(tripsInCrowd)
	if !s.crowded() {
		tasks := s.limit / s.window.task()
		trips = max(tripsPerDrain, windowsPerDrain*samplesNeeded(s.base.scatter(), tasks)/tasks)
	}
	_, power := math.Frexp(trips * max(s.seen.latency, 1))
	period := float64(int64(1) << min(power, 52))
	if s.due > now+period/8 || s.due < now-period/4 {
		s.due = period*math.Ceil((s.epoch+now)/period+1.0/8) - s.epoch
	}
}

// drainOnTime begins the regular drain if there is a use for it, and reports whether so.
func (s *search) drainOnTime(t *traffic) bool {
	rise := s.seen.latency / s.base.latency()
	s.due = never
	switch {
	case s.crowded() && s.phase != opening && (s.phase == cruising || s.reason != inCrowd):
		s.beginDrain(t, inCrowd, rise)
	case s.phase == cruising && rise >= sameLatency:
		s.beginDrain(t, onTime, rise)
	default:
		return false
	}
	return true
}

func (s *search) beginDrain(t *traffic, reason drainReason, rise float64) {
	load := s.seen.load
	s.phase, s.reason, s.startled, s.window.skip = draining, reason, false, t.load
	s.from, s.highest = s.seen, max(s.highest, load)
	share := min(max(drainTo*s.margin()/rise, deepestDrain), shallowestDrain)
	if reason == inCrowd {
		share = crowdShare
	}
	lower := min(math.Round(load*share), math.Ceil(load)-1)
	if s.crowded() {
		lower = max(lower, crowdTasks*s.window.task())
	}
	s.setLimit(min(s.limit, lower))
}

// young reports whether the base still rests on few samples, which chance may have skewed.
func (s *search) young() bool { return !s.measured && s.window.load() < 5*s.first.size }

// plainlyFutile spares the first drain a long measurement, if a first wave that was
// quick by chance has ended the opening.
func (s *search) plainlyFutile() bool {
	w := &s.window
	return s.young() && w.weight > 4*s.first.size && w.whole() && w.latency() > s.from.latency
}

// judgeDrain takes another step, or ends the drain.
func (s *search) judgeDrain(t *traffic) {
	s.seen = s.window.reading()
	cut, fall := s.from.load/s.seen.load, s.from.latency/s.seen.latency
	rise, slack := s.rise(), s.margin()+s.base.doubt()
	if s.measured && fall*spoilingRise*slack < 1 && s.limit > s.least {
		s.beginDrain(t, afterChange, rise)
		return
	}
	if s.reason == inCrowd {
		if s.company--; rise*slack < 1 && fall > suddenRise {
			s.company = crowdDrains
		}
		if s.window.scatter() > 5*crowdScatter {
			s.company = 0 // it was chance that evened the latencies out
		}
	}

	near := s.trusted() && rise > steepFall && rise <= headroom*s.margin()
	atBase := near && rise*slack >= 1
	// An opening's base is a little low, and more so for scattered latencies.
	aboveBase := rise > 1.02+math.Sqrt(s.base.scatter())/2+2*s.noise()
	s.rebase()
	// Latency falls by the cut to some power. Above 3/4 the step was free, and below
	// 1/2 futile. math.Pow would add kilobytes to the module.
	futileBelow := math.Sqrt(cut)
	freeAbove := futileBelow * math.Sqrt(futileBelow)
	if cut > sameLatency && fall > freeAbove && s.limit > s.least && !atBase {
		if s.highest = 0; near {
			s.beginDrain(t, nextStep, 1)
		} else {
			s.beginDrain(t, nextStep, stepRise)
		}
		return
	}
	s.endDrain(fall, fall < futileBelow, aboveBase, s.sudden && rise < newcomerRise)
}

func (s *search) endDrain(fall float64, futile, aboveBase, likeANewcomer bool) {
	s.phase, s.calm = cruising, 0
	s.setLimit(max(s.full(s.seen.load), min(s.full(s.from.load/max(fall, 1)/headroom), s.from.load)))
	switch {
	case s.reason == inCrowd:
		s.seen = reading{s.limit, s.from.latency} // the next may come before a window has ended
	case s.reason == afterOpening:
		if aboveBase {
			s.suspectCrowd()
		}
		if s.crowded() {
			s.setLimit(max(deepestDrain*s.seen.load, min(s.first.size, s.limit)))
		} else if futile && s.young() {
			s.phase, s.seen.load, s.late = opening, 0, 0 // the first wave was quick by chance
		}
	case futile && s.reason != nextStep:
		if s.reason == afterChange && (likeANewcomer || s.from.load < smallClient*s.window.task()) {
			s.suspectCrowd()
		}
		s.setLimit(max(s.limit, restoredShare*s.highest))
	}
	s.highest, s.measured = 0, true
}
