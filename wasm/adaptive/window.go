package adaptive

import "math"

const (
	// precision is the standard error, as a share, at which a latency is known.
	precision = 0.07
	// coarseness is added to that at a load of one task, and less as the load grows.
	// The next limit is then so far away that a rough figure will do.
	coarseness = 0.12

	fewestSamples, mostSamples = 6, 400
)

// samplesNeeded returns how many make a latency known, given the scatter of one.
func samplesNeeded(scatter, tasks float64) float64 {
	wanted := precision + coarseness/tasks
	return lesser(scatter/(wanted*wanted), mostSamples)
}

// A window measures the successes under one limit, as they end. Following those
// that started under it would mean waiting for the slowest.
type window struct {
	tally
	skip   float64 // weight that must end first, for an older limit to stop showing
	weight float64
	loads  float64
	wanted float64 // how many of them kept another task waiting
}

func (w *window) record(a *Attempt, load, count float64, wanted bool) {
	w.add(a.latency(), count)
	w.weight += count * a.Weight
	w.loads += count * load
	if wanted {
		w.wanted += count
	}
}

// A reading is what a window showed.
type reading struct{ load, latency float64 }

func (w *window) reading() reading { return reading{w.load(), w.latency()} }

func (w *window) load() float64 { return w.loads / w.n }

// task is the mean weight of one.
func (w *window) task() float64 { return w.weight / w.n }

// whole reports whether it spans a round trip, whose quickest attempts end first.
func (w *window) whole() bool { return w.n >= fewestSamples && w.weight >= w.load() }

// precise reports whether its latency is known, given the scatter of one sample.
func (w *window) precise(scatter float64) bool {
	return w.whole() && w.n >= samplesNeeded(scatter, w.load()/w.task())
}

// A tally sums up latencies by their square roots. A plain mean is at the mercy
// of the slowest task, and a mean of logarithms at that of the quickest.
type tally struct{ n, roots, squares float64 }

// add counts a latency so many times, which may be a fraction.
func (t *tally) add(latency, count float64) {
	t.n += count
	t.roots += count * math.Sqrt(latency)
	t.squares += count * latency
}

func (t *tally) join(other tally) {
	t.n, t.roots, t.squares = t.n+other.n, t.roots+other.roots, t.squares+other.squares
}

// latency is the typical one.
func (t *tally) latency() float64 { return t.roots * t.roots / (t.n * t.n) }

// scatter is the variance that one sample brings to the logarithm of latency.
func (t *tally) scatter() float64 { return 4 * greater(t.squares*t.n/(t.roots*t.roots)-1, 0) }
