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
	cruising                    // it follows the capacity, with a backlog on top
	draining                    // it is below the capacity, to measure the base (drain.go)
)

const (
	// hitShare is the share of the mean latency under which a success is taken for
	// a cache hit. It says nothing about the service, and counts for less.
	hitShare = 0.125

	// headroom allows for the error in the base, and scatterMargin for scattered
	// latencies, which overstate a backlog.
	headroom, scatterMargin = 1.05, 0.12
	// cruisingGrowth is the most that the limit rises in a round trip. Faster, and
	// the client whose base happens to be highest would crowd the others out.
	cruisingGrowth = 0.15

	// Within sameLatency, two latencies count as equal.
	sameLatency = 1.1
	// A fall of the capacity, or of the latency, to this share calls for a drain.
	steepFall = 0.83
)

type search struct {
	limit, least, most float64

	base   tally // latencies with no backlog, as far as is known
	window window
	seen   reading // the last window
	from   reading // the one before the last step of a drain
	first  firstWave

	late       float64 // the weight of the opening's late successes, less what prompt ones made up for
	harmless   float64 // the load up to which the opening has met no backlog
	highest    float64 // the highest load since the last drain
	due, epoch float64 // the time of the next regular drain, and the wall clock at time 0

	phase    searchPhase
	drain    drainKind
	company  int8 // for how many more regular drains a crowd is suspected (crowd.go)
	startled bool // the last window showed a steep fall of the capacity
	clumped  bool // some of the first wave ended in a clump
	measured bool // a drain has measured the base
}

func (s *search) setLimit(limit float64) { s.limit = lesser(greater(limit, s.least), s.most) }

// rebase takes the window for the base.
func (s *search) rebase() { s.base, s.first.median, s.harmless = s.window.tally, 0, 0 }

func (s *search) margin() float64 { return 1 + scatterMargin*lesser(s.base.scatter(), 2) }

// scatter is the higher of two, as a backlog evens latencies out.
func (s *search) scatter() float64 { return greater(s.base.scatter(), s.window.scatter()) }

// rise is the window's latency over the base, and noise is its standard error.
func (s *search) rise() float64  { return s.window.latency() / s.base.latency() }
func (s *search) noise() float64 { return math.Sqrt(s.scatter() * (1/s.window.n + 1/s.base.n)) }

// plain is the ratio past which the window and the base differ by more than chance.
func (s *search) plain() float64 { return sameLatency + 2*s.noise() }

// full returns the load to keep at a service of some capacity. The backlog is about
// its square root, as chance moves a load by that much. A larger client thus keeps
// less of its load waiting, and the clients of one service tend to equal shares.
func (s *search) full(capacity float64) float64 {
	task := s.window.task()
	backlog := max(math.Sqrt(capacity/task)-0.3, 0.9)
	if s.crowded() {
		backlog = max(backlog, crowdBacklog)
	}
	return capacity*headroom*s.margin() + backlog*task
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
	case a.load <= s.harmless:
		s.base.add(a.latency(), count) // the slow ones of a load that is in the base already
		s.open(t, a, count)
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
	w, scatter := &s.window, s.scatter()
	if s.phase == draining {
		scatter += hiddenScatter / w.n
	}
	precise, wanted := w.precise(scatter), w.wanted >= w.n/2
	switch {
	case s.phase == draining && (precise || s.drain == together && w.whole()):
		s.judgeDrain(t)
	case precise && !wanted:
		s.stand()
	case wanted && s.phase == opening && (precise || s.flooded()):
		s.judgeOpening(t)
	case precise:
		s.cruise(t, a)
	default:
		return false
	}
	return true
}

// stand follows a service whose load the limit does not set.
func (s *search) stand() {
	if s.seen, s.late = s.window.reading(), 0; s.seen.load < s.limit/2 {
		s.rebase()
	}
}

func (s *search) cruise(t *traffic, a *Attempt) {
	s.watchForOthers(t, a.EndedAt)
	w, rise, startled := &s.window, s.rise(), s.startled
	s.seen = w.reading()
	load := s.seen.load
	aim := s.full(load/rise) * (1 + t.wasted/2) // more lanes may be about to hang
	s.highest = max(s.highest, load)
	s.startled = aim < min(load, steepFall*s.highest)

	switch {
	case s.startled && !startled: // it may be a hiccup
	case (s.startled || rise < steepFall) && !s.crowded():
		s.beginDrain(t, alone, rise)
	case rise < steepFall:
		s.rebase()
	case aim < load:
		s.setLimit(min(s.limit, aim))
	default:
		s.setLimit(max(s.limit, min(aim, load+(cruisingGrowth+t.wasted)*w.weight+w.task())))
	}
}
