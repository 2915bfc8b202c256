// Package adaptive looks for the smallest concurrency limit that finishes the
// most tasks. It only estimates: the caller enforces the limit.
package adaptive

import "math"

var (
	MinStep = 0.1
	Trips   = 4.0
	Sharp   = 3.0
	GoOn    = 0.7
	GoDown  = 0.15
	Lean    = 1.3
	Rest    = 2.0
	Bold    = 1.5
	Z       = 2.0
	MaxFine = 0.5
)

const (
	up, down = 1.0, -1.0
	maxStep  = math.Ln2
)

// An Estimator rests at one limit, its home, and now and then tries another.
type Estimator struct {
	least, most float64
	home, limit float64
	direction   float64
	step        float64
	starting    bool
	rest        float64

	base    tally
	window  window
	now     float64
	holding bool

	ceiling        float64
	patience, wait float64
	floor          float64
	noise          noise
}

// New returns an estimator that starts from limit.
func New(limit, least, most int64) *Estimator {
	e := &Estimator{home: float64(limit), direction: up, step: maxStep, starting: true, ceiling: math.Inf(1)}
	e.limit = e.home
	e.SetRange(least, most)
	return e
}

// Limit returns the weight that should run at once.
func (e *Estimator) Limit() int64 { return int64(e.limit) }

// SetRange bounds the limit.
func (e *Estimator) SetRange(least, most int64) {
	e.least, e.most = float64(least), float64(min(most, 1<<53))
	if e.clamp(e.limit) != e.limit || e.clamp(e.home) != e.home {
		e.moveHome(e.limit)
	}
}

// Holding reports whether, from now on, the limit alone keeps a task queued.
func (e *Estimator) Holding(holding bool, now float64) {
	e.advance(now)
	e.holding = holding
}

// Failed reports an attempt that ended in a way that says nothing about load.
func (e *Estimator) Failed(weight int64) { e.window.settle(float64(weight)) }

// Succeeded reports an attempt that did its work.
func (e *Estimator) Succeeded(weight int64, startedAt, now float64) {
	e.advance(now)
	e.noise.succeeded()
	e.wait--
	w := &e.window
	if w.settle(float64(weight)) {
		return
	}
	w.record(max(now-startedAt, 0), float64(weight))
	switch {
	case !w.spans(e.limit):
	case !w.limited():
		e.moveHome(e.home)
	case e.limit == e.home:
		e.watch()
	default:
		e.judge()
	}
}

func (e *Estimator) advance(now float64) {
	if now > e.now {
		e.window.pass(now-e.now, e.holding)
		e.now = now
	}
}

func (e *Estimator) clamp(limit float64) float64 { return min(max(math.Round(limit), e.least), e.most) }

func (e *Estimator) setLimit(limit float64) {
	e.window = window{}
	if limit != e.limit {
		e.window.unsettled = max(limit, e.limit)
	}
	e.limit = limit
}

func (e *Estimator) moveHome(limit float64) {
	e.home, e.base = e.clamp(limit), tally{}
	e.setLimit(e.home)
}

func (e *Estimator) fineStep(t tally) float64 {
	return min(max(Sharp*math.Sqrt(2*t.scatter()/(Trips*e.home)), MinStep), MaxFine)
}

func (e *Estimator) enough(step float64) bool {
	w := &e.window
	return w.weight >= Trips*e.limit && w.n >= 8 || w.n >= 4 && w.n*step*step >= 2*Sharp*Sharp*w.after(e.base, 1).scatter()
}

func (e *Estimator) watch() {
	w := e.window.tally
	if !e.starting && !e.enough(max(e.step, e.fineStep(w))) {
		return
	}
	e.rest -= e.window.weight / e.home
	e.window = window{}
	if e.base.n > 0 {
		if by, doubt := rise(e.base, w); math.Abs(by) > MinStep+3*doubt {
			e.direction, e.step = -math.Copysign(1, by), min(math.Abs(by), maxStep)
			e.base, e.rest = tally{}, 0
			return
		}
	}
	e.base = w.after(e.base, 0.5)
	if e.rest <= 0 {
		e.try()
	}
}

