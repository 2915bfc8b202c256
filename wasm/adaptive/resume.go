package adaptive

import "math"

// A service limits either its load or its rate. Under a limit on load, a cut
// stops just where it should. Under a quota it goes much too far, for the moment
// at which the quota is spent. But it was spent at the cut before too, so what was
// accepted in between is the quota's rate. The ceiling then paces starts at that.
const (
	// backOff is the most of its former load with which a quota is tried again.
	backOff = 0.9
	// underRate keeps the pace just below the rate. After a test, overRate allows
	// for the part of the quota that went unused while the test was below it.
	underRate, overRate = 0.98, 1.1
	// futileShare lowers the ceiling further if cuts have not stopped the push-back.
	futileShare = 0.85
	// The count of such cuts starts over at mostFutile, to fit a byte.
	mostFutile = 120

	// sameCeiling is the ratio within which a cut confirms the one before it.
	sameCeiling = 1.25
	// So many answers pay for each attempt that a test of a confirmed ceiling loses.
	// A rate is known less exactly than a load, and is tested more often.
	answersPerLoss, answersPerPacedLoss = 250, 30
	// A test comes after so many times the wait that the service named: at first,
	// and once the ceiling is confirmed.
	firstWaits, confirmedWaits = 2, 6
	// waitResolution is how finely a Retry-After is given.
	waitResolution = 1000
)

// A meter measures the weight accepted a millisecond, over the last few cuts.
type meter struct{ accepted, time float64 }

// resume settles the ceiling once the service has answered again.
func (c *ceiling) resume(t *traffic, a *Attempt) {
	now, wasClosed := a.EndedAt, c.phase != cutting
	outage := wasClosed && !c.wasClosed && (now-c.closedAt > longestGap+t.latency)
	earlier := c.resumedWith
	if c.refused {
		c.settleRefusals(t, a, wasClosed, outage)
	} else if c.paced = false; wasClosed { // no quota causes timeouts or lost connections
		c.limit = c.before
	}
	if c.futile > 1 {
		c.limit *= futileShare
	}

	c.stride, c.nextStart = firstStride, -never
	if c.paced {
		c.trip, c.nextStart = t.latency, a.at+min(a.Weight*t.latency/c.limit, memory)
	} else {
		c.limit = max(math.Floor(c.limit), 1)
		c.stride = max(firstStride, a.Weight/c.limit/4) // only a whole task more is a test
	}
	c.confirmed = c.limit < sameCeiling*earlier && earlier < sameCeiling*c.limit
	c.planTest(a)
	c.phase, c.trial, c.wasClosed, c.settledAt = steady, false, wasClosed, t.starts
	c.resumedAt, c.pressedAt, c.resumedWith, c.accepted = now, now, c.limit, 0
}

func (c *ceiling) settleRefusals(t *traffic, a *Attempt, wasClosed, outage bool) {
	lowest, rate := c.limit, never
	if wasClosed {
		lowest = 0
	}
	if !outage {
		rate = c.measure(a.EndedAt) * t.latency
	}
	if outage || c.resumedWith == 0 {
		c.meter = meter{} // the first span included the quota's burst
	}
	if c.paced && 2*c.resumedWith < rate && rate < c.before {
		// A long climb left much of the quota unused. It lies between the mean and the last pace.
		rate = math.Sqrt(rate * c.before)
	}
	load := min(backOff*c.before, underRate*rate)

	switch {
	case c.confirmed && !c.paced && c.wait == 0 && !wasClosed:
		// It is known to limit its load, and now limits it to less.
	case lowest < backOff*load:
		c.paced = true
	case c.paced:
		// It is a limit on load after all if cuts stop at one place, above the mean load.
		same := math.Abs(lowest-c.lowest) <= max(0.05*lowest, a.Weight/2)
		c.paced = !same || !c.trial && lowest <= c.before+a.Weight/2
	}
	c.lowest, c.limit = lowest, lowest
	if c.paced = c.paced && load > 0 && t.latency > 0; c.paced {
		c.limit = load
	}
}

// measure returns the quota's rate.
func (c *ceiling) measure(now float64) float64 {
	m, span := &c.meter, now-c.resumedAt
	// A wait is rounded up, so on average the quota lay unused for half a second of it.
	span -= min(c.wait, waitResolution, span) / 2
	m.accepted, m.time = m.accepted/2+c.accepted, m.time/2+span
	if c.futile == 0 && c.paced {
		return overRate * m.accepted / max(m.time, 1)
	}
	return m.accepted / max(m.time, 1)
}

// planTest sets the rest before the next test. It grows while cuts confirm the ceiling.
func (c *ceiling) planTest(a *Attempt) {
	waits := float64(firstWaits)
	if c.confirmed {
		most := answersPerLoss * min(c.lost, max(a.Weight, c.limit/8))
		if c.paced {
			most = answersPerPacedLoss * c.lost
		}
		c.patience, waits = min(2*c.patience+c.limit+8*c.lost, most), confirmedWaits
	} else {
		c.patience /= 2
	}
	c.rest, c.restUntil = c.patience+c.limit, a.EndedAt+min(waits*c.wait, memory)
}

// countFutile notes whether push-back has come again although no test provoked it.
func (c *ceiling) countFutile(t *traffic, a *Attempt) {
	tested := a.load > c.resumedWith+a.Weight/2
	if c.paced {
		tested = c.trial || backOff*c.limit > c.resumedWith
	}
	if c.futile = c.futile%mostFutile + 1; tested || c.limit == never {
		c.futile = 0
	}
}
