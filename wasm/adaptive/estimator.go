// Package adaptive looks for the smallest concurrency limit that finishes the
// most tasks. It only estimates: the caller enforces the limit.
//
// A service that is given too much either queues it or turns it away. So there
// are two bounds, and the lower one is the limit:
//
//   - The search (search.go, opening.go, drain.go, crowd.go) watches latency, and
//     keeps the service's backlog short.
//   - The ceiling (ceiling.go, resume.go) watches push-back, and keeps to what the
//     service accepts.
//
// Both check that backing off helped. Latency that a lower limit does not cure
// is a slower service, and push-back that it does not cure is strays (strays.go).
//
// Load is the weight that runs at once. A round trip is the time of one attempt,
// in which about as much weight ends as the load. An attempt is answered if it
// ends in any way but push-back. Times are milliseconds. No call allocates, loops
// or reads a clock.
package adaptive

import "math"

// DefaultInitial is the limit to begin with. From a lower one, 50 tasks would take
// longer than at a fixed 20.
const DefaultInitial = 8

// memory is how long what was learned of a service is worth keeping unused.
const memory = 60_000

var never = math.Inf(1)

// An Estimator holds no pointers. It must be reset before use.
type Estimator struct {
	traffic traffic
	search  search
	ceiling ceiling
	strays  strays
}

// A Mark is what the caller keeps from an attempt's start until its end.
type Mark struct {
	number   int64 // in the order of starts, from 1
	at, load float64
}

// An Attempt is one that has ended.
type Attempt struct {
	Mark
	Weight  float64
	Timeout float64 // may be infinite
	EndedAt float64
	// StartTime is how long a start has kept the caller's event loop busy, lately. It may be 0.
	StartTime float64
	// FirstTrouble is the first earlier attempt of its task that was pushed back, if any.
	FirstTrouble Mark
}

func (a *Attempt) latency() float64 { return greater(a.EndedAt-a.at, 0) }

func (a *Attempt) isRetry() bool { return a.FirstTrouble.number != 0 }

// A PushBack describes an attempt that was refused, timed out or lost its connection.
type PushBack struct {
	Wait    float64 // as the service named it, or 0
	Refused bool    // the service said no, as only a refusal can be a quota's doing
	Retried bool    // its task has a retry left
	Keyed   bool    // its task has a key, and so takes turns with those of other hosts
}

// Reset forgets everything, and begins again from a limit. The epoch is the wall
// clock at time 0, which is all that clients in different processes have in common.
func (e *Estimator) Reset(initial, least, most int64, epoch float64) {
	limit := float64(initial)
	*e = Estimator{search: search{limit: limit, first: firstWave{size: limit}, due: never, epoch: epoch}}
	e.ceiling.lift(0)
	e.strays.spare = firstSpare
	e.SetRange(least, most)
}

// SetRange bounds the limit, and keeps what has been learned.
func (e *Estimator) SetRange(least, most int64) {
	s := &e.search
	s.least, s.most = float64(least), float64(min(most, 1<<62))
	s.setLimit(s.limit)
}

// Limit returns the weight that should run at once.
func (e *Estimator) Limit() int64 {
	return int64(greater(lesser(e.search.limit, e.ceiling.lanes()), e.search.least))
}

// NextStart returns the time before which no attempt should start.
func (e *Estimator) NextStart() float64 { return e.ceiling.nextStart }

// HasStrays reports whether some push-back is known to come at any load, and to outlast retries.
func (e *Estimator) HasStrays() bool {
	return e.strays.cures < 0 || e.strays.cures == 0 && e.strays.share > 0
}

// Closing reports whether the service may be turning so much away that a retry
// would only be used up.
func (e *Estimator) Closing() bool {
	return e.ceiling.closing() || e.strays.doubtful() && e.ceiling.phase != givenUp
}

// KeepUntil returns when an estimator that is no longer used may be dropped.
func (e *Estimator) KeepUntil() float64 { return max(e.traffic.lastEnd+memory, e.ceiling.nextStart) }

// HeldBack reports that the limit, or NextStart, keeps a task from starting.
// Neither bound rises otherwise.
func (e *Estimator) HeldBack() { e.traffic.heldUpTo = e.traffic.starts }

// Started reports an attempt, and the load that includes it.
func (e *Estimator) Started(weight, load, now float64) Mark {
	t := &e.traffic
	if t.starts == 0 {
		e.ceiling.lift(now)
	}
	t.starts++
	t.load = load
	if c := &e.ceiling; c.giveUp(now) {
		e.search.setLimit(max(e.search.limit, c.limit))
	} else {
		c.started(weight, e.search.least, now)
	}
	return Mark{t.starts, now, load}
}

// Succeeded reports an attempt that did its work.
func (e *Estimator) Succeeded(a *Attempt) {
	t := &e.traffic
	t.ended(a)
	t.average(a)
	if t.stalled(a) {
		// The next attempts start in a clump, and their latencies mislead too.
		e.search.window = window{skip: t.load}
	} else {
		e.search.succeeded(t, a)
	}
	e.answered(a)
}

// Failed reports an attempt that ended in an ordinary error. Its latency says
// nothing, but it was not turned away.
func (e *Estimator) Failed(a *Attempt) {
	e.traffic.ended(a)
	e.traffic.waste(a)
	e.answered(a)
}

func (e *Estimator) answered(a *Attempt) {
	t, c, s := &e.traffic, &e.ceiling, &e.strays
	t.lastAnswered = max(t.lastAnswered, a.number)
	s.answered(t, a)
	c.accepted += a.Weight
	switch {
	case c.limit == never:
	case c.phase == steady:
		c.awaitTest(t, a)
	case a.number <= c.cutAt: // it began before the cut
	case c.phase == cutting && c.resumedWith == 0 && c.lost <= a.Weight && e.search.phase == opening:
		c.lift(a.EndedAt) // a lone push-back may be chance, and an opening would soon meet a real limit again
	case c.phase != cutting && t.successes <= 1, s.explainRun(c, a):
		c.lift(a.EndedAt) // nothing is known of a service that was down from the start
	default:
		c.resume(t, a)
	}
}

// PushedBack reports an attempt that was turned away.
func (e *Estimator) PushedBack(a *Attempt, p *PushBack) {
	t, c, s := &e.traffic, &e.ceiling, &e.strays
	t.ended(a)
	if t.timedOutInStall(a) {
		return
	}
	t.waste(a)
	s.count(t, a)
	switch {
	case s.hopeless():
		c.lift(a.EndedAt)
		return
	case c.phase != closed && (s.usual() || s.failsAgain(t, a)):
		return
	case c.phase == steady && a.number <= c.settledAt:
		c.straggler(t, a, s.cures > 0)
		return
	case c.phase == steady:
		if s.explain(t, c, a, p) {
			if s.cures > 0 && e.search.phase == opening {
				// It may yet be a quota, and the opening has never run at its own limit.
				e.search.setLimit(min(e.search.limit, growth*t.load))
			}
			c.lift(a.EndedAt)
			return
		}
		c.beginCut(t)
	}
	c.cut(t, a, p)
	if c.phase != closed {
		return
	}
	if s.mayBeARun(t, a, p) {
		c.goOn(t)
		return
	}
	c.slowDown(t, a)
	if !p.Refused && t.slow(a) {
		// It may be swamped rather than down, and the former load would swamp it again.
		e.search.reopen(a.Weight)
	}
}
