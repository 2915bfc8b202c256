package adaptive

import "math"

// successesPerFailure is what must pay for each failure that a test of a known
// ceiling may cause.
const successesPerFailure = 400

// A ceiling is the load at which the service last pushed back.
type ceiling struct {
	load     float64 // 0 if none is known
	patience float64 // successes between two tests of it
	wait     float64 // and until the next

	// While the attempts from before a cut come back:
	accepted float64 // the load, less those that failed
	floor    float64 // the least that they may bring the limit to
}

// nudge is how far a test of the ceiling goes above home.
func nudge(home float64) float64 { return max(math.Round(0.03*home), 1) }

// allows returns the highest limit that a probe may try.
func (c *ceiling) allows(home float64) float64 {
	test, halfway := home+nudge(home), math.Floor((home+c.load)/2)
	switch {
	case c.load == 0:
		return math.Inf(1)
	case halfway >= test:
		return halfway
	case c.wait > 0:
		return home
	}
	return test
}

// lift forgets the ceiling if a limit that worked has reached it.
func (c *ceiling) lift(limit float64) (lifted bool) {
	if c.load == 0 || limit < c.load {
		return false
	}
	*c = ceiling{}
	return true
}

// PushedBack reports an attempt that timed out or was refused, among so much
// load. It is stale if it began before the last call that returned true: one
// overload fails many attempts, and must not cut the limit for each.
func (e *Estimator) PushedBack(weight, load int64, stale bool) (cut bool) {
	c := &e.ceiling
	switch {
	case e.strays.excuse():
		e.Failed(weight)
		return false
	case stale:
		c.accepted -= float64(weight)
		if limit := max(c.accepted, c.floor); c.floor > 0 && limit < e.limit {
			e.moveHome(limit)
		}
		return false
	case e.limit > e.home:
		patience := min(2*c.patience+e.home, successesPerFailure*nudge(e.home))
		*c = ceiling{load: e.limit, patience: patience, wait: patience}
		e.search.opening = false
		e.moveHome(e.home)
	case e.strays.cutsAreFutile(e.home):
		*c, e.search = ceiling{}, newSearch()
		e.moveHome(e.strays.before)
	default:
		at := min(e.limit, float64(load))
		*c = ceiling{load: at, patience: c.patience, accepted: at - float64(weight), floor: math.Ceil(at / 2)}
		e.search = search{direction: up}
		e.moveHome(math.Floor(at * (1 - 0.1*max(e.strays.cuts, 1))))
	}
	return true
}
