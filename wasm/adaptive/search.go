package adaptive

import "math"

// A step is the logarithm of the ratio of two limits.
const (
	up, down = 1.0, -1.0

	minStep     = 0.1
	maxFineStep = 0.4 // the most that noise widens a step to
	maxStep     = math.Ln2
)

// A gain is the share of a step that shows in throughput: 1 while the service
// has room, and 0 once it is full.
const (
	climbAbove   = 0.6
	descendBelow = 0.15
	// lean errs towards the higher limit, which costs latency but no throughput.
	lean = 1.6
)

const (
	// A window is long enough when a step is this many standard errors,
	sharpness = 3
	// or it has taken this many round trips.
	maxTrips = 5

	fewSamples  = 8
	manySamples = 32
	// leastScatter is assumed while there are too few samples to show it.
	leastScatter = 0.15
	// wildScatter is what only a long tail of latencies gives.
	wildScatter = 0.6

	// A probe down costs throughput, so it is the rarer, and follows a longer rest.
	upsPerDown             = 2
	restForUp, restForDown = 2, 4 // round trips

	// safeStrain is the share of its timeout that a probe may bring an attempt to.
	safeStrain = 0.6
)

// search is the plan for the next probe.
type search struct {
	direction float64
	step      float64 // 0 for the finest that noise allows
	rest      float64 // round trips to spend at home first
	ups       int     // probes up before the next one down
	opening   bool    // the limit doubles until something speaks against it
}

func newSearch() search { return search{direction: up, step: maxStep, opening: true} }

// turn plans the probe after one that led nowhere.
func (s *search) turn(home float64) {
	ups := s.ups - 1
	// An opening that ended low had few samples to go on, and gets a second look.
	if s.direction == down || s.opening && home < manySamples {
		ups = upsPerDown
	}
	if ups > 0 {
		*s = search{direction: up, rest: restForUp, ups: ups}
	} else {
		*s = search{direction: down, rest: restForDown}
	}
}

// review acts on a window that spans a round trip, or leaves it to grow.
func (e *Estimator) review() {
	switch {
	case !e.window.limited():
		e.stand()
	case e.limit == e.home:
		e.watch()
	default:
		e.judge()
	}
}

// stand ends a window in which something else held tasks back. A probe up that
// got the limit out of their way is kept, if it did the service no harm.
func (e *Estimator) stand() {
	if e.limit > e.home {
		if gain, _ := e.gain(); gain > climbAbove {
			e.home = e.limit
		}
	}
	e.moveHome(e.home)
}

// watch follows the latency at home until the next probe is due.
func (e *Estimator) watch() {
	s, seen := &e.search, e.window.tally
	if !s.opening && !e.resolves(max(s.step, e.fineStep(seen))) {
		return
	}
	s.rest -= e.window.weight / e.home
	e.window = window{}
	e.noteScatter(seen)
	if by := e.past.change(seen, e.home); by != 0 {
		// Only a probe can tell whether the service's capacity has changed too.
		*s = search{direction: -math.Copysign(1, by), step: min(math.Abs(by), maxStep)}
		e.base, e.past = tally{}, reading{}
		return
	}
	e.base = seen.after(e.base, 0.5)
	e.past = reading{e.base, e.home}
	if s.rest <= 0 {
		e.probe()
	}
}

func (e *Estimator) probe() {
	s := &e.search
	s.step = max(s.step, e.fineStep(e.base))
	ratio := math.Exp(s.step)
	if s.direction == up {
		ratio = min(ratio, max(safeStrain/e.strain, 1.25))
		e.setLimit(e.clamp(min(max(e.home*ratio, e.home+1), e.ceiling.allows(e.home))))
	} else {
		e.setLimit(e.clamp(min(e.home/ratio, e.home-1)))
	}
	if e.limit == e.home {
		s.turn(e.home)
	}
}

// judge ends a probe once its result is clear, or will get no clearer.
func (e *Estimator) judge() {
	s, seen := &e.search, e.window.tally
	step := math.Abs(math.Log(e.limit / e.home))
	gain, doubt := e.gain()
	onward := s.direction == up && gain > climbAbove || s.direction == down && gain < descendBelow
	decided := seen.n >= fewSamples && math.Abs(gain-0.5) >= 2*doubt || e.resolves(step)
	if s.opening {
		// Stopping early by mistake costs far more than one doubling too many.
		doubt = max(doubt, math.Sqrt(leastScatter/e.base.n)/step)
		onward = onward || gain > 1-2.5*doubt || seen.n < fewSamples/2
		decided = onward || decided && seen.n >= manySamples
	}
	if !decided {
		return
	}
	e.noteScatter(seen)
	if s.opening && !onward && e.base.n < manySamples && seen.scatter() > wildScatter {
		// The few samples at home may all have missed a long tail. These are a sounder base.
		onward, e.base = true, tally{}
	}
	if e.ceiling.lift(e.limit) {
		s.step = 0
		// After an outage, fine steps from so low a limit would take too long.
		if e.limit < fewSamples {
			*s = newSearch()
		}
	}
	if !onward {
		// A partial gain says where between the two limits the service fills up.
		e.moveHome(min(e.home, e.limit) * math.Exp(step*min(max(lean*gain, 0), 1)))
		s.turn(e.home)
		return
	}
	if s.opening {
		seen = seen.after(e.base, 1)
	}
	e.strays.regained(e.limit)
	e.home, e.base, e.past = e.limit, seen, reading{seen, e.limit}
	s.step, s.ups = min(2*s.step, maxStep), 0
	e.probe()
}

// gain returns the gain between home and the probe, and its standard error.
func (e *Estimator) gain() (gain, doubt float64) {
	step := math.Log(e.limit / e.home)
	by, doubt := rise(e.base, e.window.tally)
	return 1 - by/step, doubt / math.Abs(step)
}

// resolves reports whether the window is long enough to judge a step by.
func (e *Estimator) resolves(step float64) bool {
	w := &e.window
	scatter := max(w.after(e.base, 1).scatter(), e.scatter)
	return w.n >= fewSamples && w.n*step*step >= 2*sharpness*sharpness*scatter ||
		w.n >= manySamples && w.weight >= maxTrips*e.limit
}

// fineStep is the smallest step that the longest window resolves.
func (e *Estimator) fineStep(seen tally) float64 {
	samples := max(maxTrips*e.home, manySamples)
	step := sharpness * math.Sqrt(2*max(seen.scatter(), e.scatter)/samples)
	return min(max(step, minStep), maxFineStep)
}

func (e *Estimator) noteScatter(seen tally) { e.scatter = 0.95 * max(e.scatter, seen.scatter()) }
