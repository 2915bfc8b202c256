package adaptive_test

import (
	"math"
	"math/rand/v2"
)

const roundTrips = 300

// A kind is a family of services. The seed picks one.
type kind struct {
	name        string
	least, most float64 // capacity
	shape       func(j *job, r *rand.Rand)
}

var kinds = []kind{
	{"wide", 150, 250, func(*job, *rand.Rand) {}},
	{"narrow", 3, 5, func(j *job, r *rand.Rand) {
		j.timeout = between(r, 0.7, 0.9) * j.latency * 20 / float64(j.capacity)
	}},
	{"refusing", 8, 200, func(j *job, r *rand.Rand) { j.refusesAfter = between(r, 0.05, 0.5) * j.latency }},
	{"falling", 40, 200, func(j *job, r *rand.Rand) {
		high, low := j.capacity, int(float64(j.capacity)*between(r, 0.2, 0.5))
		third := j.latency * roundTrips / 3
		j.tasks = (2*high + low) * roundTrips / 3
		j.workers = func(now float64) int {
			if third < now && now < 2*third {
				return low
			}
			return high
		}
	}},
	{"heavy-tailed", 16, 200, func(j *job, r *rand.Rand) { j.work = logNormal(j.latency, between(r, 0.8, 1.3)) }},
	{"mixed", 16, 200, func(j *job, r *rand.Rand) {
		share, factor, work := between(r, 0.05, 0.3), between(r, 5, 20), j.work
		j.work = func(r *rand.Rand) float64 {
			quick := work(r) / (1 + share*(factor-1))
			if r.Float64() < share {
				return quick * factor
			}
			return quick
		}
	}},
	{"tripling", 16, 200, func(j *job, r *rand.Rand) {
		from := between(r, 0.2, 0.6) * roundTrips * j.latency
		j.speed = func(now float64, _, _ int) float64 {
			if now > from {
				return 1.0 / 3
			}
			return 1
		}
	}},
	{"thrashing", 16, 200, func(j *job, r *rand.Rand) {
		capacity, penalty := float64(j.capacity), between(r, 0.2, 1)
		j.speed = func(_ float64, _, inside int) float64 {
			return 1 / (1 + penalty*max(float64(inside)/capacity-1, 0))
		}
	}},
	{"gradual", 16, 200, func(j *job, _ *rand.Rand) {
		// Throughput peaks at capacity, where the latency has already doubled.
		capacity := float64(j.capacity)
		j.workers = func(float64) int { return math.MaxInt }
		j.speed = func(_ float64, busy, _ int) float64 { return 2 / (1 + float64(busy*busy)/(capacity*capacity)) }
	}},
	{"erring", 16, 200, func(j *job, _ *rand.Rand) { j.errors = 0.05 }},
	{"coarse-clock", 16, 100, func(j *job, r *rand.Rand) { j.tick = j.latency * between(r, 0.1, 1) }},
}

// oddKinds blur the measurement, and are held to lower targets on the worst seed.
var oddKinds = []kind{
	{"thread-pool", 2, 16, func(j *job, r *rand.Rand) {
		cores := j.capacity
		j.work = logNormal(j.latency, between(r, 0.2, 0.6))
		j.workers = func(float64) int { return 2 * cores }
		j.speed = func(_ float64, busy, _ int) float64 { return float64(cores) / float64(max(busy, cores)) }
	}},
	{"cached", 16, 60, func(j *job, r *rand.Rand) {
		j.cached = between(r, 0.3, 0.7)
		j.tasks = int(float64(j.tasks) / (1 - j.cached))
	}},
	{"hanging", 16, 100, func(j *job, r *rand.Rand) { j.hangs, j.timeout = between(r, 0.005, 0.03), 10*j.latency }},
}

func (k kind) job(seed uint64) job {
	stream := uint64(0)
	for _, letter := range k.name {
		stream = 31*stream + uint64(letter)
	}
	r := rand.New(rand.NewPCG(seed, stream))
	j := plainJob(int(math.Round(between(r, k.least, k.most))), between(r, 5, 500), between(r, 0.05, 0.35))
	j.seed = r.Uint64()
	k.shape(&j, r)
	return j
}

func plainJob(capacity int, latency, sigma float64) job {
	return job{
		service:  service{workers: func(float64) int { return capacity }, work: logNormal(latency, sigma)},
		capacity: capacity, latency: latency, tasks: roundTrips * capacity,
	}
}

// between draws evenly on a logarithmic scale.
func between(r *rand.Rand, least, most float64) float64 {
	return least * math.Pow(most/least, r.Float64())
}

func logNormal(mean, sigma float64) func(*rand.Rand) float64 {
	return func(r *rand.Rand) float64 { return mean * math.Exp(sigma*r.NormFloat64()-sigma*sigma/2) }
}

// best sweeps the fixed limits around the job's capacity. It returns the highest
// rate, and the latency of the smallest limit that comes within 2% of it.
func (j job) best() (best result) {
	var sweep []result
	for _, share := range []float64{0.8, 1, 1.15, 1.4, 2} {
		r := j.fixed(int(math.Ceil(share * float64(j.capacity))))
		sweep = append(sweep, r)
		best.rate = max(best.rate, r.rate)
	}
	for _, r := range sweep {
		if r.rate >= 0.98*best.rate {
			best.latency = r.latency
			break
		}
	}
	return best
}
