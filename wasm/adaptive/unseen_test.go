package adaptive_test

import (
	"math"
	"math/rand/v2"
	"testing"
)

// unseenKinds had no part in the estimator's design or in the choice of its
// constants. Whoever tunes it to one of them should move that one to another list.
var unseenKinds = []kind{
	// nginx's limit_req without nodelay: calls queue to pass at an even rate, and past the burst get a 503.
	{"paced-by-nginx", 5, 60, func(j *job, r *rand.Rand) {
		burst := int(float64(j.capacity) * between(r, 0.3, 3))
		j.workers, j.work, j.transit = always(1), logNormal(j.latency/float64(j.capacity), 0), j.latency
		j.gate = func(s *server, _ *request) answer { return either(s.inside() > burst+j.capacity/2, refused, served) }
	}},
	// A limiter with a sliding log of the last few seconds, as in a Redis sorted set, that names no wait.
	{"sliding-log", 4, 40, func(j *job, r *rand.Rand) {
		j.retime(between(r, 80, 400), 0.35)
		span := between(r, 3, 15) * second
		limit := int(float64(j.capacity) * span / j.latency)
		j.workers, j.refusalTime, j.tasks = always(1000), j.latency/10, min(20*limit, 30_000)
		j.gate = remembering(func(log *[]float64, s *server, _ *request) answer {
			for len(*log) > 0 && (*log)[0] <= s.now-span {
				*log = (*log)[1:]
			}
			if len(*log) >= limit {
				return refused
			}
			*log = append(*log, s.now)
			return served
		})
	}},
	// Two quotas at once, as at Riot Games: a loose one each second, and a tight one each two minutes, with Retry-After.
	{"two-quotas", 3, 12, func(j *job, r *rand.Rand) {
		j.retime(between(r, 200, 600), 0.35)
		rate := float64(j.capacity) * second / j.latency
		j.limitTo(quota{math.Round(120 * rate), 2 * minute, 0}, 4)
		j.retryAfter = true
		most := rate * between(r, 2, 8)
		j.ideal = 3*2*minute + j.quota.limit/most*second
		j.gate = remembering(func(w *struct{ at, used float64 }, s *server, q *request) answer {
			if at := math.Floor(s.now / second); at > w.at {
				w.at, w.used = at, 0
			}
			if w.used++; w.used > most {
				q.wait = second
				return refused
			}
			return served
		})
	}},
	// An account's token bucket, of which another program takes a large share half of the time.
	{"quota-shared-with-a-cron-job", 8, 40, func(j *job, r *rand.Rand) {
		j.retime(between(r, 150, 500), 0.35)
		rate, share, period := float64(j.capacity)*second/j.latency, between(r, 0.3, 0.6), between(r, 15, 40)*second
		j.workers, j.refusalTime, j.tasks = always(1000), j.latency/10, int(100*rate)
		j.capacity = int(math.Round(float64(j.capacity) * (1 - share)))
		j.gate = remembering(func(b *struct{ at, spent float64 }, s *server, _ *request) answer {
			left := rate * either(math.Mod(s.now, period) > period/2, 1-share, 1)
			if b.at, b.spent = s.now, max(b.spent-left*(s.now-b.at)/second, 0); b.spent+1 > rate {
				return refused
			}
			b.spent++
			return served
		})
	}},
	// An edge limiter whose counters are merged once a second: it lets too much in, then refuses all until the debt is paid.
	{"late-counters", 8, 50, func(j *job, r *rand.Rand) {
		j.retime(between(r, 100, 400), 0.35)
		rate := float64(j.capacity) * second / j.latency
		burst := rate * between(r, 0.5, 2)
		j.workers, j.refusalTime, j.tasks = always(1000), j.latency/10, min(int(100*rate), 30_000)
		j.gate = remembering(func(c *struct{ at, debt, fresh float64 }, s *server, _ *request) answer {
			if at := math.Floor(s.now / second); at > c.at {
				c.at, c.debt, c.fresh = at, max(c.debt+c.fresh-rate*(at-c.at), 0), 0
			}
			if c.debt > burst {
				return refused
			}
			c.fresh++
			return served
		})
	}},
	// Serializable transactions: the more run at once, the more end in a conflict, which is a plain error.
	{"write-conflicts", 16, 80, func(j *job, r *rand.Rand) {
		each := between(r, 0.03, 0.2) / float64(j.capacity)
		j.workers, j.speed = always(math.MaxInt), sharing(j.capacity)
		j.gate = func(s *server, _ *request) answer {
			return either(s.random.Float64() > math.Exp(-each*float64(s.inside())), failed, served)
		}
	}},
	// A full listen queue: the kernel drops the SYN, and the call goes through, a second or three late.
	{"full-listen-queue", 8, 80, func(j *job, r *rand.Rand) {
		j.retime(between(r, 20, 200), 0.4)
		most, gap := int(float64(j.capacity)*between(r, 1.2, 2.5)), j.latency/float64(j.capacity)
		j.gate = func(s *server, q *request) answer {
			if s.inside() < most {
				return served
			}
			late := *q
			late.due = s.now + either(s.random.Float64() < 0.7, second, 3*second) + q.work
			s.replies.push(late)
			s.progress -= gap // its work is taken from the others
			return ignored
		}
	}},
	// A store that acknowledges writes from a buffer, and slows to the pace of its disk once that is full.
	{"write-buffer", 16, 80, func(j *job, r *rand.Rand) {
		disk, size := between(r, 0.3, 0.6)*float64(j.capacity)/j.latency, between(r, 20, 80)*float64(j.capacity)
		j.gate = remembering(func(b *struct{ at, held float64 }, s *server, q *request) answer {
			b.at, b.held = s.now, max(b.held-disk*(s.now-b.at), 0)+1
			q.work += min(max(b.held-size, 0), float64(j.capacity)) / disk
			return served
		})
	}},
	// A CDN whose cache warms during the job, in front of a small origin that refuses when its queue is full.
	{"warming-cache", 8, 30, func(j *job, r *rand.Rand) {
		top, backlog := between(r, 0.7, 0.9), between(r, 1.5, 4)
		j.tasks, j.transit = 3*j.tasks, j.latency*between(r, 0.1, 0.3)
		j.gate = func(s *server, q *request) answer {
			if s.random.Float64() < top*(1-math.Exp(-4*float64(q.task)/float64(j.tasks))) {
				return cached
			}
			return either(float64(s.inside()) >= backlog*float64(s.workers(s.now)), refused, served)
		}
		j.capacity = 2 * j.capacity
		j.workers = always(j.capacity / 2)
	}},
	// A server of one thread across a network, as Redis is, where a rare large command holds up all behind it.
	{"one-thread-and-large-keys", 16, 100, func(j *job, r *rand.Rand) {
		j.retime(between(r, 2, 30), 0.3)
		quick, share, factor := logNormal(j.latency/float64(j.capacity), 0.3), between(r, 0.0005, 0.003), between(r, 100, 400)
		j.workers, j.transit = always(1), j.latency
		j.work = func(r *rand.Rand) float64 { return quick(r) * either(r.Float64() < share, factor, 1) }
	}},
}

func (j *job) retime(latency, sigma float64) { j.latency, j.work = latency, logNormal(latency, sigma) }

// remembering gives a gate a state that starts afresh with each run. The runs of one job must not overlap.
func remembering[T any](gate func(*T, *server, *request) answer) func(*server, *request) answer {
	var owner *server
	var state *T
	return func(s *server, q *request) answer {
		if s != owner {
			owner, state = s, new(T)
		}
		return gate(state, s, q)
	}
}

func TestKindsThatItWasNotTunedTo(t *testing.T) {
	takesLong(t)
	eachKind(t, unseenKinds, meetsTheDefaults)
}
