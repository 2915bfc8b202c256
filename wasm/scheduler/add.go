package scheduler

// Add queues a task under the current terms. Its key may be 0.
//
//go:noinline
func (s *Scheduler) Add(slot, key int32, priority, at float64) {
	t, own, rank := s.newTask(slot, key), &s.whole, 0.0
	if key != noKey {
		own = s.keys.reach(key)
		own.unfinished++
	}
	if priority != 0 {
		s.prioritise(slot, t, priority)
		rank = s.rank(own, slot, t)
	}
	s.order.Push(&own.tasks, slot, rank, s.added)
	s.enter(slot, t, own, at)
}

// AddSimple is Add for a task with no key, priority or deadline.
//
//go:noinline
func (s *Scheduler) AddSimple(slot int32) {
	t := s.newTask(slot, noKey)
	s.order.Push(&s.whole.tasks, slot, 0, s.added)
	s.enter(slot, t, &s.whole, 0)
}

func (s *Scheduler) newTask(slot, key int32) *task {
	if slot > s.slots {
		s.makeRoom(slot)
	}
	t := s.tasks.At(slot)
	t.key, t.terms, t.flags = key, s.terms.current, s.terms.flags
	return t
}

// makeRoom covers the slots that the host has skipped too, as it may use them later.
//
//go:noinline
func (s *Scheduler) makeRoom(slot int32) {
	for s.slots < slot {
		if s.slots++; s.tasks.Lacks(s.slots) {
			s.tasks.Grow(s.slots)
			s.order.Grow(s.slots)
		}
	}
}

// enter follows the push of a new task on its scope's queue.
func (s *Scheduler) enter(slot int32, t *task, own *scope, at float64) {
	t.move(queued)
	s.added++
	s.queued++
	if t.terms != 0 {
		s.enterUnderTerms(slot, t, at)
	}
	if s.hasRules() {
		s.enterUnderRules(slot, t, own)
	}
}

//go:noinline
func (s *Scheduler) enterUnderTerms(slot int32, t *task, at float64) {
	shared := s.terms.At(t.terms)
	shared.users++
	s.progress.Reach(slot).attempt = 1
	if shared.Deadline != never && !t.has(item) {
		s.arm(deadlineTimer, slot, t, at+shared.Deadline)
	}
}

//go:noinline
func (s *Scheduler) enterUnderRules(slot int32, t *task, own *scope) {
	if min(s.whole.maxQueued, own.maxQueued) != noMaxQueued {
		t.flags |= newcomer
	}
	s.joinLine(slot, t, own)
	if s.whole.countsCost || own.countsCost {
		s.checkCost(slot, t)
	}
}
