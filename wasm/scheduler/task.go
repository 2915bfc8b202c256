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

//go:noinline
func (s *Scheduler) makeRoom(slot int32) {
	if s.slots = slot; s.tasks.Lacks(slot) {
		s.tasks.Grow(slot)
		s.order.Grow(slot)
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

// Cancel forgets a task that is waiting for an attempt, or was refused.
func (s *Scheduler) Cancel(slot int32) {
	s.takeBack()
	t := s.tasks.At(slot)
	s.withdraw(slot, t)
	s.forget(slot, t)
}

// An Ending is the host's report of how an attempt ended.
type Ending struct {
	Failed bool
	Retry  bool // only if the attempt was started with MayRetry
	// Undecided puts the retry off until ConfirmRetry or Cancel.
	Undecided bool
	PushBack  PushBack
}

var success Ending

// Succeed is End for nearly every task: a success with no push-back.
//
//go:noinline
func (s *Scheduler) Succeed(slot int32, now float64) {
	t := s.tasks.At(slot)
	if !t.runs() || s.adapters.inUse {
		s.endAttempt(slot, t, &success, now)
	} else {
		s.releaseLane(t)
	}
	s.holds.refusals = 0
	s.forget(slot, t)
}

// End reports that an attempt's function has settled or been abandoned.
func (s *Scheduler) End(slot int32, ending *Ending, at float64) {
	s.takeBack()
	t := s.tasks.At(slot)
	s.endAttempt(slot, t, ending, at)
	notBefore := s.heed(t.key, &ending.PushBack, at)
	if ending.Retry {
		s.delay(slot, t, ending.Undecided, notBefore, at)
	} else {
		s.forget(slot, t)
	}
}

//go:noinline
func (s *Scheduler) endAttempt(slot int32, t *task, ending *Ending, at float64) {
	if !t.runs() {
		s.takeBack() // it may have been told to resume, but ended first
		s.withdraw(slot, t)
		return
	}
	s.leaveLane(slot, t, ending, at)
}

// Suspend takes a running task off its lane, and stops its timeout.
func (s *Scheduler) Suspend(slot int32, at float64) {
	t := s.tasks.At(slot)
	t.move(suspended)
	s.leaveLane(slot, t, &success, at)
	s.place(t.key)
	// The grace runs on, or a suspension could outlast it for ever.
	if t.has(attemptTimer.flag()) && !t.has(overdue) {
		s.progress.At(slot).timeLeft = s.timers[attemptTimer].Rank(slot) - at
		s.disarm(attemptTimer, slot, t)
	}
}

// Resume asks for a lane for a suspended task, ahead of every new task.
func (s *Scheduler) Resume(slot int32) {
	t := s.tasks.At(slot)
	t.flags |= resuming
	s.requeue(slot, t)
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

// leaveLane ends a stay on a lane. The caller places the key.
func (s *Scheduler) leaveLane(slot int32, t *task, ending *Ending, at float64) {
	if s.adapters.inUse && !t.has(overdue) {
		s.adaptToEnd(slot, t, ending, at)
	}
	s.releaseLane(t)
}

func (s *Scheduler) releaseLane(t *task) {
	weight := s.weight(t)
	s.lanes.release(t.lane)
	s.whole.used -= weight
	if t.key != noKey {
		s.keys.all.At(t.key).used -= weight
	}
}

func (s *Scheduler) forget(slot int32, t *task) {
	t.move(free)
	if t.terms|t.key != 0 || t.has(anyTimer) {
		s.forgetUnderTerms(slot, t)
	}
}

//go:noinline
func (s *Scheduler) forgetUnderTerms(slot int32, t *task) {
	s.disarmAll(slot, t)
	s.terms.drop(t.terms)
	if t.key != noKey {
		s.keys.all.At(t.key).unfinished--
		s.placeKey(t.key)
	}
}
