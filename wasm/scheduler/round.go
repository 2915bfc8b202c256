package scheduler

// A Kind is what a command tells the host to do.
type Kind int32

const (
	CommandStart     Kind = iota + 1 // call the function, and count it in Began
	CommandResume                    // let a suspended function go on, and count it in Began
	CommandTimeOut                   // the attempt is past its timeout
	CommandExpire                    // the task is past its deadline: stop its attempt, or report Cancel
	CommandAbandon                   // a function that was told to stop is past its grace: report End
	CommandGiveUp                    // likewise, but it keeps its lane: wait for it no longer
	CommandQueueFull                 // reject the task, and report Cancel
	CommandKeyFull                   // likewise
	CommandBadCost                   // likewise
	CommandAsk                       // ask for a permit to start the task, or to resume it
	CommandRevoke                    // give back the task's permit
	CommandRelease                   // Slot is a key's handle, free to reuse
)

// A Command is one thing for the host to do. Only a start or a resumption has
// more than a kind and a slot.
type Command struct {
	Kind     Kind
	Slot     int32
	Lane     int32
	Attempt  int32
	MayRetry int32 // 1 if the task has a retry left
}

// Next says when the host must call Decide again, if no event comes first.
type Next int32

const (
	NextAtWake Next = iota // at Round.Wake
	NextTidy               // at Round.Wake, but no task waits on it
	NextSoon               // without waiting for a timer
	NextNow                // before any task can end: the round was cut short
)

// A Round is what Decide fills in.
type Round struct {
	Wake float64
	View // of the scheduler
	// Spare is the weight that is free because every waiting task waits for its
	// key or for a retry. More tasks could use it.
	Spare float64
	Full  int32 // 1 if the next task waits for a lane
	Next  Next
	Count int32
	// Commands are to be carried out in order. After an event that the schema
	// does not call harmless, the host must skip the starts that are left.
	Commands [MaxCommands]Command
}

const (
	// MaxCommands is the most commands in a round.
	MaxCommands = 256
	// roundBudget bounds the steps of catching up that one round takes.
	roundBudget = 1024
)

// Decide catches up with the time, and says what the host should do.
//
//go:noinline
func (s *Scheduler) Decide(now float64, r *Round) {
	r.Count, r.Next, r.Wake, r.Spare, r.Full = 0, NextAtWake, never, 0, 0
	s.round, s.now, s.budget = r, now, roundBudget
	s.startClocks()

	// A round either catches up or starts tasks: what the host does about a
	// timeout or a refusal changes which task is next.
	switch {
	case s.mayBeBehind() && !s.catchUp():
		r.Next = NextNow
	case s.Shared:
		s.startOrAsk()
	default:
		s.startTasks()
		if s.queued|s.admission.beyondQueued != 0 {
			s.finishStarts(len(s.issued) == 0)
		}
	}
	if s.armed|s.keys.highest != 0 {
		s.planWake()
	}
	s.view(noKey, &s.whole, &r.View)
}

func (s *Scheduler) mayBeBehind() bool {
	a := &s.admission
	return int32(s.whole.rates)|s.keys.highest|s.armed|a.unreviewed != 0 || !a.refusals.Empty()
}

// catchUp does what has fallen due, and reports whether tasks may now start.
//
//go:noinline
func (s *Scheduler) catchUp() bool {
	if s.whole.rates != 0 {
		s.budget = s.ledger.Advance(s.whole.rates, s.now, s.budget)
	}
	// Releases go first, before any command lets user code use the key again.
	if s.keys.highest != 0 {
		s.tendKeys()
	}
	releases := s.round.Count
	if s.admission.unreviewed != 0 {
		s.review()
	}
	if !s.admission.refusals.Empty() {
		s.tellRefusals()
	}
	if s.armed != 0 {
		s.fireTimers()
	}
	return s.round.Count == releases && s.mayWork()
}

// finishStarts deals with the tasks that could not start. Newcomers wait for a
// round whose starts cannot be taken back.
//
//go:noinline
func (s *Scheduler) finishStarts(mayAdmit bool) {
	r := s.round
	if !s.admission.newcomers.Empty() {
		if mayAdmit {
			s.admit()
		}
		if !s.admission.newcomers.Empty() || !s.admission.refusals.Empty() {
			r.Next = NextNow
		}
	}
	slot := int32(0)
	if s.queued > 0 && !s.paused {
		slot = s.next()
	}
	if slot != 0 {
		if !s.whole.fits(s.weight(s.tasks.At(slot))) {
			r.Full = 1
		}
	} else if s.waiting() > 0 && !s.paused && s.whole.used < s.whole.limit && s.heldUntil(&s.whole) <= s.now {
		r.Spare = float64(s.whole.limit - s.whole.used)
	}
	if s.whole.estimator != 0 {
		s.adaptToDemand(&s.whole, slot)
	}
}

// mayWork reports whether this round has room for another step.
func (s *Scheduler) mayWork() bool { return s.budget > 0 && s.round.Count < MaxCommands }

// tell adds a command, whose other fields hold whatever they last did.
func (s *Scheduler) tell(kind Kind, slot int32) *Command {
	r := s.round
	c := &r.Commands[r.Count]
	r.Count++
	c.Kind, c.Slot = kind, slot
	return c
}

// planWake brings the round's wake-up forward to the next thing that falls due.
//
//go:noinline
func (s *Scheduler) planWake() {
	r := s.round
	if s.armed != 0 {
		_, at := s.firstTimer()
		r.Wake = min(r.Wake, at)
	}
	if s.keys.highest == 0 {
		return
	}
	rested := s.keys.soonest(resting)
	if rested <= s.now {
		r.Next = NextNow
	} else if !s.paused || s.Shared {
		r.Wake = min(r.Wake, rested)
	}
	if r.Wake == never && r.Next == NextAtWake {
		r.Next, r.Wake = NextTidy, s.keys.soonest(idle)
	}
}
