package adaptive

// The opening multiplies the limit for as long as successes are prompt: as quick
// as they were at the lowest load. Whatever the spread of a service's latencies,
// half of them are prompt while it has room, and next to none behind a backlog.
const (
	// The first wave has no lower load to be compared with. Each of its successes adds
	// firstStep lanes, up to firstGrowth times its size. Tasks that share a few cores
	// look like a wide service until the second wave has ended, so that is modest.
	firstStep, firstGrowth = 6, 2.5
	// Two of its latencies within this ratio ended in a clump.
	clumpWithin = 1.01

	// growth is the most that a success vouches for, over the load that it met.
	// From longTrip on, a round trip is dear, and longGrowth holds.
	growth, longGrowth, longTrip = 3.0, 5, 1000
	// One success adds at most stepWorth times its growth, as it may be prompt by chance.
	stepWorth = 4
	// scatterDamping lowers the growth for scattered latencies.
	scatterDamping = 2
	// promptWithin is how much slower than the base a prompt success may be.
	promptWithin = 1.12
	// promptWorth is how many late successes a prompt one makes up for.
	promptWorth = 3
	// Late successes must come to lateShare of the load to end the opening.
	lateShare = 1.0 / 3

	// shortestTrip slows the opening for attempts that are quicker than it. They
	// may be cache hits, with the real calls still to come back.
	shortestTrip = 8
	// safeShare is how much of its timeout the opening may bring an attempt to use.
	safeShare = 0.6
	// loopShare is how much of a round trip its starts may take of the event loop.
	// More would only wait for the loop, and hold their memory meanwhile.
	loopShare = 0.5

	// A wide wave starts and ends in clumps, which wait for the event loop and for new
	// connections. So part of a round trip ends the opening only with a rise of clumpRise.
	clumpRise = 2
)

// The first wave is the attempts that start before any has ended.
type firstWave struct {
	size, ended float64 // weights
	median      float64 // 0 once a better base is known
	// The slower half runs beside the second wave, which may hold it up. So it counts
	// for no longer than the spread of the quicker half makes likely.
	longest float32
	// Successes that come in a clump have waited for the event loop, so their latencies
	// are too long. The last one before that then stands in for the median.
	beforeClump float32
}

// includes reports whether a success helps to make the first base. Later attempts
// stand in for those of the wave that failed.
func (f *firstWave) includes(a *Attempt) bool {
	return float64(a.number-1)*a.Weight < f.size || f.ended < f.size/2 && a.latency() > f.median
}

// measureWave makes the first base.
func (s *search) measureWave(t *traffic, a *Attempt, count float64) {
	f, latency := &s.first, a.latency()
	if base := s.base.latency(); base < shortestTrip && base < hitShare*latency {
		s.base, *f, s.clumped = tally{}, firstWave{size: f.size}, false // those were cache hits
	}
	if f.ended < f.size/2 {
		s.base.add(latency, count)
		spread := latency / s.base.latency()
		if latency < clumpWithin*f.median {
			s.clumped = f.beforeClump > 0
		} else if !s.clumped {
			f.beforeClump = float32(f.median)
		}
		f.median, f.longest = latency, float32(latency*spread*spread)
	} else {
		s.base.add(min(latency, float64(f.longest)), count)
	}
	if ended := f.ended + a.Weight; t.wanted(a) {
		s.grow(a, min(f.size+firstStep*ended, firstGrowth*f.size), ended)
	}
	f.ended += count * a.Weight
}

// open raises the limit for a prompt success. It vouches for less the later it is,
// and the more that chance may have made it prompt.
func (s *search) open(t *traffic, a *Attempt, count float64) {
	weight, base := count*a.Weight, s.first.median
	if base == 0 {
		base = s.base.latency()
	} else if s.clumped && base < longTrip {
		base = float64(s.first.beforeClump)
	}
	lateness := greater(a.latency()/base-1, 0) / (promptWithin - 1)
	if lateness > 1 {
		s.late += weight
		return
	}
	if s.late = greater(s.late-promptWorth*weight, 0); s.late > 0 || !t.wanted(a) {
		return
	}
	times, step := growth, float64(stepWorth)
	if base >= longTrip {
		times = longGrowth
	} else if s.first.median > 0 {
		// A short first wave may have been slow from warming up, or from a busy event loop.
		if step /= 2; a.load < 2*s.first.size {
			return
		}
	}
	times = 1 + (times-1)*(1-lateness)/(1+scatterDamping*s.base.scatter())
	s.grow(a, lesser(greater(times*a.load, a.load+a.Weight), s.limit+step*times*weight), a.load)
}

// grow raises the limit, as far as the event loop allows, and the timeout of an attempt that met some load.
func (s *search) grow(a *Attempt, limit, load float64) {
	limit = lesser(limit, load*safeShare*a.Timeout/a.latency())
	limit = lesser(limit, loopShare*a.Weight*a.latency()/a.StartTime)
	s.setLimit(s.limit + greater(limit-s.limit, 0)*lesser(a.latency()/shortestTrip, 1))
}

// reopen begins another opening, and keeps the base.
func (s *search) reopen(limit float64) {
	s.setLimit(limit)
	s.phase, s.window, s.seen.load, s.late = opening, window{}, 0, 0
}

// skew is how much too low, as a share, the opening's latencies may be. While the
// load multiplies, most attempts that have ended are the quick ones of a later wave.
func (s *search) skew() float64 { return 2 * s.scatter() }

// flooded reports whether the opening has gone past the capacity.
func (s *search) flooded() bool {
	w, plain := &s.window, s.margin()*s.plain()
	if s.limit > firstGrowth*s.first.size && !w.whole() {
		plain = max(plain, clumpRise)
	}
	return s.late >= max(fewestSamples*w.task(), lateShare*w.load()) && s.rise() > plain
}

func (s *search) judgeOpening(t *traffic) {
	earlier, rise := s.seen, s.rise()
	s.seen = s.window.reading()
	// A timeout, the ceiling or the top of the range may keep the load from growing.
	level := s.seen.load < sameLatency*earlier.load
	stuck := level && s.limit < 2*s.seen.load
	switch {
	case !stuck && !s.flooded():
		if rise*(1+s.skew()) < steepFall {
			s.rebase() // the first calls were slow for a reason of their own
		} else if level || rise < min(1+s.noise(), sameLatency) {
			s.base.join(s.window.tally)
			s.first.median, s.harmless = 0, s.seen.load
		}
	case s.base.latency() >= longTrip && s.seen.load/rise > 2*s.first.size:
		s.beginDrain(t, afterOpening, rise) // idle workers would be dear
	default:
		s.beginDrain(t, afterOpening, rise*hiddenRise)
	}
}
