package adaptive

import "math"

// A tally sums up latencies by their square roots.
//
// A plain mean is at the mercy of the slowest task. A median, or a mean of
// logarithms, is blind to the service when most tasks are cache hits.
type tally struct{ n, roots, squares float64 }

func (t *tally) add(latency float64) {
	t.n++
	t.roots += math.Sqrt(latency)
	t.squares += latency
}

// after returns t with a share of an older tally added.
func (t tally) after(older tally, share float64) tally {
	return tally{t.n + share*older.n, t.roots + share*older.roots, t.squares + share*older.squares}
}

// level is the logarithm of the typical latency.
func (t tally) level() float64 { return 2 * math.Log(t.roots/t.n) }

// scatter is the variance that one latency brings to level.
func (t tally) scatter() float64 { return 4 * max(t.squares*t.n/(t.roots*t.roots)-1, 0) }

// rise returns how far the level rose from a to b, and the standard error of that.
func rise(a, b tally) (by, doubt float64) {
	scatter := (a.n*a.scatter() + b.n*b.scatter()) / max(a.n+b.n-2, 1)
	return b.level() - a.level(), math.Sqrt(scatter/a.n + scatter/b.n)
}

// A reading is a tally, and the limit at which it was taken.
type reading struct {
	tally
	limit float64
}

// change returns how far the level has risen since r, or 0 if chance and the
// change of limit explain it.
func (r reading) change(seen tally, limit float64) float64 {
	if r.n == 0 {
		return 0
	}
	by, doubt := rise(r.tally, seen)
	if math.Abs(by) <= minStep+3*doubt+math.Abs(math.Log(limit/r.limit)) {
		return 0
	}
	return by
}
