package scheduler

import (
	"math"

	"golanes/wasm/rate"
	"golanes/wasm/store"
)

// noKey is the key of tasks that have none, and the handle of the scheduler's
// own scope. They queue there, and take turns with the keys.
const noKey = 0

const noMaxQueued = math.MaxInt32

// A scope is a limit, its rates, a hold and perhaps an estimator. The scheduler
// is one, and so is each key. A task starts when each of its scopes has room.
type scope struct {
	limit, used int64 // weight
	heldUntil   float64
	holdEdition int32
	rates       rate.Account // 0 until it has had any
	estimator   int32        // 0 while the limit is fixed

	maxQueued int32

	// Only a key keeps these counts true.
	unfinished int32
	waiting    int32 // admitted, and queued or delayed
	inLine     int32 // queued for an attempt

	tasks store.Queue
	turn  int64 // among equal priorities the lowest goes first

	rated, countsCost bool // of its present rates
	guarded           bool // it has had a limit besides a fixed concurrency
	ordered           bool
	live              bool // the host has a name for the handle
	place             place
}

func (sc *scope) open() { sc.limit, sc.maxQueued, sc.live = Unlimited, noMaxQueued, true }

func (s *Scheduler) scope(key int32) *scope {
	if key == noKey {
		return &s.whole
	}
	return s.keys.all.At(key)
}

// reach is scope for a key that may be new.
func (s *Scheduler) reach(key int32) *scope {
	if key == noKey {
		return &s.whole
	}
	return s.keys.reach(key)
}

// rank places a task in its own scope's queue. Equals go in the order added.
func (s *Scheduler) rank(sc *scope, slot int32, t *task) float64 {
	if sc.ordered && !t.has(resuming) {
		return 0
	}
	return s.urgency(slot, t)
}

// fits reports whether a scope has room for a weight. One above the limit runs alone.
func (sc *scope) fits(weight int64) bool { return min(weight-(sc.limit-sc.used), sc.used) <= 0 }

// guards reports whether any limit of a scope but its concurrency keeps a task
// from starting, and until when: never, if only an event can change that.
//
//go:noinline
func (s *Scheduler) guards(key int32, sc *scope, slot int32, t *task) (until float64, blocked bool) {
	until = -never
	if s.Shared {
		until = s.barredUntil(key, slot)
	}
	if t.has(resuming) {
		return until, until > s.now
	}
	if sc.ordered && (sc.unfinished > sc.inLine || s.order.First(&sc.tasks) != slot) {
		return never, true
	}
	// A shared hold may have been lifted elsewhere, which only asking can tell.
	if sc.heldUntil > s.now && (!s.Shared || t.has(permitted)) {
		until = max(until, s.heldUntil(sc))
	}
	if sc.estimator != 0 {
		until = max(until, s.pacedUntil(sc))
	}
	if sc.rated {
		if retryAt, full := s.ledger.Full(sc.rates, s.terms.of(t.terms).known(), s.now); full {
			return max(until, retryAt), true
		}
	}
	return until, until > s.now
}

// Concurrency is the range of a scope's limit. Within a range, it adapts.
type Concurrency struct {
	Min, Max int64
	// Initial is where it begins if it had no limit, or with Restart. Otherwise
	// it goes on from the limit in force.
	Initial int64
	Restart bool
}

// SetConcurrency limits the weight that runs at once in a scope.
func (s *Scheduler) SetConcurrency(key int32, c *Concurrency) {
	sc := s.change(key)
	if c.Restart || sc.limit == Unlimited {
		sc.limit = c.Initial
		s.stopAdapting(sc)
	}
	sc.limit = min(max(sc.limit, c.Min), c.Max)
	if c.Min == c.Max {
		s.stopAdapting(sc)
	} else {
		sc.guarded = true
		s.adaptWithin(sc, c.Min, c.Max)
	}
	s.changed(key, sc)
}

// SetRates replaces the rates of a scope.
func (s *Scheduler) SetRates(key int32, rates []rate.Rate, at float64) {
	sc := s.change(key)
	if sc.rates == 0 {
		if len(rates) == 0 {
			return
		}
		sc.rates, sc.guarded = s.ledger.Open(), true
	}
	s.ledger.Set(sc.rates, rates, at)
	sc.rated, sc.countsCost = len(rates) > 0, !s.ledger.Holds(sc.rates, NoCost)
	if sc.countsCost && (key == noKey || sc.unfinished > 0) {
		s.reviewAll()
	}
	s.changed(key, sc)
}

// SetQueueing sets how many tasks may wait in a scope, and whether a key's run
// one at a time in the order added.
func (s *Scheduler) SetQueueing(key int32, maxQueued int64, ordered bool) {
	sc := s.change(key)
	if ordered != sc.ordered && sc.unfinished > 0 {
		s.reviewAll()
	}
	sc.maxQueued, sc.ordered = int32(min(maxQueued, noMaxQueued)), ordered
	sc.guarded = sc.guarded || ordered || sc.maxQueued != noMaxQueued
	s.changed(key, sc)
}

// change returns a scope whose limits are about to change.
func (s *Scheduler) change(key int32) *scope {
	sc := s.reach(key)
	if !sc.isNew(key) {
		s.takeBack()
	}
	return sc
}

func (s *Scheduler) changed(key int32, sc *scope) {
	if !sc.isNew(key) {
		s.place(key)
	}
}

// isNew reports whether a key is being given its limits ahead of its first
// task. That disturbs no round.
func (sc *scope) isNew(key int32) bool { return key != noKey && sc.turn == 0 }

// A View is what the host may show of a scope.
type View struct {
	Limit     float64 // in force; infinite for none
	HeldUntil float64 // may be in the past
	Blocked   int32   // 1 if a key keeps its own next task from starting
}

// Inspect fills in the view of a scope.
func (s *Scheduler) Inspect(key int32, view *View) {
	sc := s.reach(key)
	s.view(key, sc, view)
	if sc.ordered {
		view.Limit = 1
	}
	if view.Blocked = 0; key != noKey && sc.place != ready {
		view.Blocked = 1
	}
}

func (s *Scheduler) view(key int32, sc *scope, view *View) {
	view.Limit, view.HeldUntil = float64(sc.limit), 0
	if sc.limit == Unlimited {
		view.Limit = never
	}
	if sc.guarded || s.Shared {
		view.HeldUntil = max(s.heldUntil(sc), s.heldElsewhereUntil(key))
	}
}
