package scheduler

import (
	"slices"

	"golanes/wasm/store"
)

// permits are the scheduler's side of limits that it shares with others.
//
// The scheduler chooses the next tasks as if to start them, takes those starts
// back, and has the host ask for their permits. So a task waits in its queue,
// and takes nothing of any limit here, until its permit has come.
type permits struct {
	asking       bool
	heldSinceAsk bool
	granted      []int32
	bars         store.Chunks[bar] // by key
}

// A bar keeps a task that was refused a permit from being asked for again. It
// blocks a scope only while that task is first in it.
type bar struct {
	until   float64
	slot    int32
	edition int32 // of the holds
	held    bool  // it is another scheduler's hold
}

// startOrAsk is the second half of a round, under shared limits.
//
//go:noinline
func (s *Scheduler) startOrAsk() {
	r, p := s.round, &s.permits
	p.granted = slices.DeleteFunc(p.granted, func(slot int32) bool { return !s.tasks.At(slot).has(permitted) })
	if len(p.granted) > 0 {
		s.startPermitted()
		r.Next = max(r.Next, NextSoon)
		return
	}
	if p.asking && s.admission.newcomers.Empty() {
		return
	}

	first := r.Count
	s.startTasks()
	r.Next = NextAtWake
	// Those chosen are out of the queue, and so are not refused for waiting.
	s.finishStarts(true)
	if len(s.issued) > 0 {
		r.Full = 0 // its lanes wait for permits
	}
	s.takeBack()
	if p.asking {
		r.Count = first
	}
	for i := first; i < r.Count; i++ {
		r.Commands[i].Kind, p.asking, p.heldSinceAsk = CommandAsk, true, false
	}
}

// startPermitted starts the tasks whose permits have come, unless the limits
// here have since changed.
func (s *Scheduler) startPermitted() {
	for _, slot := range s.permits.granted {
		if s.round.Count == MaxCommands {
			s.round.Next = NextNow
			return
		}
		t := s.tasks.At(slot)
		if s.blocks(noKey, slot, t) || t.key != noKey && s.blocks(t.key, slot, t) || s.paused && !t.has(resuming) {
			t.flags &^= permitted
			s.tell(CommandRevoke, slot)
		} else {
			s.issue(slot, t)
		}
	}
}

func (s *Scheduler) blocks(key, slot int32, t *task) bool {
	sc := s.scope(key)
	_, blocked := s.guards(key, sc, slot, t)
	return blocked || !sc.fits(s.weight(t))
}

// Permit reports the permit of a task that was asked for. The host shares each
// hold before its next ask, so a permit proves the earlier ones to be over.
func (s *Scheduler) Permit(slot int32) {
	t := s.tasks.At(slot)
	if t.state != queued {
		return
	}
	if !s.permits.heldSinceAsk && !t.has(resuming) {
		s.whole.heldUntil, s.scope(t.key).heldUntil = 0, 0
	}
	t.flags |= permitted
	s.permits.granted = append(s.permits.granted, slot)
}

// Bar reports that a shared scope refused a task, until a time or until Unbar.
func (s *Scheduler) Bar(slot, key int32, until float64, held bool) {
	if s.tasks.At(slot).state != queued {
		return
	}
	*s.permits.bars.Reach(key) = bar{until, slot, s.holds.edition, held}
	s.holds.keysHeld = s.holds.keysHeld || key != noKey
	s.place(key)
}

// Unbar reports that a shared scope may have room again.
func (s *Scheduler) Unbar(key int32) {
	*s.permits.bars.Reach(key) = bar{}
	s.changed(key, s.scope(key))
}

// Answered reports that every ask has had its answer.
func (s *Scheduler) Answered() { s.permits.asking = false }

func (s *Scheduler) barredUntil(key, slot int32) float64 {
	if b := s.permits.bars.Reach(key); b.slot == slot && b.edition == s.holds.edition {
		return b.until
	}
	return -never
}

func (s *Scheduler) heldElsewhereUntil(key int32) float64 {
	if !s.Shared {
		return 0
	}
	if b := s.permits.bars.Reach(key); b.held && b.edition == s.holds.edition {
		return b.until
	}
	return 0
}

// dropBars forgets the refusals of a task that leaves its queue, whose slot may
// soon be another's.
func (s *Scheduler) dropBars(slot int32, t *task) {
	if !s.Shared {
		return
	}
	for _, key := range [...]int32{noKey, t.key} {
		if b := s.permits.bars.Reach(key); b.slot == slot {
			b.slot = 0
		}
	}
}
