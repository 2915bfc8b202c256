package scheduler

// admission decides which tasks may wait.
//
// A task is a newcomer until a round has started all that it can. Only then is
// it known whether the task has to wait at all.
type admission struct {
	limit     int64
	waiting   int64 // admitted tasks that are queued or delayed
	newcomers line  // oldest first
	refusals  line  // not yet told to the host
	unchecked int32 // slots up to this one have not been held to the latest rates
}

func (s *Scheduler) countWaiting(k *key, n int32) {
	s.admission.waiting += int64(n)
	k.waiting += n
}

// admit lets newcomers wait while there is room, and refuses the rest.
func (s *Scheduler) admit(now float64) {
	a := &s.admission
	for ; !a.newcomers.empty() && s.budget > 0; s.budget-- {
		slot := a.newcomers.first()
		t := s.tasks.at(slot)
		k := s.keys.all.at(t.key)
		full := a.waiting >= a.limit || t.key != noKey && int64(k.waiting) >= s.keys.maxQueued
		if full && t.flags&refusable != 0 {
			s.refuse(slot, t, CommandQueueFull)
			if s.startable(now) != 0 {
				return // it was in the way of a lighter or cheaper task
			}
		} else {
			a.newcomers.remove(slot)
			t.flags &^= newcomer
			s.countWaiting(k, 1)
		}
	}
}

func (s *Scheduler) refuse(slot int32, t *task, why Kind) {
	s.withdraw(slot, t)
	t.state, t.refusal = refused, why
	t.flags |= unheard
	s.admission.refusals.push(slot, 0, 0)
}

// refuseTasks finds the tasks that new rates shut out, and tells the host of
// every refusal.
func (s *Scheduler) refuseTasks() {
	a := &s.admission
	for ; a.unchecked > 0 && s.budget > 0; s.budget-- {
		t := s.tasks.reach(a.unchecked)
		if t.state == delayed || t.state == queued && t.flags&resuming == 0 {
			s.checkCost(a.unchecked, t)
		}
		a.unchecked--
	}
	for !a.refusals.empty() && s.mayWork() {
		slot := a.refusals.first()
		t := s.tasks.at(slot)
		a.refusals.remove(slot)
		t.flags &^= unheard
		s.tell(t.refusal, slot)
	}
}
