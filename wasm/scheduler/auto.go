package scheduler

import "golanes/wasm/adaptive"

// auto connects the scheduler to the estimator of a limit that adapts.
type auto struct {
	*adaptive.Estimator
	loads    chunks[int64] // by lane: the weight in use when its attempt began
	cutAfter int64         // how many starts were made before the last cut
}

// SetConcurrency sets the range of the limit on the weight that runs at once.
// Within a range the limit adapts, starting from the one in force.
func (s *Scheduler) SetConcurrency(least, most int64) {
	s.takeBack()
	s.limit = min(max(s.limit, least), most)
	switch {
	case least == most:
		s.auto = nil
	case s.auto == nil:
		s.auto = &auto{Estimator: adaptive.New(s.limit, least, most), cutAfter: s.history.starts}
	default:
		s.auto.SetRange(least, most)
	}
}

// The scheduler calls these only while s.auto is set.

func (s *Scheduler) autoBegan(t *task) { *s.auto.loads.reach(t.lane) = s.used }

func (s *Scheduler) autoLeft(slot int32, t *task, ending Ending, at float64) {
	weight := s.termsOf(slot, t).Weight
	switch {
	case t.flags&overdue != 0: // reported when it timed out
	case ending.Overload:
		s.pushedBack(slot, t)
	case ending.Outcome == OutcomeOK || ending.Outcome == OutcomeSuspended:
		s.auto.Succeeded(weight, s.termsOf(slot, t).Timeout, s.history.running.at(t.lane).StartedAt, at)
	default:
		s.auto.Failed(weight)
	}
}

func (s *Scheduler) autoBeforeStarts() { s.limit = s.auto.Limit() }

func (s *Scheduler) autoAfterStarts(now float64) { s.auto.Holding(s.heldByLimit(), now) }

func (s *Scheduler) pushedBack(slot int32, t *task) {
	stale := s.history.running.at(t.lane).Order <= s.auto.cutAfter
	// A job's last task may time out alone, long after the load that slowed it.
	load := max(s.used, *s.auto.loads.reach(t.lane))
	if s.auto.PushedBack(s.termsOf(slot, t).Weight, load, stale) {
		s.auto.cutAfter = s.history.starts
	}
}

// heldByLimit reports whether a task is queued that the limit has no room for.
// Rates need no check: when one is the tighter, the lanes empty.
func (s *Scheduler) heldByLimit() bool {
	if s.queued == 0 || s.paused {
		return false
	}
	if s.used >= s.limit {
		return true
	}
	slot := s.next()
	return slot != 0 && !fits(s.used, s.termsOf(slot, s.tasks.at(slot)).Weight, s.limit)
}
