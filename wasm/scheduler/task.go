package scheduler

import "math"

// Terms are a task's options.
type Terms struct {
	Priority        float64
	Weight          int64
	Cost            float64 // NaN when it has none
	Timeout         float64
	Delay, MaxDelay float64
	Retries         int64
}

// terms adds the state that only a task with options can have.
type terms struct {
	Terms
	timeLeft float64 // of the attempt's timeout
	attempt  int32
}

// plain serves every task that has no terms, and is never written.
var plain = terms{Terms: Terms{Weight: 1, Cost: math.NaN(), Timeout: never}, attempt: 1}

type state uint8

const (
	free      state = iota
	queued          // in its key's queue
	delayed         // waiting out a retry delay
	refused         // waiting for the host to hear of it, and cancel it
	issued          // told to start, but not known to have
	running         // on a lane
	suspended       // off its lane, and not asking for one
)

type flags uint8

const (
	hasTerms  flags = 1 << iota
	refusable       // maxQueued applies
	newcomer        // not yet admitted to wait
	resuming        // asking for a lane after a suspension
	timed           // in Scheduler.timers
	overdue         // past its timeout
	unheard         // in admission.refusals
)

// A task's id and rank are in its node of Scheduler.order.
type task struct {
	queuedAt float64
	key      int32
	lane     int32
	state    state
	flags    flags
	refusal  Kind
}

func (s *Scheduler) termsOf(slot int32, t *task) *terms {
	if t.flags&hasTerms == 0 {
		return &plain
	}
	return s.terms.at(slot)
}

func (s *Scheduler) id(slot int32) int64 { return s.order.nodes.at(slot).order }

// Add queues a task under the next id. Its key may be 0 and its options nil.
// Only a task that mayRefuse is turned away by a full queue.
func (s *Scheduler) Add(slot, key int32, options *Terms, mayRefuse bool, at float64) {
	if s.tasks.lacks(slot) {
		s.tasks.grow(slot)
	}
	t := s.tasks.at(slot)
	t.queuedAt, t.key, t.flags = at, key, 0
	s.slots = max(s.slots, slot)
	rank := 0.0
	if options != nil {
		rank = -options.Priority
		// A priority is needed again only for a retry, so it alone takes no terms.
		if options.Weight != 1 || !math.IsNaN(options.Cost) || options.Timeout != never || options.Retries != 0 {
			t.flags = hasTerms
			terms := s.terms.reach(slot)
			terms.Terms, terms.attempt = *options, 1
		}
	}
	if mayRefuse {
		t.flags |= refusable
	}
	if key != noKey {
		s.keys.join(key)
	}
	if s.admission.limit != Unlimited || s.keys.maxQueued != Unlimited {
		t.flags |= newcomer
	}
	s.enqueue(slot, t, rank, s.added)
	s.added++
	if s.countsCost() {
		s.checkCost(slot, t)
	}
}

// Cancel forgets a task that is waiting for an attempt, or was refused.
func (s *Scheduler) Cancel(slot int32) {
	s.takeBack()
	t := s.tasks.at(slot)
	s.withdraw(slot, t)
	s.forget(t)
}

// An Ending is the host's report of how an attempt ended.
type Ending struct {
	Outcome  Outcome
	Retry    bool // only if the attempt was started with MayRetry
	Overload bool // the service pushed back
}

// End reports that an attempt's function has settled or been abandoned.
func (s *Scheduler) End(slot int32, ending Ending, at float64) {
	t := s.tasks.at(slot)
	if t.state == issued {
		s.takeBack() // it was told to resume, but ended first
	}
	if t.state == running {
		s.leaveLane(slot, t, ending, at)
	}
	if t.state != suspended || t.flags&timed != 0 {
		s.withdraw(slot, t)
	}
	if ending.Retry {
		s.delay(slot, t, at)
	} else {
		s.forget(t)
	}
}

// Suspend takes a running task off its lane, and stops its timeout.
func (s *Scheduler) Suspend(slot int32, at float64) {
	t := s.tasks.at(slot)
	s.leaveLane(slot, t, Ending{Outcome: OutcomeSuspended}, at)
	// The grace runs on, or a suspension could outlast it for ever.
	if t.flags&(timed|overdue) == timed {
		s.terms.at(slot).timeLeft = s.timers.rank(slot) - at
		s.disarm(slot, t)
	}
}

// Resume asks for a lane for a suspended task, ahead of every new task.
func (s *Scheduler) Resume(slot int32, at float64) {
	t := s.tasks.at(slot)
	t.queuedAt = at
	t.flags |= resuming
	s.enqueue(slot, t, -never, s.id(slot))
}

// enqueue puts a task in its key's queue, where the lowest rank goes first.
func (s *Scheduler) enqueue(slot int32, t *task, rank float64, id int64) {
	k := s.keys.all.at(t.key)
	if k.tasks.empty() {
		k.turn = s.keys.nextTurn()
	}
	s.order.push(&k.tasks, slot, rank, id)
	t.state = queued
	s.queued++
	if t.flags&newcomer != 0 {
		s.admission.newcomers.push(slot, 0, id)
	} else if t.flags&resuming == 0 {
		s.countWaiting(k, 1)
	}
	if t.key != noKey {
		s.placeKey(t.key)
	}
}

// dequeue undoes enqueue, but leaves it to the caller to place the key.
func (s *Scheduler) dequeue(slot int32, t *task, k *key) {
	s.order.remove(&k.tasks, slot)
	s.queued--
	if t.flags&newcomer != 0 {
		s.admission.newcomers.remove(slot)
	} else if t.flags&resuming == 0 {
		s.countWaiting(k, -1)
	}
}

// withdraw takes a task that has no lane out of whatever it waits in.
func (s *Scheduler) withdraw(slot int32, t *task) {
	switch t.state {
	case queued:
		s.dequeue(slot, t, s.keys.all.at(t.key))
		s.placeKey(t.key)
	case delayed:
		s.countWaiting(s.keys.all.at(t.key), -1)
	}
	if t.flags&timed != 0 {
		s.disarm(slot, t)
	}
	if t.flags&unheard != 0 {
		s.admission.refusals.remove(slot)
	}
	t.flags &^= newcomer | resuming | unheard
}

func (s *Scheduler) leaveLane(slot int32, t *task, ending Ending, at float64) {
	if s.auto != nil {
		s.autoLeft(slot, t, ending, at)
	}
	s.history.close(t.lane, ending.Outcome, at)
	s.releaseLane(t, s.termsOf(slot, t).Weight)
	t.state = suspended
}

func (s *Scheduler) releaseLane(t *task, weight int64) {
	s.lanes.release(t.lane)
	s.used -= weight
	if t.key != noKey {
		s.keys.all.at(t.key).used -= weight
		s.placeKey(t.key)
	}
}

func (s *Scheduler) forget(t *task) {
	t.state = free
	if t.key != noKey {
		s.keys.all.at(t.key).unfinished--
		s.placeKey(t.key)
	}
}
