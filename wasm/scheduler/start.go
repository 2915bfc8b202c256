package scheduler

// An issue is a start that may yet be taken back: the first function of a
// round can pause the scheduler, or cancel the tasks after it.
type issue struct {
	turn int64 // its key's turn before it
	slot int32
}

// startTasks issues starts until the next task cannot start.
func (s *Scheduler) startTasks(now float64) {
	for s.queued > 0 {
		slot := s.startable(now)
		if slot == 0 {
			return
		}
		if len(s.round.Commands) == MaxCommands {
			s.round.Next = NextNow
			return
		}
		s.issue(slot)
	}
}

// next returns the task that is first in line, or 0.
func (s *Scheduler) next() int32 {
	keyless := s.keys.all.at(noKey)
	slot := s.order.first(&keyless.tasks)
	if !s.keys.ready.empty() {
		slot = s.takeTurns(slot, keyless.turn)
	}
	return slot
}

// startable returns the next task if it may start now, or else 0. Nothing
// overtakes that task, however light or cheap.
func (s *Scheduler) startable(now float64) int32 {
	slot := s.next()
	if slot == 0 {
		return 0
	}
	t := s.tasks.at(slot)
	terms := s.termsOf(slot, t)
	if !fits(s.used, terms.Weight, s.limit) {
		return 0
	}
	if t.flags&resuming != 0 {
		return slot
	}
	if s.paused {
		return 0
	}
	at := s.heldUntil
	if len(s.rate.meters) != 0 {
		if retryAt, full := s.rate.full(noKey, terms.Cost); full {
			s.round.Wake = max(at, retryAt)
			return 0
		}
	}
	if at > now {
		s.round.Wake = at
		return 0
	}
	return slot
}

func (s *Scheduler) issue(slot int32) {
	t := s.tasks.at(slot)
	terms := s.termsOf(slot, t)
	k := s.keys.all.at(t.key)
	s.issued = append(s.issued, issue{turn: k.turn, slot: slot})
	s.dequeue(slot, t, k)
	k.turn = s.keys.nextTurn()
	t.state, t.lane = issued, s.lanes.take()
	s.used += terms.Weight

	kind := CommandStart
	if t.flags&resuming != 0 {
		kind = CommandResume
	} else if s.hasRates() {
		s.reserve(t.key, terms.Cost, 1)
		s.round.Next = NextSoon
	}
	if terms.Timeout != never {
		s.round.Next, s.issuedTimeouts = NextSoon, true
	}
	if t.key != noKey {
		k.used += terms.Weight
		s.placeKey(t.key)
	}
	c := s.command(kind, slot)
	c.ID, c.Lane, c.QueuedAt = s.id(slot), t.lane, t.queuedAt
	c.Attempt, c.MayRetry = terms.attempt, int64(terms.attempt) <= terms.Retries
}

// Began reports that the host is making the round's next start.
func (s *Scheduler) Began(at float64) {
	slot := s.issued[s.began].slot
	s.began++
	t := s.tasks.at(slot)
	terms := s.termsOf(slot, t)
	r := s.history.open(t.lane)
	r.ID, r.Label, r.Attempt, r.QueuedAt, r.StartedAt = s.id(slot), slot, terms.attempt, t.queuedAt, at
	if t.flags&resuming == 0 {
		if t.flags&hasTerms != 0 {
			terms.timeLeft = terms.Timeout
		}
		if s.hasRates() {
			s.remember(t.key, terms.Cost)
		}
	}
	if s.auto != nil {
		s.autoBegan(t)
	}
	t.state = running
	t.flags &^= newcomer | resuming
}

// takeBack returns the starts that the host has not made to their queues.
func (s *Scheduler) takeBack() {
	for len(s.issued) > s.began {
		last := s.issued[len(s.issued)-1]
		s.issued = s.issued[:len(s.issued)-1]
		t := s.tasks.at(last.slot)
		terms := s.termsOf(last.slot, t)
		if t.flags&resuming == 0 {
			s.reserve(t.key, terms.Cost, -1)
		}
		s.enqueue(last.slot, t, s.order.nodes.at(last.slot).rank, s.id(last.slot))
		s.keys.all.at(t.key).turn = last.turn
		s.releaseLane(t, terms.Weight)
	}
}

// startClocks closes the last round. The timeouts and rate windows of its
// starts run from now, which is no earlier than any of their functions began.
func (s *Scheduler) startClocks(now float64) {
	if len(s.issued) > s.began {
		s.takeBack()
	}
	for i := 0; s.issuedTimeouts && i < len(s.issued); i++ {
		slot := s.issued[i].slot
		if t := s.tasks.at(slot); t.state == running && t.flags&(hasTerms|overdue) == hasTerms {
			s.arm(slot, t, now+s.terms.at(slot).timeLeft)
		}
	}
	s.issued, s.began, s.issuedTimeouts = s.issued[:0], 0, false
}
