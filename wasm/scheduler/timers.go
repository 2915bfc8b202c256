package scheduler

import "math/bits"

// A task has at most one timer of each kind. At one time, the lower kind fires first.
type timerKind uint8

const (
	deadlineTimer timerKind = iota
	attemptTimer            // its timeout, the grace after that, or its retry's delay
	stopTimer               // the grace after Stop

	timerKinds = 3
)

func (kind timerKind) flag() flags { return 1 << kind }

func (s *Scheduler) arm(kind timerKind, slot int32, t *task, at float64) {
	if at != never {
		t.flags |= kind.flag()
		s.armed++
		s.timers[kind].Push(slot, at, s.order.Order(slot))
	}
}

func (s *Scheduler) disarm(kind timerKind, slot int32, t *task) {
	if t.has(kind.flag()) {
		t.flags &^= kind.flag()
		s.armed--
		s.timers[kind].Remove(slot)
	}
}

func (s *Scheduler) disarmAll(slot int32, t *task) {
	for t.has(anyTimer) {
		s.disarm(timerKind(bits.TrailingZeros16(uint16(t.flags))), slot, t)
	}
}

// Stop reports that a function was aborted by a caller who waits for it, and
// will wait no longer than the grace.
func (s *Scheduler) Stop(slot int32, at float64) {
	if t := s.tasks.At(slot); !t.has(stopTimer.flag()) {
		s.arm(stopTimer, slot, t, at+s.Grace)
	}
}

func (s *Scheduler) firstTimer() (first timerKind, at float64) {
	at = never
	for kind := range s.timers {
		if line := &s.timers[kind]; !line.Empty() {
			if rank := line.Rank(line.First()); rank < at {
				first, at = timerKind(kind), rank
			}
		}
	}
	return first, at
}

func (s *Scheduler) fireTimers() {
	for ; s.mayWork(); s.budget-- {
		kind, at := s.firstTimer()
		if at > s.now {
			return
		}
		slot := s.timers[kind].First()
		t := s.tasks.At(slot)
		s.disarm(kind, slot, t)
		switch {
		case kind == deadlineTimer:
			s.tell(CommandExpire, slot)
			if !t.waits() && !t.has(overdue) {
				s.beginGrace(slot, t, &Ending{Failed: true})
			}
		case kind == stopTimer && t.state == running:
			s.tell(CommandGiveUp, slot)
		case t.state == delayed:
			s.retry(slot, t)
		case kind == attemptTimer && !t.has(overdue):
			s.tell(CommandTimeOut, slot)
			s.beginGrace(slot, t, &Ending{Failed: true, PushBack: PushBack{Kind: PushBackLoad}})
		default:
			s.tell(CommandAbandon, slot)
			s.disarm(attemptTimer, slot, t)
			s.disarm(stopTimer, slot, t)
		}
	}
}

// beginGrace gives up on an attempt's result. Its function keeps its lane for now.
func (s *Scheduler) beginGrace(slot int32, t *task, ending *Ending) {
	if s.adapters.inUse && t.state == running {
		s.adaptToEnd(slot, t, ending, s.now)
		s.place(t.key)
	}
	t.flags |= overdue
	s.disarm(attemptTimer, slot, t)
	s.arm(attemptTimer, slot, t, s.now+s.Grace)
}
