package scheduler

// A PushBackKind is how sure it is that the service wants less.
type PushBackKind int32

const (
	PushBackNone     PushBackKind = iota
	PushBackLoad                  // a timeout or a failed connection
	PushBackRefusal               // a status that the host recognised
	PushBackOverload              // the task said so
)

// A PushBack is what an attempt's end says of the service.
type PushBack struct {
	Kind     PushBackKind
	WaitMs   float64
	Everyone bool // it holds every task, whatever its key
}

// longestGuessedHold bounds a hold on all tasks that no task asked for.
const longestGuessedHold = 60_000

type holds struct {
	// edition counts the times that the holds were lifted. One from an earlier
	// edition is void, which saves visiting every key at once.
	edition               int32
	keysHeld, retriesHeld bool // in this edition
	refusals              int32
}

func (s *Scheduler) heldUntil(sc *scope) float64 {
	if sc.holdEdition != s.holds.edition {
		return 0
	}
	return sc.heldUntil
}

// heed acts on the push-back of a task with that key. It returns the time for
// which the task's own retry must wait, where no hold sees to that.
func (s *Scheduler) heed(key int32, p *PushBack, at float64) (notBefore float64) {
	if p.Kind < PushBackRefusal {
		s.holds.refusals = 0
		return -never
	}
	if key == noKey {
		s.holds.refusals = min(s.holds.refusals+1, 2)
	}
	switch {
	case p.Everyone:
		s.hold(noKey, p.WaitMs, at)
	case p.Kind == PushBackOverload || key != noKey:
		s.hold(key, p.WaitMs, at)
	default:
		// One busy host must not stop a crawler.
		if s.holds.refusals > 1 && !s.meetsStrays() {
			s.hold(noKey, min(p.WaitMs, longestGuessedHold), at)
		}
		return at + min(p.WaitMs, s.MaxHold)
	}
	return -never
}

// hold keeps the tasks of a scope from starting for a while.
func (s *Scheduler) hold(key int32, ms, at float64) {
	if ms <= 0 {
		return
	}
	sc := s.scope(key)
	sc.heldUntil, sc.holdEdition = max(s.heldUntil(sc), at+min(ms, s.MaxHold)), s.holds.edition
	sc.guarded, s.permits.heldSinceAsk = true, true
	s.holds.keysHeld = s.holds.keysHeld || key != noKey
	s.place(key)
}

// LiftHolds ends every hold.
func (s *Scheduler) LiftHolds() {
	s.takeBack()
	if s.holds.keysHeld {
		s.keys.unplaced = s.keys.highest
	}
	if s.holds.retriesHeld {
		s.reviewAll()
	}
	s.holds = holds{edition: s.holds.edition + 1}
}
