package adaptive_test

import (
	"math"
	"math/rand/v2"
)

var never = math.Inf(1)

// A service has workers, and a first-in, first-out backlog in front of them.
type service struct {
	workers func(now float64) int
	work    func(*rand.Rand) float64 // how long a request takes at full speed
	// speed is how fast each worker goes, given the requests being worked on and
	// those inside in all. Nil means 1.
	speed func(now float64, busy, inside int) float64
	// gate may answer a request without working on it. Nil lets all in.
	gate func(s *server, r *request) answer

	transit     float64 // added to every answer, off the workers
	refusalTime float64
	newestFirst bool

	quota      quota
	retryAfter bool
}

type answer uint8

const (
	served  answer = iota
	cached         // a success that needs no worker
	failed         // an error that says nothing about load
	refused        // a 429 or a 503
	dropped        // a reset connection
	ignored        // no answer, ever
)

// A quota is a token bucket, or without a burst, a fixed window.
type quota struct{ limit, interval, burst float64 }

type request struct {
	due, work, wait float64
	delay           float64 // in being sent, which is added to its answer
	id              int64
	task, slot      int32
	client          int16
	answer          answer
}

// A server is a service at work.
type server struct {
	service
	random   *rand.Rand
	now      float64
	progress float64 // the work that a worker could have done so far
	backlog  []request
	busy     heap // due in progress
	replies  heap // due in time
	due      float64

	spent, spentAt float64 // of the quota
	barredUntil    float64 // for a gate to use
}

func (s *server) inside() int { return len(s.busy) + len(s.backlog) }

func (s *server) accept(r request, now float64) {
	s.advance(now)
	r.work = s.work(s.random)
	if s.gate != nil {
		r.answer = s.gate(s, &r)
	}
	if r.answer == served && s.quota.limit > 0 {
		if wait := s.spend(); wait > 0 {
			if r.answer = refused; s.retryAfter {
				r.wait = 1000 * math.Ceil(wait/1000)
			}
		}
	}
	switch r.answer {
	case served, failed:
		s.backlog = append(s.backlog, r)
		s.assign()
	case cached, refused, dropped:
		r.due = now + s.refusalTime + s.transit + r.delay
		s.replies.push(r)
	}
	s.plan()
}

// spend takes one from the quota, or returns how long until it could.
func (s *server) spend() (wait float64) {
	q := s.quota
	if q.burst > 0 {
		s.spent, s.spentAt = max(s.spent-(s.now-s.spentAt)*q.limit/q.interval, 0), s.now
		wait = (s.spent + 1 - q.burst) * q.interval / q.limit
	} else {
		if start := q.interval * math.Floor(s.now/q.interval); start > s.spentAt {
			s.spent, s.spentAt = 0, start
		}
		if s.spent+1 > q.limit {
			wait = s.spentAt + q.interval - s.now
		}
	}
	if wait <= 0 {
		s.spent++
	}
	return wait
}

func (s *server) assign() {
	for len(s.backlog) > 0 && len(s.busy) < s.workers(s.now) {
		var r request
		if last := len(s.backlog) - 1; s.newestFirst || last == 0 {
			r, s.backlog = s.backlog[last], s.backlog[:last]
		} else {
			r, s.backlog = s.backlog[0], s.backlog[1:]
		}
		r.due = s.progress + r.work
		s.busy.push(r)
	}
}

func (s *server) pace() float64 {
	if s.speed == nil {
		return 1
	}
	return s.speed(s.now, len(s.busy), s.inside())
}

func (s *server) advance(now float64) {
	s.progress += (now - s.now) * s.pace()
	s.now = now
}

func (s *server) plan() {
	s.due = min(s.now+max(s.busy.due()-s.progress, 0)/s.pace(), s.replies.due())
}

// step does what is due, which may give an answer.
func (s *server) step() (r request, answered bool) {
	s.advance(s.due)
	defer s.plan()
	if s.replies.due() == s.now {
		return s.replies.pop(), true
	}
	r = s.busy.pop()
	s.assign()
	away := s.transit + r.delay
	if away > 0 {
		r.due = s.now + away
		s.replies.push(r)
	}
	return r, away == 0
}

// A heap orders requests by due. With container/heap, allocation would take
// most of the simulation's time.
type heap []request

func (h heap) due() float64 {
	if len(h) == 0 {
		return never
	}
	return h[0].due
}

func (h *heap) push(r request) {
	*h = append(*h, r)
	h.lift(len(*h)-1, r)
}

func (h heap) lift(i int, r request) {
	for ; i > 0 && r.due < h[(i-1)/2].due; i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i] = r
}

func (h *heap) pop() request {
	all, last := *h, len(*h)-1
	first, i := all[0], 0
	for child := 1; child < last; i, child = child, 2*child+1 {
		if all[child+1].due < all[child].due {
			child++
		}
		all[i] = all[child]
	}
	all.lift(i, all[last])
	*h = all[:last]
	return first
}
