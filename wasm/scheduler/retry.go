package scheduler

// delay makes a failed task wait for its next attempt, at least until notBefore.
// It keeps its place in the order added.
func (s *Scheduler) delay(slot int32, t *task, undecided bool, notBefore, at float64) {
	p := s.progress.At(slot)
	p.retryAt = at + s.terms.of(t.terms).Retry.backoff(p.attempt, s.uniform())
	p.attempt++
	if t.has(attemptTimer.flag() | stopTimer.flag()) {
		s.disarm(attemptTimer, slot, t)
		s.disarm(stopTimer, slot, t)
	}
	t.move(delayed)
	t.flags &^= overdue | charged
	s.countWaiting(s.scope(t.key), 1)
	if notBefore > p.retryAt {
		t.flags |= heldBack
		p.heldUntil, p.edition = notBefore, s.holds.edition
		s.holds.retriesHeld = true
	}
	if !undecided {
		s.ConfirmRetry(slot)
	}
	if s.hasRules() {
		s.place(t.key)
		s.checkCost(slot, t)
	}
}

// ConfirmRetry lets a retry that was undecided go ahead.
func (s *Scheduler) ConfirmRetry(slot int32) {
	t := s.tasks.At(slot)
	if t.state != delayed {
		return // new rates have refused it
	}
	p := s.progress.At(slot)
	at := p.retryAt
	if t.has(heldBack) && p.edition == s.holds.edition {
		at = p.heldUntil
	}
	s.arm(attemptTimer, slot, t, at)
}

// retry queues a task whose delay is over.
func (s *Scheduler) retry(slot int32, t *task) {
	if until := s.retryPutOffUntil(slot, t); until > s.now {
		s.arm(attemptTimer, slot, t, until)
		return
	}
	s.withdraw(slot, t)
	s.requeue(slot, t)
}

// liftRetry brings a retry forward if the Retry-After that it waits for was lifted.
func (s *Scheduler) liftRetry(slot int32, t *task) {
	if t.has(heldBack) && t.has(attemptTimer.flag()) {
		s.disarm(attemptTimer, slot, t)
		s.ConfirmRetry(slot)
	}
}

// backoff is the wait before retry k, for a draw from [0, 1).
func (r Retry) backoff(k int32, draw float64) float64 {
	delay := r.Delay
	for ; k > 1 && 0 < delay && delay < r.MaxDelay; k-- {
		delay *= 2
	}
	return min(delay, r.MaxDelay) * (1 + draw) / 2
}

// uniform draws from [0, 1) with SplitMix64. Importing math/rand for this
// would grow the module that every user downloads.
func (s *Scheduler) uniform() float64 {
	s.random += 0x9e3779b97f4a7c15
	z := s.random
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return float64((z^z>>31)>>11) / (1 << 53)
}
