package scheduler

// arm sets a task's one deadline: its timeout, its grace or its retry delay.
func (s *Scheduler) arm(slot int32, t *task, deadline float64) {
	if deadline != never {
		t.flags |= timed
		s.timers.push(slot, deadline, s.id(slot))
	}
}

func (s *Scheduler) disarm(slot int32, t *task) {
	t.flags &^= timed
	s.timers.remove(slot)
}

func (s *Scheduler) fireTimers(now float64) {
	for ; s.timers.firstRank() <= now && s.mayWork(); s.budget-- {
		slot := s.timers.first()
		t := s.tasks.at(slot)
		s.disarm(slot, t)
		switch {
		case t.state == delayed:
			s.retry(slot, t)
		case t.flags&overdue == 0:
			t.flags |= overdue
			s.tell(CommandTimeOut, slot)
			if s.auto != nil {
				s.pushedBack(slot, t)
			}
			s.arm(slot, t, now+s.grace)
		default:
			s.tell(CommandAbandon, slot)
		}
	}
}
