package adaptive

import "math"

// The ceiling comes down to what the service accepts: the lane of an attempt
// that was pushed back is not filled again. When no lane is left, attempts go one
// at a time, further and further apart. The next answer settles the ceiling
// (resume.go), and after a rest it tests a little more.
type ceilingPhase uint8

const (
	steady  ceilingPhase = iota // the service accepts this much
	cutting                     // it has pushed back, and has answered no later attempt yet
	closed                      // it has pushed back every attempt that was running
	givenUp                     // for so long that spacing them is no use
)

const (
	// While the service is closed, the gap between attempts doubles between these.
	firstGap, longestGap = 50, 4000
	giveUpAfter          = 120_000
	// closingAfter is how many attempts a cut loses before it may end in a closure.
	closingAfter = 8
	// catchUp is how far evenly spread starts may make up for a late timer.
	catchUp = 2

	// A test raises the ceiling by a stride each round trip, and each is longer.
	// A limit on load is exact, so until it is confirmed, a stride that passes doubles.
	firstStride, strideGrowth, longestStride = 0.02, 1.3, 0.14
	// outgrown is how far the ceiling may rise above the load before it is dropped.
	outgrown = 4
	// trialBelow is the number of tasks under which a test also spreads its starts
	// evenly. A quota that allows no burst refuses even two that start together.
	trialBelow = 8
)

type ceiling struct {
	limit     float64 // may be a fraction, even below 1; infinite if there is none
	gap       float64 // between two starts, while closed
	nextStart float64
	// trip is the latency by which a paced limit gives the gap between two starts.
	trip float64

	// The last cut.
	cutAt, slowedAt     int64   // the last start before it began, and before the gap last grew
	before              float64 // the load that the service accepted until then
	lost                float64 // the weight that it pushed back
	firstLost, lastLost int32   // the earliest and the latest start among that, counted from cutAt
	closedAt            float64
	wait                float64 // the longest that the service named

	// How it was settled.
	settledAt           int64 // the last start before that
	resumedAt           float64
	resumedWith, lowest float64 // the limit then, and the one that the cut had come down to
	accepted            float64 // weight, since then
	meter               meter

	patience, rest float64 // weight to be answered before a test, and before its next step
	restUntil      float64
	stride         float64
	pressedAt      float64 // when it last held a task back

	futile    int8 // cuts in a row after which push-back came again, with no test to provoke it
	phase     ceilingPhase
	paced     bool // the service counts starts rather than load, so they are spread evenly
	trial     bool // they are so only for a test
	refused   bool // the last cut had a refusal
	retried   bool // its tasks had retries
	confirmed bool // the last cut led back to the limit before it
	wasClosed bool // the cut before it ended in a closure
}

func (c *ceiling) lift(now float64) { *c = ceiling{limit: never, nextStart: -never, resumedAt: now} }

func (c *ceiling) lanes() float64 {
	if c.paced && c.phase == steady {
		// The gaps set the mean load. These leave it room to vary.
		return math.Ceil(c.limit + math.Sqrt(c.limit))
	}
	return c.limit
}

func (c *ceiling) closing() bool {
	return c.phase == closed || c.phase == cutting && c.lost >= closingAfter
}

// giveUp ends the spacing if it is time to, so that a job against a dead service ends.
func (c *ceiling) giveUp(now float64) bool {
	if c.phase != closed || now-c.closedAt < giveUpAfter {
		return false
	}
	c.phase, c.limit, c.nextStart = givenUp, max(c.before, DefaultInitial), -never
	return true
}

func (c *ceiling) started(weight, least, now float64) {
	switch {
	case c.phase == closed:
		c.nextStart = max(c.nextStart, now-min(catchUp, c.gap/8)) + c.gap
	case c.paced && c.phase != givenUp:
		load := c.limit
		if c.phase == cutting {
			load = c.before
		}
		if least > 1 {
			load = max(load, least)
		}
		c.nextStart = max(c.nextStart, now-catchUp) + min(weight*c.trip/load, memory)
	}
}

func (c *ceiling) beginCut(t *traffic) {
	c.before = max(min(t.usualLoad, c.lanes()), 1)
	if c.paced {
		c.before = min(c.before, c.limit*t.latency/c.trip)
	}
	c.limit = min(c.lanes(), t.load)
	c.phase, c.cutAt, c.slowedAt, c.lost, c.wait, c.refused = cutting, t.starts, 0, 0, 0, false
	c.firstLost, c.lastLost = math.MaxInt32, math.MinInt32
}

// cut takes away the lane of an attempt that was pushed back.
func (c *ceiling) cut(t *traffic, a *Attempt, p *PushBack) {
	c.lost, c.wait, c.refused = c.lost+a.Weight, max(c.wait, p.Wait), c.refused || p.Refused
	place := int32(a.number - c.cutAt)
	c.firstLost, c.lastLost, c.retried = min(c.firstLost, place), max(c.lastLost, place), p.Retried || a.isRetry()
	if c.phase != cutting || t.overtaken(a) && c.halved(a) {
		return
	}
	if c.limit = math.Floor(c.limit - a.Weight); c.limit < 1 {
		c.phase, c.closedAt, c.gap = closed, a.EndedAt, min(t.latency/c.before, memory)
	}
}

// straggler takes away the lane of an attempt from before the last cut was settled.
func (c *ceiling) straggler(t *traffic, a *Attempt, curable bool) {
	if c.lost += a.Weight; c.paced || c.halved(a) {
		return
	}
	c.limit -= a.Weight
	c.resumedWith = c.limit
	if t.overtaken(a) && !curable {
		c.settledAt = t.starts // only attempts under the final limit can show that it was futile
	}
}

// halved reports whether a cut has gone as far as it should while others are answered.
func (c *ceiling) halved(a *Attempt) bool { return c.limit-a.Weight < max(c.before/2, 1) }

// goOn keeps to the former pace, although the service seems closed.
func (c *ceiling) goOn(t *traffic) { c.limit, c.gap = max(c.before, 1), max(t.latency, 1)/c.before }

// slowDown doubles the gap, once for each attempt that has waited it out.
func (c *ceiling) slowDown(t *traffic, a *Attempt) {
	if c.limit = 1; a.number > c.slowedAt {
		c.slowedAt, c.gap = t.starts, max(min(2*c.gap, longestGap), c.gap, firstGap)
		c.nextStart = max(c.nextStart, a.at+c.gap)
	}
}

// awaitTest counts an answer under a steady ceiling towards its next test.
func (c *ceiling) awaitTest(t *traffic, a *Attempt) {
	if a.at-c.pressedAt > 2*memory {
		c.lift(a.EndedAt) // it is out of date
	} else if t.wanted(a) {
		if c.pressedAt = a.EndedAt; a.EndedAt >= c.restUntil {
			if c.rest -= a.Weight; c.rest <= 0 {
				c.test(t, a)
			}
		}
	}
}

// test raises the ceiling by a stride.
func (c *ceiling) test(t *traffic, a *Attempt) {
	if c.refused && !c.paced && c.limit < trialBelow*a.Weight && t.latency > 0 {
		c.paced, c.trial, c.trip = true, true, t.latency
	}
	c.limit *= 1 + c.stride
	longer := strideGrowth
	if !c.paced && !c.confirmed {
		longer = 2
	}
	c.stride, c.rest = min(longer*c.stride, longestStride), max(c.limit, 2*a.Weight)
	if c.limit > outgrown*max(t.load, c.before) {
		c.limit, c.paced, c.nextStart = never, false, -never
	}
}
