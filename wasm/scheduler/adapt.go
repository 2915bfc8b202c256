package scheduler

import (
	"math"

	"golanes/wasm/adaptive"
	"golanes/wasm/store"
)

// adapters connect the scopes whose limits adapt to their estimators.
type adapters struct {
	inUse bool // whether any scope has ever had one
	all   store.Pool[adapter]
	made  int64

	startTime float64 // how long a start has kept the host busy, lately

	marks    store.Chunks[[2]mark] // by lane: for the scheduler, and for the task's key
	troubles store.Chunks[trouble] // by slot
}

type adapter struct {
	adaptive.Estimator
	id int64
}

// A mark means nothing to any estimator but the one that made it.
type mark struct {
	adaptive.Mark
	by int64
}

// A trouble is the first push-back of a task that has retries.
type trouble struct {
	task  int64 // its place in the order added, from 1
	marks [2]mark
}

func (s *Scheduler) adapter(sc *scope) *adapter { return s.adapters.all.At(sc.estimator) }

func (s *Scheduler) adaptWithin(sc *scope, least, most int64) {
	if sc.estimator != 0 {
		s.adapter(sc).SetRange(least, most)
		sc.limit = s.adapter(sc).Limit()
		return
	}
	a := &s.adapters
	var fresh *adapter
	sc.estimator, fresh = a.all.Take()
	a.made++
	fresh.id, a.inUse = a.made, true
	fresh.Reset(sc.limit, least, most, s.Epoch)
}

func (s *Scheduler) stopAdapting(sc *scope) {
	if sc.estimator != 0 {
		s.adapters.all.Give(sc.estimator)
		sc.estimator = 0
	}
}

// Spent reports how long the host took to make so many starts.
func (s *Scheduler) Spent(ms float64, starts int32) {
	if a := &s.adapters; a.inUse && starts > 0 {
		a.startTime = (a.startTime + max(ms, 0)/float64(starts)) / 2
	}
}

// adaptToStart follows the issue of a start or a resumption.
func (s *Scheduler) adaptToStart(t *task) {
	marks := s.adapters.marks.Reach(t.lane)
	s.markStart(&s.whole, t, &marks[0])
	if t.key != noKey {
		s.markStart(s.scope(t.key), t, &marks[1])
	}
}

func (s *Scheduler) markStart(sc *scope, t *task, m *mark) {
	if m.by = 0; sc.estimator != 0 {
		e := s.adapter(sc)
		m.Mark, m.by = e.Started(float64(s.weight(t)), float64(sc.used), s.now), e.id
		sc.limit = e.Limit()
	}
}

// adaptToEnd comes before an attempt leaves its lane, or as it becomes overdue.
// The caller places the key.
func (s *Scheduler) adaptToEnd(slot int32, t *task, ending *Ending, at float64) {
	marks, terms, kind := s.adapters.marks.Reach(t.lane), s.terms.of(t.terms), ending.PushBack.Kind
	a := adaptive.Attempt{Weight: float64(terms.Weight), Timeout: terms.Timeout, EndedAt: at, StartTime: s.adapters.startTime}
	earlier, retried := &untroubled, false
	if terms.Retry.Retries > 0 {
		attempt := int64(s.progress.At(slot).attempt)
		retried = ending.Failed && attempt <= terms.Retry.Retries
		if attempt > 1 || kind != PushBackNone {
			earlier = s.firstTrouble(slot, marks, kind != PushBackNone)
		}
	}
	tell := func(sc *scope, which int) {
		e := s.adapter(sc)
		if e.id != marks[which].by {
			return
		}
		a.Mark, a.FirstTrouble = marks[which].Mark, earlier[which].Mark
		switch {
		case kind != PushBackNone:
			wait := min(ending.PushBack.WaitMs, s.MaxHold)
			e.PushedBack(&a, &adaptive.PushBack{Wait: wait, Refused: kind >= PushBackRefusal, Retried: retried, Keyed: t.key != noKey})
		case ending.Failed:
			e.Failed(&a)
		default:
			e.Succeeded(&a)
		}
		sc.limit = e.Limit()
	}
	if own := s.scope(t.key); t.key != noKey && own.estimator != 0 {
		if tell(own, 1); kind != PushBackNone {
			return // a key's push-back is not the scheduler's
		}
	}
	if s.whole.estimator != 0 {
		tell(&s.whole, 0)
	}
}

// untroubled is never written.
var untroubled [2]mark

// firstTrouble returns the marks of the first earlier attempt of a task that was
// pushed back, or none. It notes this attempt's if it is the first.
func (s *Scheduler) firstTrouble(slot int32, marks *[2]mark, pushedBack bool) *[2]mark {
	first, task := s.adapters.troubles.Reach(slot), s.order.Order(slot)+1
	if first.task == task {
		return &first.marks
	}
	if pushedBack {
		*first = trouble{task, *marks}
	}
	return &untroubled
}

// adaptToDemand tells a scope's estimator if it keeps the next task, which may
// be 0, from starting.
func (s *Scheduler) adaptToDemand(sc *scope, next int32) {
	if next == 0 || s.paused {
		return
	}
	if e := s.adapter(sc); !sc.fits(s.weight(s.tasks.At(next))) || e.NextStart() > s.now {
		e.HeldBack()
	}
}

// meetsStrays reports whether some tasks are known to be refused whatever the others
// do. Two of those in a row are no reason to hold the rest.
func (s *Scheduler) meetsStrays() bool {
	return s.whole.estimator != 0 && s.adapter(&s.whole).HasStrays()
}

// pacedUntil returns the time before which an adaptive scope starts nothing.
func (s *Scheduler) pacedUntil(sc *scope) float64 { return s.adapter(sc).NextStart() }

// retryPutOffUntil keeps a retry waiting while its service turns everything
// away and another task could go in its place. Tasks then take turns at finding
// out when the service is back, and none uses up its retries.
func (s *Scheduler) retryPutOffUntil(slot int32, t *task) float64 {
	sc, own := &s.whole, s.scope(t.key)
	if t.key != noKey && own.estimator != 0 {
		sc = own
	}
	if sc.estimator == 0 || !s.adapter(sc).Closing() || own.ordered || s.paused {
		return -never
	}
	if sc == &s.whole && s.next() == 0 || sc != &s.whole && own.inLine == 0 {
		return -never
	}
	// All ask again at the same moments, so that they need few wake-ups. The first to
	// ask goes next, and that should be one that has had the fewest attempts.
	return retryRecheck*(math.Floor(s.now/retryRecheck)+1) + 1 - 1/float64(s.progress.At(slot).attempt)
}

// retryRecheck is how often a retry that was put off asks again.
const retryRecheck = 128

// worthKeepingUntil returns how long an idle key is kept for what its estimator knows.
func (s *Scheduler) worthKeepingUntil(sc *scope) float64 { return s.adapter(sc).KeepUntil() }
