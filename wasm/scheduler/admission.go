package scheduler

import "golanes/wasm/store"

// admission decides which tasks may wait.
//
// A task is a newcomer until a round has started all that it can. Only then is
// it known whether the task has to wait at all.
type admission struct {
	beyondQueued int32      // what waiting adds to Scheduler.queued
	newcomers    store.Line // oldest first
	refusals     store.Line // not yet told to the host
	unreviewed   int32      // slots up to this one have not been held to the latest settings
}

func (s *Scheduler) countWaiting(own *scope, n int32) {
	s.admission.beyondQueued += n
	own.waiting += n
}

// waiting counts the admitted tasks that are queued for an attempt, or delayed.
func (s *Scheduler) waiting() int32 { return s.queued + s.admission.beyondQueued }

// admit lets newcomers wait while there is room, and refuses the rest.
func (s *Scheduler) admit() {
	a := &s.admission
	for ; !a.newcomers.Empty() && s.budget > 0; s.budget-- {
		slot := a.newcomers.First()
		t := s.tasks.At(slot)
		own := s.scope(t.key)
		keyFull := t.key != noKey && own.waiting >= own.maxQueued
		if t.has(item) || !keyFull && s.waiting() < s.whole.maxQueued {
			a.newcomers.Remove(slot)
			t.flags &^= newcomer
			s.countWaiting(own, 1)
			continue
		}
		if keyFull {
			s.refuse(slot, t, CommandKeyFull)
		} else {
			s.refuse(slot, t, CommandQueueFull)
		}
		if next := s.next(); next != 0 && s.mayStart(next, s.tasks.At(next)) {
			return // it was in the way of a lighter or cheaper task
		}
	}
}

func (s *Scheduler) refuse(slot int32, t *task, why Kind) {
	s.withdraw(slot, t)
	s.disarm(deadlineTimer, slot, t)
	t.move(refused)
	t.refusal = uint8(why)
	t.flags |= unheard
	s.admission.refusals.Push(slot, 0, 0)
	s.place(t.key)
}

// reviewAll has the coming rounds hold every waiting task to new settings.
func (s *Scheduler) reviewAll() { s.admission.unreviewed = s.slots }

func (s *Scheduler) review() {
	a := &s.admission
	for ; a.unreviewed > 0 && s.budget > 0; s.budget-- {
		slot := a.unreviewed
		a.unreviewed--
		if t := s.tasks.At(slot); t.waits() {
			s.rerank(slot, t)
			s.liftRetry(slot, t)
			s.checkCost(slot, t)
		}
	}
}

func (s *Scheduler) tellRefusals() {
	for a := &s.admission; !a.refusals.Empty() && s.mayWork(); {
		slot := a.refusals.First()
		t := s.tasks.At(slot)
		a.refusals.Remove(slot)
		t.flags &^= unheard
		s.tell(Kind(t.refusal), slot)
	}
}
