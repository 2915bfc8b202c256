package adaptive

// The opening multiplies the limit for as long as successes are prompt: as quick
// as they were at the lowest load. Whatever the spread of a service's latencies,
// half of them are prompt while it has room, and next to none behind a backlog.
const (
	// firstLeap is the second wave over the first. Tasks that share a few cores
	// evenly look like a wide service until the second has ended, so it is modest.
	firstLeap = 2.5
	// It comes once leapAfter of the wave has ended, with a success that is within
	// waveSpread of the quicker half. Those that waited for a thread take twice as long.
	leapAfter, waveSpread = 0.6, 1.7

	// growth is the most that a success vouches for, over the load that it met.
	// From longTrip on, a round trip is dear, and longGrowth holds.
	growth, longGrowth, longTrip = 3.5, 5.5, 1000
	// A first wave that ended far apart may have met a backlog. Up to waryBelow times
	// its size, waryGrowth then holds.
	waryGrowth, waryBelow = 1.6, 2
	// One success adds at most stepWorth times its growth, as it may be prompt by chance.
	stepWorth = 4
	// The first wave's successors began before its leap. They vouch for refill times its size.
	refill = 1.5
	// scatterDamping lowers the growth for scattered latencies.
	scatterDamping = 3
	// promptWithin is how much slower than the base a prompt success may be.
	promptWithin = 1.15
	// promptWorth is how many late successes a prompt one makes up for.
	promptWorth = 3
	// Late successes must come to lateShare of the load to end the opening.
	lateShare = 1.0 / 3
	// The first drain goes firstDrain times deeper than others. Clients that were
	// there before have yielded to the flood, so it finds their base.
	// After long trips it is shallower instead, as idle workers would be dear.
	firstDrain, longDrain = 1.5, 0.8

	// shortestTrip slows the opening for attempts that are quicker than it. They
	// may be cache hits, with the real calls still to come back.
	shortestTrip = 8
	// safeShare is how much of its timeout the opening may bring an attempt to use.
	safeShare = 0.6
)

// The first wave is the attempts that start before any has ended.
type firstWave struct {
	size, ended float64 // weights
	quicker     float64 // the typical latency of its quicker half
	median      float64 // 0 once a better base is known
}

// includes reports whether a success helps to make the first base. Later attempts
// stand in for those of the wave that failed.
func (f *firstWave) includes(a *Attempt) bool {
	return float64(a.number-1)*a.Weight < f.size || f.ended < f.size/2 && a.latency() > f.median
}

// awaited reports whether the base is still too low, as the quickest end first.
func (f *firstWave) awaited(since *window) bool {
	return f.median > 0 && f.ended < f.size-0.5 && since.weight < 4*f.size
}

// measureWave makes the first base, and leaps if the wave ends close together.
func (s *search) measureWave(t *traffic, a *Attempt, count float64) {
	f, latency := &s.first, a.latency()
	if base := s.base.latency(); base < shortestTrip && base < hitShare*latency {
		s.base, f.ended = tally{}, 0 // those were cache hits
	}
	if f.ended < f.size/2 {
		s.base.add(latency, count)
		f.quicker, f.median = s.base.latency(), latency
	} else {
		s.base.add(min(latency, hungTrips*max(f.median, s.base.latency())), count) // one outlier must not make the base
	}
	if f.ended >= leapAfter*f.size && latency < waveSpread*f.quicker && t.wanted(a) {
		s.leapt = true
		s.grow(a, firstLeap*f.size, f.ended+a.Weight)
	}
	f.ended += count * a.Weight
}

// open raises the limit for a prompt success. It vouches for less the later it is,
// and the more that chance may have made it prompt.
func (s *search) open(t *traffic, a *Attempt, count float64) {
	weight, base := count*a.Weight, s.base.latency()
	lateness := greater(a.latency()/greater(s.first.median, base)-1, 0) / (promptWithin - 1)
	if lateness > 1 {
		s.late += weight
		return
	}
	if s.late = greater(s.late-promptWorth*weight, 0); s.late > 0 || !t.wanted(a) {
		return
	}
	times, load := growth, greater(a.load, refill*s.first.size)
	if base >= longTrip {
		times = longGrowth
	} else if !s.leapt && a.load < waryBelow*s.first.size {
		times, load = waryGrowth, a.load
	}
	times = 1 + (times-1)*(1-lateness)/(1+scatterDamping*s.base.scatter())
	s.grow(a, lesser(greater(times*load, a.load+a.Weight), s.limit+stepWorth*times*weight), a.load)
}

// grow raises the limit, as far as the timeout of an attempt that met some load allows.
func (s *search) grow(a *Attempt, limit, load float64) {
	limit = lesser(limit, load*safeShare*a.Timeout/a.latency())
	s.setLimit(s.limit + greater(limit-s.limit, 0)*lesser(a.latency()/shortestTrip, 1))
}

// reopen begins another opening, and keeps the base.
func (s *search) reopen(limit float64) {
	s.setLimit(limit)
	s.phase, s.window, s.seen.load, s.calm, s.late = opening, window{}, 0, 0, 0
}

// flooded reports whether the opening has gone past the capacity.
func (s *search) flooded() bool {
	w := &s.window
	return s.late >= max(fewestSamples*w.task(), lateShare*w.load()) && s.plainlyRisen()
}

func (s *search) judgeOpening(t *traffic) {
	earlier, rise := s.seen, s.rise()
	s.seen = s.window.reading()
	// A timeout, the ceiling or the top of the range may keep the load from growing.
	level := s.seen.load < sameLatency*earlier.load
	stuck := level && s.limit < 2*s.seen.load
	switch {
	case !stuck && !s.flooded():
		if rise < steepFall {
			s.rebase() // the first calls were slow for a reason of their own
		} else if level || rise < min(1+s.noise(), sameLatency) {
			s.base.join(s.window.tally)
			s.first.median = 0
		}
	case rise < sameLatency && s.trusted():
		s.phase = cruising
	case s.base.latency() >= longTrip && s.seen.load/rise > 2*s.first.size:
		s.beginDrain(t, afterOpening, rise*longDrain)
	case s.measured:
		s.beginDrain(t, afterOpening, rise)
	default:
		s.beginDrain(t, afterOpening, rise*firstDrain)
	}
}
