package scheduler_test

import (
	"cmp"
	"slices"

	. "golanes/wasm/scheduler"
)

// The checks here use the host's own books, so that a mistake shared by the
// scheduler and the model still shows. They hold for fractional times too.

// rounding is the error allowed in a sum of fractions.
const rounding = 1e-9

type hostStart struct {
	key         string
	cost        float64
	began       float64
	countedFrom float64 // the time of the round after it
	// Whether the rates, and the key's rates, are bound to remember it.
	inRates, inKeyRates bool
}

// forgetStarts frees the next rates from what the present ones have forgotten.
func (h *host) forgetStarts() {
	for i := range h.starts {
		s := &h.starts[i]
		s.inRates = s.inRates && h.now-s.began < longest(h.rates)
		s.inKeyRates = s.inKeyRates && h.now-s.began < longest(h.perKey.Rates)
	}
}

// A scope is the limits of the whole scheduler or of one key, and what they count.
type scope struct {
	concurrency int64
	rates       []Rate
	heldUntil   float64
	weight      int64 // running
	starts      []hostStart
	remembered  []hostStart
}

func (h *host) scope(key string) scope {
	s := scope{concurrency: h.concurrency, rates: h.rates, heldUntil: h.held[key], starts: h.starts}
	if key != keyless {
		s.concurrency, s.rates = h.perKey.Concurrency, h.perKey.Rates
		s.starts = where(h.starts, func(start hostStart) bool { return start.key == key })
	}
	s.remembered = where(s.starts, func(start hostStart) bool {
		return key == keyless && start.inRates || key != keyless && start.inKeyRates
	})
	for _, t := range h.tasks {
		if t.phase == running && (key == keyless || t.key == key) {
			s.weight += t.Weight
		}
	}
	return s
}

func (s scope) hasRoom(t *hostTask) bool { return s.weight == 0 || s.weight+t.Weight <= s.concurrency }

// excess returns how far past its limit a start of t would take the fullest rate.
func (s scope) excess(t *hostTask, starts []hostStart, age func(hostStart) float64) float64 {
	worst := -never
	for _, rate := range s.rates {
		used := charge(rate, t.Cost)
		for _, start := range starts {
			if age(start) < rate.Interval {
				used += charge(rate, start.cost)
			}
		}
		worst = max(worst, used-rate.Limit)
	}
	return worst
}

// forbids reports whether a start would certainly break a limit.
func (s scope) forbids(t *hostTask, now float64) bool {
	age := func(start hostStart) float64 { return now - start.began }
	return !s.hasRoom(t) || !t.resuming && (now < s.heldUntil || s.excess(t, s.remembered, age) > rounding)
}

// invites reports whether a start would certainly break none. A window may
// keep a start for up to a millisecond too long.
func (s scope) invites(t *hostTask, now float64) bool {
	age := func(start hostStart) float64 { return now - start.countedFrom - 1 }
	return s.hasRoom(t) && (t.resuming || now >= s.heldUntil && s.excess(t, s.starts, age) < -rounding)
}

func (h *host) checkCommand(c Command, t *hostTask) {
	var right bool
	switch c.Kind {
	case CommandStart:
		h.checkLimits(c, t)
		right = t.phase == queued && !t.resuming && !h.paused && h.now >= t.retryAt &&
			c.Attempt == t.attempts+1 && c.MayRetry == (int64(t.attempts) < t.Retries)
	case CommandResume:
		h.checkLimits(c, t)
		right = t.resuming
	case CommandTimeOut:
		ran := t.ran
		if t.phase == running {
			ran += h.now - t.record.StartedAt
		}
		right = t.inAttempt() && t.timedOutAt == never && ran >= t.Timeout-rounding
	case CommandAbandon:
		right = t.inAttempt() && h.now >= t.timedOutAt+h.config.Grace
	case CommandQueueFull:
		right = t.attempts == 0
	case CommandCostMissing, CommandCostTooHigh:
		right = !t.inAttempt()
	}
	if !right {
		h.failf("%+v is wrong for %+v", c, *t)
	}
}

func (t *hostTask) inAttempt() bool { return t.phase == running || t.phase == suspended || t.resuming }

func (h *host) checkLimits(c Command, t *hostTask) {
	for _, other := range h.tasks {
		if other.phase == running && other.record.Lane == c.Lane {
			h.failf("tasks %d and %d share lane %d", other.id, t.id, c.Lane)
		}
	}
	for _, key := range slices.Compact([]string{keyless, t.key}) {
		if s := h.scope(key); s.forbids(t, h.now) {
			h.failf("task %d breaks a limit of %q: %+v", t.id, key, s)
		}
	}
}

func (h *host) checkRelease(key string) {
	inWindow := func(s hostStart) bool { return h.now-s.began < longest(h.perKey.Rates) }
	if slices.ContainsFunc(h.tasks, func(t *hostTask) bool { return t.key == key }) ||
		slices.ContainsFunc(h.scope(key).remembered, inWindow) || h.now < h.held[key] ||
		h.model != nil && !h.model.isIdle(key, h.now) {
		h.failf("key %q was released early", key)
	}
}

// checkRest checks a scheduler that has asked to be left alone until its wake-up.
func (h *host) checkRest() {
	h.checkNoLaneIdles()
	if h.wake <= h.decidedAt {
		h.failf("the wake-up at %v is not in the future", h.wake)
	}
	if h.tasks == nil && h.next != NextTidy && h.wake != never {
		h.failf("the wake-up at %v keeps the process alive for no task", h.wake)
	}
	if h.model == nil {
		return
	}
	if moment := h.model.nextMoment(h.decidedAt); moment < h.wake || moment != never && h.next == NextTidy {
		h.failf("a task needs a round at %v, but got next %d and wake %v", moment, h.next, h.wake)
	}
}

// checkNoLaneIdles fails if a task could start, whichever of them is next.
func (h *host) checkNoLaneIdles() {
	now, whole := h.decidedAt, h.scope(keyless)
	line := where(h.tasks, func(t *hostTask) bool { return t.phase == queued && t.retryAt <= now && (t.resuming || !h.paused) })
	if slices.ContainsFunc(line, func(t *hostTask) bool { return !whole.invites(t, now) }) {
		return
	}
	for _, t := range line {
		own := h.scope(t.key)
		if !slices.ContainsFunc(line, func(o *hostTask) bool { return o.key == t.key && !own.invites(o, now) }) {
			h.failf("a lane is idle, though task %d of key %q may start", t.id, t.key)
		}
	}
}

// checkHistory reads the records, page places at a time.
func (h *host) checkHistory(page int32) {
	var got, want []Record
	for cursor, first := int32(0), true; first || cursor != 0; first = false {
		cursor = h.real.Records(cursor, page, func(r *Record) { got = append(got, *r) })
	}
	for i, r := range h.finished {
		if int64(len(h.finished)-i) <= h.config.History {
			r.Label = int32(int64(i) % h.config.History)
			want = append(want, r)
		}
	}
	for _, t := range h.tasks {
		if t.phase == running {
			want = append(want, t.record)
		}
	}
	byOrder := func(a, b Record) int { return cmp.Compare(a.Order, b.Order) }
	slices.SortFunc(got, byOrder)
	slices.SortFunc(want, byOrder)
	if !slices.Equal(got, want) {
		h.failf("the records are %+v\nwant %+v", got, want)
	}
}
