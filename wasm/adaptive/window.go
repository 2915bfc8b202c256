package adaptive

const (
	// heldShare is how much of a window the limit must hold tasks back for, if
	// the window is to say anything about the limit.
	heldShare = 0.75
	// minTicks is how often the clock must move in a window of tasks that are
	// too quick for it.
	minTicks = 8
)

// A window measures the attempts that end under one limit.
//
// It takes them as they end. Following those that started under the limit would
// mean waiting for the slowest of them.
type window struct {
	tally
	unsettled  float64 // weight that must end before the last limit stops showing
	weight     float64
	held, free float64 // time for which the limit did, and did not, hold tasks back
	ticks      int
	instant    bool // an attempt took no measurable time
}

func (w *window) pass(time float64, holding bool) {
	if w.unsettled > 0 {
		return
	}
	w.ticks++
	if holding {
		w.held += time
	} else {
		w.free += time
	}
}

// settle counts an attempt towards settling, and reports whether it was needed.
func (w *window) settle(weight float64) bool {
	if w.unsettled <= 0 {
		return false
	}
	w.unsettled -= weight
	return true
}

func (w *window) record(latency, weight float64) {
	w.add(latency)
	w.weight += weight
	w.instant = w.instant || latency == 0
}

// spans reports whether the window has seen a round trip at limit.
func (w *window) spans(limit float64) bool {
	return w.weight >= limit && w.roots > 0 && w.ticks > 0 && (!w.instant || w.ticks >= minTicks)
}

func (w *window) limited() bool { return w.held >= heldShare*(w.held+w.free) }
