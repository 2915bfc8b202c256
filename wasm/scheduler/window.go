package scheduler

import "math"

// A window keeps exact sliding rates for any number of owners.
//
// All owners have the same rates, so their starts expire in the order made. One
// log and a cursor for each rate therefore serve them all, where a ring and a
// timer for each of a million keys would be traced by the collector.
type window struct {
	meters     []meter
	countsCost bool
	longest    float64
	horizon    int64 // earlier rates had forgotten the entries before this one

	log     startLog
	stamped int64 // entries from here on wait for their time
	counted int64 // after a change of rates, the meters have seen up to here...
	recount int64 // ...and must see up to here
}

// A meter is one rate, and what each owner has used of it.
type meter struct {
	Rate
	oldest int64 // the first entry still inside the interval
	usage  chunks[usage]
}

type usage struct {
	cost   float64
	starts int64
}

func (m *meter) add(owner int32, starts int64, cost float64) {
	u := m.usage.reach(owner)
	u.starts += starts
	u.cost += cost
	if u.starts == 0 {
		u.cost = 0 // or rounding errors would pile up
	}
}

// known turns a missing cost into 0.
func known(cost float64) float64 {
	if math.IsNaN(cost) {
		return 0
	}
	return cost
}

func (w *window) active() bool { return len(w.meters) != 0 || w.log.begin != w.log.end }

func (w *window) setRates(rates []Rate, now float64) {
	w.horizon = max(w.horizon, w.log.begin)
	for end := w.stamped; w.horizon < end; {
		if middle := (w.horizon + end) / 2; now-w.log.at(middle).time < w.longest {
			end = middle
		} else {
			w.horizon = middle + 1
		}
	}
	w.meters, w.countsCost, w.longest = make([]meter, len(rates)), false, 0
	for i, rate := range rates {
		w.meters[i] = meter{Rate: rate, oldest: w.log.begin}
		w.countsCost = w.countsCost || rate.CountsCost
		w.longest = max(w.longest, rate.Interval)
	}
	w.counted, w.recount = w.log.begin, w.log.end
}

// holds reports whether an empty window has room for cost, which may be NaN.
func (w *window) holds(cost float64) bool {
	for i := range w.meters {
		if m := &w.meters[i]; m.CountsCost && !(cost <= m.Limit) {
			return false
		}
	}
	return true
}

// full reports whether a rate lacks room for a start, and when to ask again.
func (w *window) full(owner int32, cost float64) (retryAt float64, full bool) {
	retryAt = -never
	for i := range w.meters {
		m := &w.meters[i]
		u := m.usage.reach(owner)
		if m.CountsCost && u.cost+cost > m.Limit || !m.CountsCost && float64(u.starts+1) > m.Limit {
			retryAt, full = max(retryAt, w.expiry(m)), true
		}
	}
	return retryAt, full
}

func (w *window) reserve(owner int32, cost float64, sign int32) {
	for i := range w.meters {
		w.meters[i].add(owner, int64(sign), float64(sign)*known(cost))
	}
}

// remember logs a start, and reports whether that took a new entry.
func (w *window) remember(owner int32, cost float64) bool {
	if len(w.meters) == 0 {
		return false
	}
	if w.stamped < w.log.end {
		if last := w.log.at(w.log.end - 1); last.owner == owner {
			last.starts++
			last.cost += known(cost)
			return false
		}
	}
	w.log.append(entry{owner: owner, starts: 1, cost: known(cost)})
	return true
}

// advance moves the window to now, as far as budget allows. It calls changed,
// if there is one, for each owner that gained room or had an entry forgotten.
func (w *window) advance(now float64, budget *int, changed func(owner, forgotten int32)) {
	if changed == nil {
		w.fold(now)
	}
	for ; w.stamped < w.log.end; w.stamped++ {
		w.log.at(w.stamped).time = now
	}
	for ; w.counted < w.recount && *budget > 0; w.counted++ {
		e := w.log.at(w.counted)
		for i := range w.meters {
			w.meters[i].add(e.owner, int64(e.starts), e.cost)
		}
		*budget--
	}

	needed := w.log.end
	for i := range w.meters {
		m := &w.meters[i]
		for ; m.oldest < w.log.end && *budget > 0; m.oldest++ {
			e := w.log.at(m.oldest)
			if now-e.time < m.Interval && m.oldest >= w.horizon {
				break
			}
			m.add(e.owner, -int64(e.starts), -e.cost)
			if changed != nil {
				changed(e.owner, 0)
			}
			*budget--
		}
		needed = min(needed, m.oldest)
	}
	for ; w.log.begin < needed && *budget > 0; *budget-- {
		if owner := w.log.shift().owner; changed != nil {
			changed(owner, 1)
		}
	}
}

// fold merges the newest entry of a one-owner log into the one before it, if
// both fall in one millisecond. That bounds the log of a rate that never binds,
// and delays an expiry by less than a timer can tell.
func (w *window) fold(now float64) {
	if w.stamped != w.log.end-1 || w.stamped <= max(w.recount, w.log.begin) {
		return
	}
	last, previous := w.log.at(w.stamped), w.log.at(w.stamped-1)
	if math.Floor(previous.time) != math.Floor(now) || previous.starts > math.MaxInt32/2 {
		return
	}
	for i := range w.meters {
		if w.meters[i].oldest >= w.stamped {
			return
		}
	}
	previous.time, previous.starts, previous.cost = now, previous.starts+last.starts, previous.cost+last.cost
	w.log.end--
}

// expiry is when the oldest start inside a meter's interval leaves it.
func (w *window) expiry(m *meter) float64 {
	if m.oldest >= w.stamped {
		return never
	}
	return after(w.log.at(m.oldest).time, m.Interval)
}

func (w *window) nextExpiry() float64 {
	next := never
	for i := range w.meters {
		next = min(next, w.expiry(&w.meters[i]))
	}
	return next
}

// emptyAt is when the last start is forgotten, or never if there is none.
func (w *window) emptyAt() float64 {
	if w.log.begin == w.log.end {
		return never
	}
	return after(w.log.at(w.log.end-1).time, w.longest)
}

// after returns a time at which all of interval has passed since start. Their
// sum can round to just before it, and a wake-up then would find nothing to do.
func after(start, interval float64) float64 {
	end := start + interval
	if end-start < interval {
		return math.Nextafter(end, never)
	}
	return end
}
