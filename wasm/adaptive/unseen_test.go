package adaptive_test

import (
	"math"
	"math/rand/v2"
	"testing"
)

// unseenKinds had no part in the estimator's design or in the choice of its
// constants. Whoever tunes it to one of them should move that one to another list.
var unseenKinds = []kind{
	{"batching", 16, 128, func(j *job, r *rand.Rand) {
		// As on a GPU, each call slows the others a little, up to a full batch.
		fixed, batch := between(r, 0.3, 0.8), float64(j.capacity)
		j.speed = func(_ float64, busy, _ int) float64 { return 1 / (fixed + (1-fixed)*float64(busy)/batch) }
	}},
	{"swapping", 2, 8, func(j *job, r *rand.Rand) {
		// Processes share the cores, and all crawl once they no longer fit in memory.
		share, fit := sharing(j.capacity), int(between(r, 3, 6))*j.capacity
		j.workers = always(math.MaxInt)
		j.speed = func(now float64, busy, inside int) float64 {
			return share(now, busy, inside) / either(busy > fit, 4.0, 1)
		}
	}},
	{"noisy-neighbour", 40, 200, func(j *job, r *rand.Rand) {
		all, every := j.capacity, between(r, 15, 60)*j.latency
		j.workers = func(now float64) int { return either(math.Mod(now, 2*every) > every, all/2, all) }
	}},
	{"handshakes", 16, 200, func(j *job, r *rand.Rand) {
		// A call that finds no idle connection takes longer.
		extra := between(r, 1, 3)
		j.gate = func(s *server, r *request) answer {
			if open := float64(s.inside() + 1); open > s.spent {
				s.spent, r.work = open, r.work+extra*j.latency
			}
			return served
		}
	}},
	{"memoryless", 2, 12, func(j *job, _ *rand.Rand) {
		j.work = func(r *rand.Rand) float64 { return j.latency * r.ExpFloat64() }
	}},
	{"dear-refusals", 1, 1, func(j *job, r *rand.Rand) {
		// A refused call takes a part of a token too.
		rate := between(r, 10, 200)
		j.limitTo(quota{rate, second, math.Ceil(rate)}, 60)
		j.gate = func(s *server, _ *request) answer {
			if s.spend() > 0 {
				s.spent += 0.3
				return refused
			}
			s.spent--
			return served
		}
	}},
	{"ten-second-window", 1, 1, func(j *job, r *rand.Rand) {
		j.retryAfter = true
		j.limitTo(quota{math.Round(between(r, 50, 1000)), 10 * second, 0}, 20)
	}},
	{"one-bad-replica", 16, 100, func(j *job, r *rand.Rand) {
		share, from := between(r, 0.1, 0.25), between(r, 30, 100)*j.latency
		j.refusalTime = j.latency / 10
		j.gate = func(s *server, _ *request) answer {
			return either(from < s.now && s.now < 2*from && s.random.Float64() < share, dropped, served)
		}
	}},
	{"sheds-by-delay", 16, 100, func(j *job, r *rand.Rand) {
		// A tight timeout, in front of a service that works on at what was given up.
		j.timeout = between(r, 2.5, 4) * j.latency
	}},
}

func TestKindsThatItWasNotTunedTo(t *testing.T) {
	takesLong(t)
	eachKind(t, unseenKinds, meetsTheDefaults)
}
