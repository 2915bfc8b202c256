package scheduler

// SetPriority changes the priority of a task.
func (s *Scheduler) SetPriority(slot int32, priority float64) {
	s.takeBack()
	t := s.tasks.At(slot)
	s.prioritise(slot, t, priority)
	s.rerank(slot, t)
}

//go:noinline
func (s *Scheduler) prioritise(slot int32, t *task, priority float64) {
	t.flags |= prioritised
	*s.priorities.Reach(slot) = priority
}

func (s *Scheduler) requeue(slot int32, t *task) {
	own := s.scope(t.key)
	s.order.Push(&own.tasks, slot, s.rank(own, slot, t), s.order.Order(slot))
	t.move(queued)
	s.queued++
	if s.hasRules() || t.has(resuming) {
		s.joinLine(slot, t, own)
	}
}

// joinLine keeps the books that only rules and resumptions need, for a task that
// has just been queued.
func (s *Scheduler) joinLine(slot int32, t *task, own *scope) {
	if s.order.Only(&own.tasks, slot) {
		own.turn = s.keys.nextTurn()
	}
	s.countInLine(t, own, 1)
	if t.has(newcomer) {
		s.admission.newcomers.Push(slot, 0, s.order.Order(slot))
	}
	s.place(t.key)
}

// leaveLine undoes joinLine, but leaves it to the caller to place the key.
func (s *Scheduler) leaveLine(slot int32, t *task, own *scope) {
	s.countInLine(t, own, -1)
	if t.has(newcomer) {
		s.admission.newcomers.Remove(slot)
	}
}

func (s *Scheduler) countInLine(t *task, own *scope, n int32) {
	inLine, waiting := n, n
	if t.has(resuming) {
		inLine = 0
	}
	if t.has(resuming | newcomer) {
		waiting = 0
	}
	own.inLine += inLine
	own.waiting += waiting
	s.admission.beyondQueued += waiting - n
}

// rerank moves a queued task to where it now belongs in its scope's queue.
func (s *Scheduler) rerank(slot int32, t *task) {
	if t.state != queued {
		return
	}
	if own := s.scope(t.key); s.order.Rank(slot) != s.rank(own, slot, t) {
		s.order.Remove(&own.tasks, slot)
		s.order.Push(&own.tasks, slot, s.rank(own, slot, t), s.order.Order(slot))
	}
	s.place(t.key)
}

// withdraw takes a task that has no lane out of whatever it waits in. The
// caller moves it on, and places its key.
func (s *Scheduler) withdraw(slot int32, t *task) {
	switch t.state {
	case queued:
		own := s.scope(t.key)
		s.order.Remove(&own.tasks, slot)
		s.queued--
		s.leaveLine(slot, t, own)
		s.dropBars(slot, t)
	case delayed:
		s.countWaiting(s.scope(t.key), -1)
		s.disarm(attemptTimer, slot, t)
	}
	if t.has(unheard) {
		s.admission.refusals.Remove(slot)
	}
	t.flags &^= newcomer | resuming | unheard | heldBack | permitted
}
