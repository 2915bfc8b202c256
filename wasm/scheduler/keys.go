package scheduler

import "golanes/wasm/store"

// A place is the queue of keys that a key is in.
type place uint8

const (
	nowhere place = iota // only an event can let it go on
	ready                // its first task may start, as far as the key goes; by urgency and turn
	resting              // its first task waits for a time; by that time
	idle                 // it has no task; by when it has nothing left to remember
	places
)

// catchUpSteps bounds the work that placing one key does on its rates.
const catchUpSteps = 64

type keys struct {
	all      store.Chunks[scope]
	highest  int32
	unplaced int32 // keys up to this one have not seen that the holds were lifted
	links    store.Links
	queues   [places]store.Queue
	turns    int64
}

func (ks *keys) nextTurn() int64 {
	ks.turns++
	return ks.turns
}

func (ks *keys) reach(key int32) *scope {
	for ks.highest < key {
		if ks.highest++; ks.all.Lacks(ks.highest) {
			ks.all.Grow(ks.highest)
			ks.links.Grow(ks.highest)
		}
	}
	sc := ks.all.At(key)
	if !sc.live {
		sc.open()
	}
	return sc
}

// soonest returns the first time for which a key in a place waits.
func (ks *keys) soonest(p place) float64 { return ks.links.FirstRank(&ks.queues[p]) }

// takeTurns chooses between the first ready key and the first keyless task,
// which may be 0, and returns the chosen task.
func (s *Scheduler) takeTurns(keyless int32) int32 {
	links := &s.keys.links
	key := links.First(&s.keys.queues[ready])
	if keyless != 0 {
		own, rival := s.order.Rank(keyless), links.Rank(key)
		if own < rival || own == rival && s.whole.turn < links.Order(key) {
			return keyless
		}
	}
	return s.order.First(&s.keys.all.At(key).tasks)
}

// place files a key by its present state. Call it after any change to one.
func (s *Scheduler) place(key int32) {
	if key != noKey {
		s.placeKey(key)
	}
}

//go:noinline
func (s *Scheduler) placeKey(key int32) {
	ks := &s.keys
	sc := ks.all.At(key)
	place, rank := nowhere, 0.0
	slot := s.order.First(&sc.tasks)
	if slot != 0 {
		if t := s.tasks.At(slot); sc.fits(s.weight(t)) {
			place, rank = ready, s.urgency(slot, t)
		}
	} else if sc.unfinished == 0 {
		place = idle
	}
	if sc.guarded || s.Shared {
		place, rank = s.placeUnderGuards(key, sc, slot, place, rank)
	}

	if sc.place != nowhere {
		if place == sc.place && ks.links.Rank(key) == rank && (place != ready || ks.links.Order(key) == sc.turn) {
			return
		}
		ks.links.Remove(&ks.queues[sc.place], key)
	}
	if sc.place = place; place != nowhere {
		order := sc.turn
		if place != ready {
			order = 0
		}
		ks.links.Push(&ks.queues[place], key, rank, order)
	}
}

// placeUnderGuards corrects the place that a key has by its concurrency alone.
//
//go:noinline
func (s *Scheduler) placeUnderGuards(key int32, sc *scope, first int32, p place, rank float64) (place, float64) {
	behind := false
	if sc.rates != 0 {
		left := s.ledger.Advance(sc.rates, s.now, catchUpSteps)
		s.budget -= catchUpSteps - left
		behind = left <= 0
	}
	if sc.estimator != 0 {
		s.adaptToDemand(sc, first)
	}
	switch {
	case behind:
		return resting, s.now
	case p == idle:
		return idle, s.forgettableAt(sc)
	case p == ready:
		if until, blocked := s.guards(key, sc, first, s.tasks.At(first)); until == never {
			return nowhere, 0
		} else if blocked {
			return resting, until
		}
	}
	return p, rank
}

// forgettableAt returns when a key with no tasks has nothing left to remember.
func (s *Scheduler) forgettableAt(sc *scope) float64 {
	at := s.heldUntil(sc)
	if sc.rates != 0 {
		at = max(at, s.ledger.EmptyAt(sc.rates))
	}
	if sc.estimator != 0 {
		at = max(at, s.worthKeepingUntil(sc))
	}
	return at
}

// tendKeys brings the keys up to date with the time, and releases the idle ones.
func (s *Scheduler) tendKeys() {
	ks := &s.keys
	for ; ks.unplaced > 0 && s.budget > 0; s.budget-- {
		if sc := ks.all.At(ks.unplaced); sc.live {
			s.changed(ks.unplaced, sc)
		}
		ks.unplaced--
	}
	for key := ks.due(resting, s.now); key != 0 && s.budget > 0; key = ks.due(resting, s.now) {
		s.placeKey(key)
		s.budget--
	}
	for key := ks.due(idle, s.now); key != 0 && s.mayWork(); key = ks.due(idle, s.now) {
		s.release(key)
	}
}

// due returns the first key in a place if its time has come, or else 0.
func (ks *keys) due(p place, now float64) int32 {
	if key := ks.links.First(&ks.queues[p]); key != 0 && ks.links.Rank(key) <= now {
		return key
	}
	return 0
}

func (s *Scheduler) release(key int32) {
	sc := s.keys.all.At(key)
	if sc.rates != 0 {
		if s.budget = s.ledger.Advance(sc.rates, s.now, s.budget); s.budget <= 0 {
			return
		}
		s.ledger.Close(sc.rates)
	}
	s.stopAdapting(sc)
	s.keys.links.Remove(&s.keys.queues[idle], key)
	*sc = scope{}
	if s.Shared {
		*s.permits.bars.Reach(key) = bar{}
	}
	s.tell(CommandRelease, key)
}
