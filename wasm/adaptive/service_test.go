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

	refusesAfter float64 // if above 0 there is no backlog, and a refusal takes this long
	errors       float64 // the share of requests that fail whatever the load
	hangs        float64 // the share that are never answered
	cached       float64 // the share that are answered at once, by no worker
}

type answer uint8

const (
	served answer = iota
	failed
	refused
)

type request struct {
	due    float64
	work   float64
	id     int64
	slot   int32
	answer answer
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
}

func (s *server) accept(r request) {
	r.work = s.work(s.random)
	switch draw := s.random.Float64(); {
	case draw < s.hangs:
	case draw < s.cached:
		r.due = s.now
		s.replies.push(r)
	case s.refusesAfter > 0 && len(s.busy) >= s.workers(s.now):
		r.due, r.answer = s.now+s.refusesAfter, refused
		s.replies.push(r)
	default:
		if draw < s.errors {
			r.work, r.answer = r.work*s.random.Float64(), failed
		}
		s.backlog = append(s.backlog, r)
		s.assign()
	}
}

func (s *server) assign() {
	for len(s.backlog) > 0 && len(s.busy) < s.workers(s.now) {
		r := s.backlog[0]
		s.backlog = s.backlog[1:]
		r.due = s.progress + r.work
		s.busy.push(r)
	}
}

// next runs until an answer is due, or else until deadline.
func (s *server) next(deadline float64) (r request, answered bool) {
	speed := 1.0
	if s.speed != nil {
		speed = s.speed(s.now, len(s.busy), len(s.busy)+len(s.backlog))
	}
	finish := s.now + max(s.busy.due()-s.progress, 0)/speed
	until := min(finish, s.replies.due(), deadline)
	if until == never {
		panic("the job is stuck")
	}
	s.progress += (until - s.now) * speed
	s.now = until
	switch until {
	case finish:
		r = s.busy.pop()
		s.assign()
		return r, true
	case s.replies.due():
		return s.replies.pop(), true
	}
	return r, false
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
