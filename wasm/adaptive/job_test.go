package adaptive_test

import (
	"math"
	"math/rand/v2"

	"golanes/wasm/scheduler"
)

// A job sends tasks through the real scheduler to a simulated service.
type job struct {
	service
	seed     uint64
	capacity int     // the most that the service can work on at full speed
	latency  float64 // the mean time of a request when it has room
	tasks    int
	timeout  float64 // 0 for none
	tick     float64 // the resolution of the scheduler's clock; 0 for exact
	interval float64 // between one task's arrival and the next

	task  func(i int, terms *scheduler.Terms) (key int32)
	setUp func(*scheduler.Scheduler)
	// watch is called after every round. What it changes shows in the next.
	watch func(s *scheduler.Scheduler, now float64, limit int64)
}

type result struct {
	rate       float64 // successes a millisecond
	latency    float64 // their mean
	pushedBack float64 // the share of tasks that timed out or were refused
	peak, last int64   // limits
}

// readAhead is more than any limit, so that a queue of this many never runs dry.
const readAhead = 2100

type run struct {
	job
	scheduler *scheduler.Scheduler
	server    server
	attempts  [readAhead + 1]struct {
		id        int64
		startedAt float64
	}
	free                                []int32
	added, ended, successes, pushedBack int
	result                              result
}

func (j job) auto() result { return j.run(1, 1024) }

func (j job) fixed(limit int) result { return j.run(int64(limit), int64(limit)) }

func (j job) run(least, most int64) result {
	r := &run{job: j, scheduler: scheduler.New(scheduler.Config{MaxQueued: scheduler.Unlimited})}
	r.server = server{service: j.service, random: rand.New(rand.NewPCG(j.seed, 1))}
	for slot := range int32(min(readAhead, 2*most)) {
		r.free = append(r.free, slot+1)
	}
	r.scheduler.SetConcurrency(least, most)
	if j.setUp != nil {
		j.setUp(r.scheduler)
	}
	for r.ended < j.tasks {
		deadline := min(r.produce(), r.decide())
		if r.ended == j.tasks {
			break
		}
		if reply, ok := r.server.next(deadline); ok && r.attempts[reply.slot].id == reply.id {
			r.receive(reply)
		}
	}
	r.result.rate = float64(r.successes) / r.server.now
	r.result.latency /= float64(r.successes)
	r.result.pushedBack = float64(r.pushedBack) / float64(j.tasks)
	return r.result
}

func (r *run) clock() float64 {
	if r.tick == 0 {
		return r.server.now
	}
	return math.Floor(r.server.now/r.tick) * r.tick
}

// produce adds the tasks that have arrived, and returns when the next will.
func (r *run) produce() float64 {
	for ; r.added < r.tasks && len(r.free) > 0; r.added++ {
		if arrival := float64(r.added) * r.interval; arrival > r.server.now {
			return arrival
		}
		slot := r.free[len(r.free)-1]
		r.free = r.free[:len(r.free)-1]
		if r.timeout == 0 && r.task == nil {
			r.scheduler.Add(slot, 0, nil, false, r.clock())
			continue
		}
		terms, key := scheduler.Terms{Weight: 1, Timeout: never}, int32(0)
		if r.timeout > 0 {
			terms.Timeout = r.timeout
		}
		if r.task != nil {
			key = r.task(r.added, &terms)
		}
		r.scheduler.Add(slot, key, &terms, false, r.clock())
	}
	return never
}

// decide carries out a round, and returns when the next is due.
func (r *run) decide() float64 {
	now := r.clock()
	round := r.scheduler.Decide(now)
	for _, command := range round.Commands {
		switch command.Kind {
		case scheduler.CommandStart:
			r.scheduler.Began(now)
			r.attempts[command.Slot].id, r.attempts[command.Slot].startedAt = command.ID, r.server.now
			r.server.accept(request{id: command.ID, slot: command.Slot})
		case scheduler.CommandTimeOut: // the service works on, unaware
			r.pushedBack++
			r.end(command.Slot, scheduler.Ending{Outcome: scheduler.OutcomeTimeout})
		}
	}
	r.result.peak, r.result.last = max(r.result.peak, round.Limit), round.Limit
	if r.watch != nil {
		r.watch(r.scheduler, now, round.Limit)
	}
	if round.Next >= scheduler.NextSoon {
		return r.server.now
	}
	return round.Wake + r.tick + 1e-6
}

func (r *run) receive(reply request) {
	ending := scheduler.Ending{Outcome: scheduler.OutcomeError}
	switch reply.answer {
	case served:
		ending.Outcome = scheduler.OutcomeOK
		r.successes++
		r.result.latency += r.server.now - r.attempts[reply.slot].startedAt
	case refused:
		ending.Overload = true
		r.pushedBack++
	}
	r.end(reply.slot, ending)
}

func (r *run) end(slot int32, ending scheduler.Ending) {
	r.scheduler.End(slot, ending, r.clock())
	r.attempts[slot].id = -1
	r.free = append(r.free, slot)
	r.ended++
}
