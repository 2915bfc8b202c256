package adaptive_test

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
)

var (
	firstSeed = flag.Uint64("first", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 7, "how many seeds of each kind")
)

func eachSeed(visit func(seed uint64)) {
	for i := range either(testing.Short(), 3, *seedCount) {
		visit(*firstSeed + i)
	}
}

// eachOfSeed visits so many seeds for each.
func eachOfSeed(count uint64, visit func(seed uint64)) {
	eachSeed(func(seed uint64) {
		for i := range count {
			visit(count*seed + i)
		}
	})
}

func takesLong(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes too long for -short")
	}
}

// best returns the highest rate among fixed limits around the job's capacity,
// and the latency of the smallest that comes within 2% of it. Under a quota, or
// a capacity that changes, the rate is the most that the service allows.
func (j job) best() (best result) {
	var sweep []result
	try := func(share float64) {
		// Losing tasks quickly is no way to be fast.
		if r := j.fixed(int(math.Ceil(share * float64(j.capacity)))); r.failed <= j.doomed+0.01 {
			sweep, best.rate = append(sweep, r), max(best.rate, r.rate)
		}
	}
	if j.quota.limit > 0 {
		return result{rate: float64(j.tasks) / j.ideal, latency: j.latency}
	}
	for _, share := range []float64{0.8, 1, 1.15, 1.4, 2} {
		earlier := best.rate
		if try(share); share > 1 && best.rate < 1.003*earlier {
			break // the service is full
		}
	}
	for share := 0.6; len(sweep) == 0; share *= 0.75 {
		if share*float64(j.capacity) < 0.5 {
			return result{rate: float64(j.tasks) / j.ideal, latency: j.latency}
		}
		try(share)
	}
	best.latency = sweep[slices.IndexFunc(sweep, func(r result) bool { return r.rate >= 0.98*best.rate })].latency
	if j.ideal > 0 {
		best.rate = float64(j.tasks) / j.ideal
	}
	return best
}

// scores has a value for each seed. Speed and latency are over the best fixed limit's.
type scores struct{ speed, latency, failed, pushedBack []float64 }

func score(t *testing.T, k kind, change func(*job)) scores { return scoreMany(t, k, 1, change) }

// scoreMany runs so many jobs for each seed.
func scoreMany(t *testing.T, k kind, count uint64, change func(*job)) (s scores) {
	eachOfSeed(count, func(seed uint64) {
		j := k.job(seed)
		if change != nil {
			change(&j)
		}
		auto, best := j.auto(), j.best()
		s.speed = append(s.speed, auto.rate/best.rate)
		s.latency = append(s.latency, auto.latency/best.latency)
		s.failed = append(s.failed, max(auto.failed-j.doomed, 0))
		s.pushedBack = append(s.pushedBack, max(auto.pushedBack-j.doomed, 0))
	})
	t.Logf("| %s | %.2f, %.2f | %.2f, %.2f | %s | %s |", k.name, median(s.speed), slices.Min(s.speed),
		median(s.latency), slices.Max(s.latency), percents(s.failed), percents(s.pushedBack))
	return s
}

func percents(shares []float64) string {
	return fmt.Sprintf("%.1f%%, %.1f%%", 100*median(shares), 100*slices.Max(shares))
}

func eachKind(t *testing.T, kinds []kind, test func(*testing.T, kind)) {
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) { test(t, k) })
	}
}

// median returns the lower median. With no values it is NaN, which meets no target.
func median(values []float64) float64 { return quantile(values, 0.5) }

func quantile(values []float64, share float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(values))[int(share*float64(len(values)-1))]
}

func atLeast(t testing.TB, what string, got, want float64) {
	t.Helper()
	if !(got >= want) {
		t.Errorf("%s is %.4g, want at least %.4g", what, got, want)
	}
}

func atMost(t testing.TB, what string, got, want float64) {
	t.Helper()
	if !(got <= want) {
		t.Errorf("%s is %.4g, want at most %.4g", what, got, want)
	}
}

// A witness notes failures in place of reporting them.
type witness struct {
	testing.TB
	failures int
}

func (w *witness) Errorf(string, ...any) { w.failures++ }

func TestNoSamplesMeetNoTarget(t *testing.T) {
	w := &witness{TB: t}
	atLeast(w, "the median", median(nil), 0)
	atMost(w, "the median", median(nil), never)
	if w.failures != 2 {
		t.Errorf("%d of 2 targets failed", w.failures)
	}
}