func (e *Estimator) try() {
	e.step = max(e.step, e.fineStep(e.base))
	limit := e.home * math.Exp(e.direction*e.step)
	if e.direction == up {
		limit = max(limit, e.home+1)
		if !math.IsInf(e.ceiling, 1) {
			nudge := e.home + max(1, math.Round(e.home*0.03))
			if half := (e.home + e.ceiling) / 2; half >= nudge {
				limit = min(limit, math.Floor(half))
			} else if e.wait > 0 {
				limit = e.home
			} else {
				limit = nudge
			}
		}
	} else {
		limit = min(limit, e.home-1)
	}
	e.setLimit(e.clamp(limit))
	if e.limit == e.home {
		e.turn()
	}
}

func (e *Estimator) turn() {
	e.direction, e.step, e.starting = -e.direction, 0, false
	e.rest = 0
	if e.direction == down {
		e.rest = Rest
	}
}

func (e *Estimator) judge() {
	w := e.window.tally
	step := math.Log(e.limit / e.home)
	by, doubt := rise(e.base, w)
	gain, doubt := 1-by/step, doubt/math.Abs(step)
	bar := GoOn
	if e.direction == down {
		bar = GoDown
	}
	onward := (gain-bar)*e.direction > 0
	if e.starting {
		onward = onward || gain > 1-Bold*doubt || w.n < 4
	}
	if !(e.starting && onward) && (math.Abs(gain-0.5) < Z*doubt || w.n < 4) && !e.enough(math.Abs(step)) {
		return
	}
	if e.limit >= e.ceiling {
		e.ceiling, e.patience = math.Inf(1), 0
		e.step = 0
	}
	if onward {
		if e.starting {
			w = w.after(e.base, 1)
		}
		e.noise.strikes = 0
		e.home, e.base, e.step = e.limit, w, min(2*e.step, maxStep)
		e.try()
		return
	}
	e.moveHome(min(e.home, e.limit) * math.Exp(min(max(gain*Lean, 0), 1)*math.Abs(step)))
	e.turn()
}

// PushedBack reports a timeout or a refusal.
func (e *Estimator) PushedBack(weight, used int64, fresh bool) (cut bool) {
	if !e.noise.pushedBack() {
		e.Failed(weight)
		return false
	}
	if !fresh {
		if e.limit > e.floor && e.floor > 0 {
			e.moveHome(max(min(e.limit, float64(used-weight)), e.floor))
		}
		return false
	}
	e.starting = false
	if e.limit > e.home {
		e.ceiling, e.floor = e.limit, 0
		e.patience = min(2*e.patience+e.home, 400*max(1, math.Round(e.home*0.03)))
		e.wait = e.patience
		e.moveHome(e.home)
		return true
	}
	if from, ok := e.noise.strike(e.home); ok {
		e.ceiling, e.direction, e.step, e.floor, e.starting = math.Inf(1), up, maxStep, 0, true
		e.moveHome(from)
		return true
	}
	load := min(e.limit, float64(used))
	e.ceiling, e.floor, e.wait = load, math.Floor(load/2), 0
	e.direction, e.step = up, 0
	e.moveHome(math.Floor(load * 0.9))
	return true
}

type noise struct {
	usual, excess      float64
	strikes            int
	from               float64
	failures, attempts float64
}

func (n *noise) succeeded() {
	n.attempts++
	n.excess = max(n.excess-2*n.usual, 0)
	if n.strikes == 0 && n.usual*n.attempts > 16 {
		n.usual = min(n.usual, 1.25*n.failures/n.attempts)
		n.failures, n.attempts = 0, 0
	}
}

func (n *noise) pushedBack() bool {
	n.attempts++
	n.failures++
	n.excess = min(n.excess+1, 6)
	return n.usual == 0 || n.excess > 5
}

func (n *noise) strike(home float64) (float64, bool) {
	if n.strikes == 0 {
		n.from, n.failures, n.attempts = home, 0, 0
	}
	n.strikes++
	if n.strikes < 5 {
		return 0, false
	}
	n.strikes = 0
	if n.failures > 0.15*n.attempts {
		return 0, false
	}
	n.usual, n.excess = n.failures/n.attempts, 0
	return n.from, true
}
