package adaptive_test

import (
	"flag"
	"slices"
	"testing"
)

var (
	firstSeed = flag.Uint64("first", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 20, "how many seeds of each kind")
)

func eachSeed(visit func(seed uint64)) {
	count := *seedCount
	if testing.Short() {
		count = 3
	}
	for i := range count {
		visit(*firstSeed + i)
	}
}

// scores has a value for each seed.
type scores struct{ rate, latency, pushedBack, overTwenty []float64 }

func score(t *testing.T, k kind) (s scores) {
	eachSeed(func(seed uint64) {
		j := k.job(seed)
		auto, best := j.auto(), j.best()
		s.rate = append(s.rate, auto.rate/best.rate)
		s.latency = append(s.latency, auto.latency/best.latency)
		s.pushedBack = append(s.pushedBack, max(auto.pushedBack-j.hangs, 0))
		if j.capacity >= 50 || k.name == "narrow" {
			s.overTwenty = append(s.overTwenty, auto.rate/j.fixed(20).rate)
		}
	})
	t.Logf("rate %.2f, worst %.2f; latency %.2f, worst %.2f; pushed back %.2f%% at worst; over a fixed 20 %.1f",
		median(s.rate), slices.Min(s.rate), median(s.latency), slices.Max(s.latency),
		100*slices.Max(s.pushedBack), median(s.overTwenty))
	return s
}

// median returns the lower median, or infinity if there are no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return never
	}
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

func atLeast(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(got >= want) {
		t.Errorf("%s is %.4g, want at least %.4g", what, got, want)
	}
}

func atMost(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(got <= want) {
		t.Errorf("%s is %.4g, want at most %.4g", what, got, want)
	}
}

func TestComesCloseToTheBestFixedLimit(t *testing.T) {
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			s := score(t, k)
			atLeast(t, "the median rate", median(s.rate), 0.9)
			atLeast(t, "the worst rate", slices.Min(s.rate), 0.8)
			atMost(t, "the worst latency", slices.Max(s.latency), 1.7)
			atMost(t, "the worst share pushed back", slices.Max(s.pushedBack), 0.0099)
			// On the gradual kind no limit at all is twice as good as 20 below a capacity of 75.
			if k.name != "gradual" {
				atLeast(t, "the median rate over a fixed 20", median(s.overTwenty), 2)
			}
		})
	}
}

func TestCopesWithBlurredMeasurements(t *testing.T) {
	for _, k := range oddKinds {
		t.Run(k.name, func(t *testing.T) {
			t.Parallel()
			s := score(t, k)
			atLeast(t, "the median rate", median(s.rate), 0.9)
			atLeast(t, "the worst rate", slices.Min(s.rate), 0.7)
			atMost(t, "the median latency", median(s.latency), 1.7)
			atMost(t, "the worst share pushed back", slices.Max(s.pushedBack), 0.0099)
		})
	}
}

func TestShortJobIsNoSlowerThanAFixedTwenty(t *testing.T) {
	var ratios []float64
	eachSeed(func(seed uint64) {
		j := kinds[0].job(seed)
		j.tasks = 500
		ratios = append(ratios, j.auto().rate/j.fixed(20).rate)
	})
	t.Logf("over a fixed 20 %.2f, worst %.2f", median(ratios), slices.Min(ratios))
	atLeast(t, "the worst rate over a fixed 20", slices.Min(ratios), 1)
}
