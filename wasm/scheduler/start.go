package scheduler

import "golanes/wasm/rate"

// An issue is a start that may yet be taken back: the first function of a
// round can pause the scheduler, or cancel the tasks after it.
type issue struct {
	turn      int64 // its scope's turn before it
	cost      float64
	slot, key int32
	accounts  [2]rate.Account // those in which it has reserved room
	resumes   bool
}

// startTasks issues starts until the next task cannot start.
//
//go:noinline
func (s *Scheduler) startTasks() {
	for s.queued > 0 {
		slot := s.next()
		if slot == 0 {
			return
		}
		t := s.tasks.At(slot)
		if !s.mayStart(slot, t) {
			return
		}
		if s.round.Count == MaxCommands {
			s.round.Next = NextNow
			return
		}
		s.issue(slot, t)
	}
}

// next returns the task that is first in line, or 0.
func (s *Scheduler) next() int32 {
	slot := s.order.First(&s.whole.tasks)
	if !s.keys.queues[ready].Empty() {
		slot = s.takeTurns(slot)
	}
	return slot
}

// mayStart reports whether the next task may start now. Nothing overtakes that
// task, however light or cheap.
func (s *Scheduler) mayStart(slot int32, t *task) bool {
	return s.whole.fits(s.weight(t)) && (!s.paused && !s.whole.guarded && !s.Shared || s.passesGuards(slot, t))
}

//go:noinline
func (s *Scheduler) passesGuards(slot int32, t *task) bool {
	if s.paused && !t.has(resuming) {
		return false
	}
	until, blocked := s.guards(noKey, &s.whole, slot, t)
	if blocked {
		s.round.Wake = until
	}
	return !blocked
}

//go:noinline
func (s *Scheduler) issue(slot int32, t *task) {
	own, is := s.scope(t.key), s.newIssue()
	is.turn, is.slot, is.accounts, is.resumes = own.turn, slot, [2]rate.Account{}, false
	t.move(running)
	s.queued--
	s.whole.used += s.weight(t)
	lane := s.lanes.take()
	t.lane = lane
	c := s.tell(CommandStart, slot)
	c.Lane, c.Attempt, c.MayRetry = lane, 1, 0
	s.order.Remove(&own.tasks, slot)
	if t.terms != 0 {
		s.issueUnderTerms(c, t)
	}
	if s.hasRules() || t.has(resuming|permitted) {
		s.issueUnderRules(is, c, t, own)
	}
}

//go:noinline
func (s *Scheduler) issueUnderTerms(c *Command, t *task) {
	terms, p := s.terms.At(t.terms), s.progress.At(c.Slot)
	if c.Attempt = p.attempt; int64(p.attempt) <= terms.Retry.Retries {
		c.MayRetry = 1
	}
	if !t.has(resuming) {
		p.timeLeft = terms.Timeout
	}
	if terms.Deadline != never && t.has(item) {
		s.startsClock()
		s.mustBegin = true
	} else if terms.Timeout != never {
		s.startsClock()
	}
}

//go:noinline
func (s *Scheduler) issueUnderRules(is *issue, c *Command, t *task, own *scope) {
	is.key, is.resumes = t.key, t.has(resuming)
	s.mustBegin = s.mustBegin || t.has(untilBegun)
	own.turn = s.keys.nextTurn()
	s.leaveLine(is.slot, t, own)
	if is.resumes {
		c.Kind = CommandResume
	} else if s.whole.rated || own.rated {
		s.reserve(is, t, own, s.terms.of(t.terms))
	}
	if t.key != noKey {
		own.used += s.weight(t)
	}
	if s.adapters.inUse && (!s.Shared || t.has(permitted)) {
		s.adaptToStart(t)
	}
	s.place(t.key)
}

// startsClock notes a start whose clock runs from the next round, and asks for that.
func (s *Scheduler) startsClock() { s.round.Next, s.clocked = max(s.round.Next, NextSoon), true }

// newIssue adds an issue, whose fields hold whatever they last did.
func (s *Scheduler) newIssue() *issue {
	n := len(s.issued)
	if n == cap(s.issued) {
		s.issued = append(s.issued, issue{})
	}
	s.issued = s.issued[:n+1]
	return &s.issued[n]
}

// Began reports that the host has made the round's next so many starts.
func (s *Scheduler) Began(count int32) {
	if s.began += int(count); s.mustBegin {
		s.begin(s.issued[s.began-int(count) : s.began])
	}
}

// begin does what could not be taken back.
//
//go:noinline
func (s *Scheduler) begin(starts []issue) {
	for i := range starts {
		slot := starts[i].slot
		t := s.tasks.At(slot)
		if t.has(permitted) {
			s.dropBars(slot, t)
		}
		if t.terms != 0 && t.has(item) && !t.has(resuming) && s.progress.At(slot).attempt == 1 {
			s.arm(deadlineTimer, slot, t, s.now+s.terms.At(t.terms).Deadline)
		}
		t.flags &^= untilBegun
	}
}

// takeBack returns the starts that the host has not made to their queues.
func (s *Scheduler) takeBack() {
	for len(s.issued) > s.began {
		is := &s.issued[len(s.issued)-1]
		s.issued = s.issued[:len(s.issued)-1]
		t := s.tasks.At(is.slot)
		if !is.resumes {
			t.flags &^= charged
		}
		s.unreserve(is)
		s.releaseLane(t)
		s.requeue(is.slot, t)
		s.scope(t.key).turn = is.turn
		s.place(t.key)
	}
}

// startClocks closes the last round. The timeouts and rates of its starts run
// from now, which is no earlier than any of their functions began.
func (s *Scheduler) startClocks() {
	if s.clocked || len(s.issued) > s.began {
		s.clockIssues()
	}
	s.issued, s.began, s.clocked, s.mustBegin = s.issued[:0], 0, false, false
}

//go:noinline
func (s *Scheduler) clockIssues() {
	s.takeBack()
	for rest := s.issued; len(rest) > 0; {
		rest = s.commit(rest)
	}
	for i := range s.issued {
		is := &s.issued[i]
		if t := s.tasks.At(is.slot); t.state == running && t.terms != 0 && !t.has(overdue) {
			s.arm(attemptTimer, is.slot, t, s.now+s.progress.At(is.slot).timeLeft)
		}
	}
}
