package scheduler

// noKey is the key of tasks that have none. It takes turns like any other, but
// has no limits, and is never in keys.ready or released.
const noKey = 0

type place uint8

const (
	nowhere place = iota // at its own limit, or with nothing queued
	ready                // its first task may start, as far as the key goes
	idle                 // nothing is left to remember
)

type key struct {
	tasks      queue
	turn       int64 // among equal priorities the lowest goes first
	used       int64
	waiting    int32
	unfinished int32
	remembered int32 // entries in keys.rate
	place      place
	resting    bool
	live       bool // the host has a name for the handle
}

type keys struct {
	concurrency int64
	maxQueued   int64
	rate        window

	all         chunks[key]
	highest     int32
	unplaced    int32 // keys up to this one have not seen the latest limits
	links       links
	ready, idle queue
	resting     line // by the end of the Retry-After
	turns       int64
}

// KeyLimits apply to each key on its own.
type KeyLimits struct {
	Concurrency int64
	MaxQueued   int64
	Rates       []Rate
}

// SetPerKey replaces the limits of every key.
func (s *Scheduler) SetPerKey(limits KeyLimits, at float64) {
	s.takeBack()
	s.keys.concurrency, s.keys.maxQueued = limits.Concurrency, limits.MaxQueued
	s.keys.rate.setRates(limits.Rates, at)
	s.keys.unplaced = s.keys.highest
	s.recheckCosts()
}

func (ks *keys) nextTurn() int64 {
	ks.turns++
	return ks.turns
}

func (ks *keys) join(handle int32) {
	k := ks.all.reach(handle)
	k.live = true
	k.unfinished++
	ks.highest = max(ks.highest, handle)
}

// takeTurns chooses between the first ready key and the first keyless task,
// which may be 0, and returns the chosen task.
func (s *Scheduler) takeTurns(keyless int32, turn int64) int32 {
	handle := s.keys.links.first(&s.keys.ready)
	if keyless != 0 {
		rival := node{rank: s.order.nodes.at(keyless).rank, order: turn}
		if rival.before(s.keys.links.nodes.at(handle)) {
			return keyless
		}
	}
	return s.order.first(&s.keys.all.at(handle).tasks)
}

// placeKey files a key by its present state. Call it after any change to one.
func (s *Scheduler) placeKey(handle int32) {
	if handle == noKey {
		return
	}
	ks := &s.keys
	k := ks.all.at(handle)
	place, rank := nowhere, 0.0
	if slot := s.order.first(&k.tasks); slot != 0 {
		if s.keyAllows(handle, k, slot) {
			place, rank = ready, s.order.nodes.at(slot).rank
		}
	} else if k.unfinished|k.remembered == 0 && k.live && !k.resting {
		place = idle
	}

	switch k.place {
	case ready:
		if n := ks.links.nodes.at(handle); place == ready && n.rank == rank && n.order == k.turn {
			return
		}
		ks.links.remove(&ks.ready, handle)
	case idle:
		ks.links.remove(&ks.idle, handle)
	}
	k.place = place
	switch place {
	case ready:
		ks.links.push(&ks.ready, handle, rank, k.turn)
	case idle:
		ks.links.push(&ks.idle, handle, 0, 0)
	}
}

// keyAllows reports whether a key's own limits let its first task start.
func (s *Scheduler) keyAllows(handle int32, k *key, slot int32) bool {
	t := s.tasks.at(slot)
	terms := s.termsOf(slot, t)
	if !fits(k.used, terms.Weight, s.keys.concurrency) {
		return false
	}
	if t.flags&resuming != 0 {
		return true
	}
	if len(s.keys.rate.meters) != 0 {
		if _, full := s.keys.rate.full(handle, terms.Cost); full {
			return false
		}
	}
	return !k.resting
}

func (s *Scheduler) restKey(handle int32, until float64) {
	k := s.keys.all.at(handle)
	if k.resting {
		until = max(until, s.keys.resting.rank(handle))
		s.keys.resting.remove(handle)
	}
	k.resting = true
	s.keys.resting.push(handle, until, 0)
	s.placeKey(handle)
}

// tendKeys brings the keys up to date with the time and the limits, and
// releases the idle ones.
func (s *Scheduler) tendKeys(now float64) {
	ks := &s.keys
	if ks.rate.active() {
		ks.rate.advance(now, &s.budget, func(handle, forgotten int32) {
			ks.all.at(handle).remembered -= forgotten
			s.placeKey(handle)
		})
	}
	for ; ks.resting.firstRank() <= now && s.budget > 0; s.budget-- {
		handle := ks.resting.first()
		ks.resting.remove(handle)
		ks.all.at(handle).resting = false
		s.placeKey(handle)
	}
	for ; ks.unplaced > 0 && s.budget > 0; s.budget-- {
		if ks.all.reach(ks.unplaced).live {
			s.placeKey(ks.unplaced)
		}
		ks.unplaced--
	}
	for !ks.idle.empty() && s.mayWork() {
		handle := ks.links.first(&ks.idle)
		ks.links.remove(&ks.idle, handle)
		*ks.all.at(handle) = key{}
		s.command(CommandRelease, handle)
	}
}
