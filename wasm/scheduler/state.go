package scheduler

type state uint8

const (
	free      state = iota
	queued          // in its scope's queue
	running         // on a lane, or told to take one
	suspended       // off its lane, and not asking for one
	delayed         // waiting to retry
	refused         // waiting for the host to hear of it, and cancel it
)

// transitions is a task's life: the states that each state may lead to.
var transitions = [8]uint8{
	free:      1 << queued,
	queued:    1<<running | 1<<refused | 1<<delayed | 1<<free,
	running:   1<<queued | 1<<suspended | 1<<delayed | 1<<free,
	suspended: 1<<queued | 1<<delayed | 1<<free,
	delayed:   1<<queued | 1<<refused | 1<<free,
	refused:   1 << free,
}

// move is the only way in which a task's state changes.
func (t *task) move(to state) {
	if transitions[t.state&7]&(1<<(to&7)) == 0 {
		panic("a task cannot make this transition")
	}
	t.state = to
}

type flags uint16

const (
	// The lowest bits say which of its timers are set: see timerKind.
	anyTimer flags = 1<<timerKinds - 1

	item        flags = 1 << (timerKinds + iota - 1) // see Terms.Item
	weighted                                         // its weight is not 1
	newcomer                                         // not yet admitted to wait
	resuming                                         // asking for a lane after a suspension
	overdue                                          // past its timeout or its deadline
	unheard                                          // in admission.refusals
	heldBack                                         // its retry waits for a Retry-After
	charged                                          // this attempt is in Scheduler.charges
	permitted                                        // in permits.granted
	prioritised                                      // in Scheduler.priorities

	untilBegun = newcomer | resuming | permitted
)

// A task's place in the order added is in its node of Scheduler.order.
type task struct {
	key     int32
	lane    int32
	terms   int32
	flags   flags
	state   state
	refusal uint8 // a Kind
}

// progress is the state that only a task with terms can have.
type progress struct {
	timeLeft  float64 // of the attempt's timeout
	retryAt   float64 // by its backoff alone
	heldUntil float64 // while it is held back
	edition   int32   // of the holds, at that time
	attempt   int32
}

func (t *task) has(f flags) bool { return t.flags&f != 0 }

// runs reports whether a task is on a lane, and not just told to resume on one.
func (t *task) runs() bool { return t.state == running && !t.has(resuming) }

// waits reports whether a task waits for an attempt.
func (t *task) waits() bool { return t.state == delayed || t.state == queued && !t.has(resuming) }

// urgency ranks a task among those of all scopes. The lowest goes first.
func (s *Scheduler) urgency(slot int32, t *task) float64 {
	switch {
	case !t.has(resuming | prioritised):
		return 0
	case t.has(resuming):
		return -never
	}
	return -*s.priorities.At(slot)
}
