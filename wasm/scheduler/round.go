package scheduler

// A Kind is what a command tells the host to do.
type Kind uint8

// The batch format sends these numbers as they are.
const (
	CommandStart       Kind = 1 // call the function, after reporting Began
	CommandResume      Kind = 2 // let a suspended function go on, after reporting Began
	CommandTimeOut     Kind = 3 // the attempt is past its timeout
	CommandAbandon     Kind = 4 // and past its grace: report End
	CommandQueueFull   Kind = 5 // reject the task, and report Cancel
	CommandCostTooHigh Kind = 6 // likewise
	CommandCostMissing Kind = 7 // likewise
	CommandRelease     Kind = 8 // Slot is a key's handle, free to reuse
)

// A Command is one thing for the host to do.
type Command struct {
	ID       int64
	QueuedAt float64
	Slot     int32
	Lane     int32
	Attempt  int32
	Kind     Kind
	MayRetry bool // the task has a retry left
}

// Next says when the host must call Decide again, if no event comes first.
type Next uint8

// The batch format sends these numbers as they are.
const (
	NextAtWake Next = 0 // at Round.Wake
	NextTidy   Next = 1 // at Round.Wake, but no task waits on it
	NextSoon   Next = 2 // without waiting for a timer
	NextNow    Next = 3 // before any task can end: the round was cut short
)

// A Round is what Decide returns. It is valid until the next Decide.
type Round struct {
	// Commands are to be carried out in order. After reporting a Cancel or a
	// change of settings the host must skip the starts that it has not made.
	Commands []Command
	Next     Next
	Wake     float64
	Limit    int64 // the concurrency in force
}

const (
	// MaxCommands is the most commands in a round.
	MaxCommands = 256
	// roundBudget bounds the steps of catching up that one round takes.
	roundBudget = 1024
)

// Decide catches up with the time, and returns what the host should do.
func (s *Scheduler) Decide(now float64) *Round {
	r := &s.round
	r.Commands, r.Next, r.Wake = r.Commands[:0], NextAtWake, never
	s.budget = roundBudget
	s.startClocks(now)

	// A round either catches up or starts tasks: what the host does about a
	// timeout or a refusal changes which task is next.
	if s.catchUp(now) {
		if s.auto != nil {
			s.autoBeforeStarts()
		}
		s.startTasks(now)
		if s.auto != nil {
			s.autoAfterStarts(now)
		}
		if !s.admission.newcomers.empty() {
			if len(s.issued) == 0 {
				s.admit(now)
			}
			r.Next = NextNow
		}
	} else {
		r.Next = NextNow
	}
	s.planWake()
	r.Limit = s.limit
	return r
}

// catchUp does what has fallen due, and reports whether tasks may now start.
func (s *Scheduler) catchUp(now float64) bool {
	if s.rate.active() {
		s.rate.advance(now, &s.budget, nil)
	}
	// Releases go first, before any command lets user code use the key again.
	if s.keys.highest != 0 {
		s.tendKeys(now)
	}
	releases := len(s.round.Commands)
	if s.admission.unchecked != 0 || !s.admission.refusals.empty() {
		s.refuseTasks()
	}
	if !s.timers.empty() {
		s.fireTimers(now)
	}
	return len(s.round.Commands) == releases && s.mayWork()
}

// mayWork reports whether this round has room for another step.
func (s *Scheduler) mayWork() bool { return s.budget > 0 && len(s.round.Commands) < MaxCommands }

// tell adds a command that names a task and nothing more.
func (s *Scheduler) tell(kind Kind, slot int32) { s.command(kind, slot).ID = s.id(slot) }

// command adds a command, whose other fields hold whatever they last did.
func (s *Scheduler) command(kind Kind, slot int32) *Command {
	n := len(s.round.Commands)
	if n == cap(s.round.Commands) {
		s.round.Commands = append(s.round.Commands, Command{})
	}
	s.round.Commands = s.round.Commands[:n+1]
	c := &s.round.Commands[n]
	c.Kind, c.Slot = kind, slot
	return c
}

// planWake brings the round's wake-up forward to the next deadline.
func (s *Scheduler) planWake() {
	r := &s.round
	if !s.timers.empty() {
		r.Wake = min(r.Wake, s.timers.firstRank())
	}
	if s.keys.highest == 0 {
		return
	}
	rested := s.keys.resting.firstRank()
	if s.queued > 0 && !s.paused {
		r.Wake = min(r.Wake, rested, s.keys.rate.nextExpiry())
	}
	if r.Wake == never && r.Next == NextAtWake {
		r.Next, r.Wake = NextTidy, min(rested, s.keys.rate.emptyAt())
	}
}
