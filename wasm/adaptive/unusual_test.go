package adaptive_test

import (
	"math"
	"math/rand/v2"
)

// unusualKinds each have one habit that few services share. Their tasks have three retries.
var unusualKinds = []kind{
	{"sharded", 16, 100, func(j *job, r *rand.Rand) {
		// Each task needs one of several shards, so some idle while others queue.
		shard, picks := j.service, r.Perm(1009)
		shard.workers = always(4)
		for range j.capacity / 4 {
			j.hosts = append(j.hosts, shard)
		}
		j.hostOf = func(task int) int { return picks[(task+task/1009*31)%1009] % len(j.hosts) }
	}},
	{"scaling-up", 50, 200, func(j *job, r *rand.Rand) {
		most, every := j.capacity, between(r, 10, 40)*j.latency
		j.workers = func(now float64) int { return min(4<<int(min(now/every, 8)), most) }
	}},
	{"cold-start", 16, 200, func(j *job, r *rand.Rand) {
		warm := between(r, 5, 30) * j.latency
		j.speed = func(now float64, _, _ int) float64 { return either(now < warm, 0.2, 1) }
	}},
	{"pausing-service", 16, 200, func(j *job, r *rand.Rand) {
		every, pause := between(r, 10, 40)*j.latency, between(r, 0.5, 3)*j.latency
		j.speed = func(now float64, _, _ int) float64 { return either(math.Mod(now, every) < pause, 0.1, 1) }
	}},
	{"growing-tasks", 16, 200, func(j *job, _ *rand.Rand) {
		j.gate = func(_ *server, r *request) answer {
			r.work *= 0.3 + 3*float64(r.task)/float64(j.tasks)
			return served
		}
	}},
	{"sorted-by-size", 4, 64, func(j *job, _ *rand.Rand) {
		j.gate = func(_ *server, r *request) answer {
			r.work *= 4 * math.Pow(0.05, float64(r.task)/float64(j.tasks))
			return served
		}
	}},
	{"folders", 8, 100, func(j *job, r *rand.Rand) {
		// Tasks come in long runs of small ones and of large ones.
		run, factor := int(between(r, 10, 50))*j.capacity, between(r, 2, 5)
		j.gate = func(_ *server, r *request) answer {
			r.work *= either(int(r.task)/run%2 == 0, 1, factor)
			return served
		}
	}},
	{"early-shedding", 16, 200, func(j *job, _ *rand.Rand) {
		// The chance of a 503 rises from none at capacity to all at twice that.
		j.refusalTime = j.latency / 10
		j.gate = func(s *server, _ *request) answer {
			return either(s.random.Float64() < float64(s.inside())/float64(j.capacity)-1, refused, served)
		}
	}},
	{"slow-refusals", 16, 100, func(j *job, r *rand.Rand) { j.shed(between(r, 1, 4)*j.latency, 0, refused) }},
	{"shedding-with-retry-after", 8, 100, func(j *job, _ *rand.Rand) {
		j.refusalTime = j.latency / 10
		j.gate = func(s *server, r *request) answer {
			r.wait = second
			return either(s.inside() >= j.capacity, refused, served)
		}
	}},
	{"language-model", 1, 1, func(j *job, r *rand.Rand) {
		j.latency, j.retryAfter = between(r, 2, 20)*second, true
		j.work = logNormal(j.latency, 0.7)
		limit := math.Round(between(r, 100, 1000))
		j.limitTo(quota{limit, minute, limit}, 15)
	}},
	{"quota-and-backlog", 16, 100, func(j *job, r *rand.Rand) {
		rate := float64(j.capacity) / j.latency * second * between(r, 0.5, 0.95)
		j.quota, j.refusalTime = quota{rate, second, math.Ceil(rate / 2)}, j.latency/10
		j.ideal = (float64(j.tasks) - j.quota.burst) / rate * second
	}},
	{"penalty-box", 8, 50, func(j *job, _ *rand.Rand) {
		// One call too many, and it refuses all for twenty round trips.
		j.refusalTime = j.latency / 10
		j.gate = func(s *server, _ *request) answer {
			if s.inside() >= 2*j.capacity {
				s.barredUntil = s.now + 20*j.latency
			}
			return either(s.now < s.barredUntil, refused, served)
		}
	}},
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

// raisedKinds turn calls away, and then come to take many more.
var raisedKinds = []kind{
	{"raised-quota", 1, 1, raisedQuota},
	{"raised-quota-with-retry-after", 1, 1, both(raisedQuota, withRetryAfter)},
	{"wider-after-an-outage", 10, 40, func(j *job, r *rand.Rand) {
		narrow, wide := j.capacity, int(between(r, 2, 10)*float64(j.capacity))
		j.latency = between(r, 50, 200)
		from, until := 50*j.latency, 50*j.latency+between(r, 2, 10)*second
		j.work, j.refusalTime = logNormal(j.latency, 0.2), j.latency/10
		j.workers = func(now float64) int { return either(now < from, narrow, wide) }
		j.gate = func(s *server, _ *request) answer { return either(from < s.now && s.now < until, refused, served) }
		j.capacity, j.tasks, j.ideal = wide, 50*narrow+200*wide, until+200*j.latency
	}},
}

// raisedQuota is a bucket of one second, whose rate goes up 25-fold for the last 13 of 20 s.
func raisedQuota(j *job, r *rand.Rand) {
	low, from := math.Round(between(r, 20, 100)), between(r, 5, 9)*second
	j.latency = between(r, 30, 120)
	j.work = logNormal(j.latency, 0.2)
	j.limitTo(quota{low, second, low}, 1)
	j.tasks, j.ideal = int(low*(from/second+25*13)), from+13*second
	j.gate = func(s *server, _ *request) answer {
		if s.now > from {
			s.quota = quota{25 * low, second, 25 * low}
		}
		return served
	}
}

// tokenQuota is a bucket of one minute, of which each task takes a different amount.
// The largest are refused again and again while others are answered, as strays are.
func tokenQuota(j *job, r *rand.Rand) {
	j.latency, j.tasks, j.workers = between(r, 2, 10)*second, 4000, always(2000)
	j.work, j.refusalTime = logNormal(j.latency, 0.45), 30
	rate, size, costs := between(r, 2, 15)/second, logNormal(1, 0.9), make([]float64, j.tasks)
	for i := range costs {
		costs[i] = size(r)
	}
	j.ideal, j.capacity = float64(j.tasks)/rate-minute, int(rate*j.latency)
	named := j.retryAfter
	j.gate = func(s *server, r *request) answer {
		s.spent, s.spentAt = max(s.spent-(s.now-s.spentAt)*rate, 0), s.now
		if over := s.spent + costs[r.task] - rate*minute; over > 0 {
			r.wait = either(named, second*math.Ceil(over/rate/second), 0)
			return refused
		}
		s.spent += costs[r.task]
		return served
	}
}
