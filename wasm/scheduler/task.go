package scheduler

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
		s.forgetBooks(slot, t)
	}
}

// forgetBooks takes a task out of its timers, its terms and its key.
//
//go:noinline
func (s *Scheduler) forgetBooks(slot int32, t *task) {
	s.disarmAll(slot, t)
	s.terms.drop(t.terms)
	if t.key != noKey {
		s.keys.all.At(t.key).unfinished--
		s.placeKey(t.key)
	}
}
