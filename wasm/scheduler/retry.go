package scheduler

// delay makes a failed task wait for its next attempt.
func (s *Scheduler) delay(slot int32, t *task, at float64) {
	terms := s.terms.at(slot)
	wait := backoff(terms.Delay, terms.MaxDelay, terms.attempt, s.uniform())
	terms.attempt++
	t.state, t.queuedAt = delayed, at
	t.flags &^= overdue
	s.countWaiting(s.keys.all.at(t.key), 1)
	s.arm(slot, t, at+wait)
	s.checkCost(slot, t)
}

// retry queues a task whose delay is over. It keeps its id, and so its place.
func (s *Scheduler) retry(slot int32, t *task) {
	s.withdraw(slot, t)
	s.enqueue(slot, t, -s.terms.at(slot).Priority, s.id(slot))
}

// backoff is the wait before retry k, for a draw from [0, 1).
func backoff(delay, maxDelay float64, k int32, draw float64) float64 {
	for ; k > 1 && 0 < delay && delay < maxDelay; k-- {
		delay *= 2
	}
	return min(delay, maxDelay) * (1 + draw) / 2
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

// Hold keeps tasks from starting until a time: those that share the key of the
// task in slot, or all of them if it has no key or everyone is set.
func (s *Scheduler) Hold(slot int32, until float64, everyone bool) {
	s.takeBack()
	if key := s.tasks.at(slot).key; key == noKey || everyone {
		s.heldUntil = max(s.heldUntil, until)
	} else {
		s.restKey(key, until)
	}
}
