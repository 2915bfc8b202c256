package adaptive

import "math"

// The search keeps a short backlog at the service: enough that no worker is idle.
//
// While a service is full, its latency rises in step with the load. So its
// capacity is the load over the rise, which is the latency over the base. The
// base is measured by draining the backlog, and measured again now and then.
type searchPhase uint8

const (
	opening  searchPhase = iota // the limit multiplies each round trip, until latency rises (opening.go)
	cruising                    // it follows the capacity, with some headroom
	draining                    // it is below the capacity, to measure the base (drain.go)
)

const (
	// hitShare is the share of the mean latency under which a success is taken for
	// a cache hit. It says nothing about the service, and counts for less.
	hitShare = 0.125

	// headroom is the load that cruising aims at, over the capacity.
	headroom = 1.2
	// ownBacklog is how many tasks are added to that. As it is the same for every
	// client of a service, they tend to equal shares. In a crowd, it must outweigh
	// the errors in their bases.
	ownBacklog, crowdBacklog = 0.9, 4
	// scatterMargin adds headroom for scattered latencies, which overstate a backlog.
	scatterMargin = 0.09
	// cruisingGrowth is the most that the limit rises in a round trip. Faster, and
	// the client whose base happens to be highest would crowd the others out.
	cruisingGrowth = 0.1
	// calmWindows in a row with no backlog begin another opening.
	calmWindows = 6

	// Within sameLatency, two latencies count as equal. Past floodRise, once chance
	// cannot explain it, a window need not be precise to be acted on.
	sameLatency, floodRise = 1.1, 1.25
	// A fall of the capacity, or of the latency, to this share calls for a drain.
	// So that a hiccup does not, the first such window cuts only to hiccupShare.
	steepFall, hiccupShare = 0.8, 0.85
)

type search struct {
	limit, least, most float64

	base   tally // latencies with no backlog, as far as is known
	window window
	seen   reading // the last window
	from   reading // the one before the last step of a drain
	first  firstWave

	late       float64 // the weight of the opening's late successes, less what prompt ones made up for
	highest    float64 // the highest load since the last drain
	due, epoch float64 // the time of the next regular drain, and the wall clock at time 0

	phase    searchPhase
	reason   drainReason
	calm     int8 // windows in a row with no backlog, above the load before the last drain
	company  int8 // for how many more regular drains a crowd is suspected
	startled bool // the last window showed a steep fall of the capacity
	sudden   bool // it came from one window to the next
	leapt    bool // the first wave ended close together
	measured bool // a drain has measured the base
}

func (s *search) setLimit(limit float64) { s.limit = lesser(greater(limit, s.least), s.most) }

// rebase takes the window for the base.
func (s *search) rebase() { s.base, s.first.median = s.window.tally, 0 }

// trusted reports whether the base is known to hold no backlog. At a narrow
// service, even the first wave met one.
func (s *search) trusted() bool { return s.measured || s.window.load() > 1.5*s.first.size }

func (s *search) margin() float64 { return 1 + scatterMargin*lesser(s.base.scatter(), 2) }

// scatter is the higher of two, as a backlog evens latencies out.
func (s *search) scatter() float64 { return greater(s.base.scatter(), s.window.scatter()) }

// rise is the window's latency over the base, and noise is its standard error.
func (s *search) rise() float64  { return s.window.latency() / s.base.latency() }
func (s *search) noise() float64 { return math.Sqrt(s.scatter() * (1/s.window.n + 1/s.base.n)) }

func (s *search) plainlyRisen() bool { return s.rise() > floodRise*s.margin()*(1+2*s.noise()) }

// full returns the load to keep at a service of some capacity.
func (s *search) full(capacity float64) float64 {
	own := ownBacklog
	if s.crowded() {
		own = crowdBacklog
	}
	return capacity*headroom*s.margin() + own*s.window.task()
}

func (s *search) succeeded(t *traffic, a *Attempt) {
	if a.latency() == 0 {
		return
	}
	count, load := lesser(a.latency()/(hitShare*t.latency), 1), a.load
	switch {
	case s.phase != opening:
		// Attempts that start in a batch each saw only a part of the load that followed.
		load = greater(load, lesser(lesser(t.load, s.limit), 2*load))
	case s.first.includes(a):
		s.measureWave(t, a, count)
		return
	default:
		s.open(t, a, count)
	}

	w := &s.window
	if w.skip > 0 {
		w.skip -= count * a.Weight
		return
	}
	w.record(a, load, count*count, t.wanted(a))
	if a.EndedAt >= s.due && s.drainOnTime(t) || w.n >= fewestSamples && s.review(t, a) {
		s.planDrain(a.EndedAt)
		*w = window{skip: w.skip}
	}
}

// review acts on the window if it is clear enough, and reports whether it was.
func (s *search) review(t *traffic, a *Attempt) bool {
	w := &s.window
	precise, wanted := w.precise(s.scatter()), w.wanted >= w.n/2
	switch {
	case s.phase == draining && (precise || s.plainlyFutile()):
		s.judgeDrain(t)
	case s.first.awaited(w):
		return false
	case precise && !wanted:
		s.stand()
	case wanted && s.phase == opening && (precise || s.flooded()):
		s.judgeOpening(t)
	case wanted && s.phase == cruising && (precise || w.whole() && s.plainlyRisen()):
		s.cruise(t, a)
	default:
		return false
	}
	return true
}

// stand follows a service whose load the limit does not set.
func (s *search) stand() {
	if s.seen, s.late = s.window.reading(), 0; s.rise() < 1 || s.seen.load < s.limit/2 {
		s.rebase()
	}
}

func (s *search) cruise(t *traffic, a *Attempt) {
	w, rise, startled := &s.window, s.rise(), s.startled
	if w.latency()*suddenRise*(1+s.noise()) < s.seen.latency && w.load() >= s.seen.load {
		s.suspectCrowd() // others have drained
	}
	if !startled {
		s.sudden = w.latency() > suddenRise*s.seen.latency
	}
	s.seen = w.reading()
	load := s.seen.load
	aim := s.full(load) / rise
	s.highest = max(s.highest, load)
	s.startled = aim < min(load, steepFall*s.highest)
	if s.calm = min(s.calm+1, calmWindows); rise > sameLatency*s.margin() || load < s.from.load {
		s.calm = 0
	}

	switch {
	case s.startled && !startled:
		s.setLimit(min(s.limit, max(aim, hiccupShare*load)))
	case s.startled, rise < steepFall:
		s.beginDrain(t, afterChange, rise)
	case aim < load:
		s.setLimit(min(s.limit, aim))
	case s.calm == calmWindows && 2*s.seen.latency < safeShare*a.Timeout:
		s.reopen(s.limit)
	default:
		s.setLimit(max(s.limit, min(aim, load+cruisingGrowth*w.weight+w.task())))
		if rise*sameLatency*s.margin() < 1 {
			s.rebase()
		}
	}
}
