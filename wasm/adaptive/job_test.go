package adaptive_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"golanes/wasm/adaptive"
	"golanes/wasm/scheduler"
)

// A job sends tasks through real schedulers to simulated services.
type job struct {
	service
	seed     uint64
	capacity int     // the load that gets the most from the service
	latency  float64 // the mean time of a request when it has room
	tasks    int
	ideal    float64 // the least time that a quota allows the job; 0 if there is none

	hosts  []service            // in place of service
	hostOf func(task int) int   // nil for host 0
	keyed  bool                 // each host is a key, whose limit adapts if the scheduler's does
	weight func(task int) int64 // nil for 1

	retries  int64
	timeout  float64 // 0 for none
	unthrown bool    // the function returns a refusal, so the task is not retried
	doomed   float64 // the share of tasks that fail at any limit

	clients int     // schedulers that take tasks from the job; 0 for one
	stagger float64 // between the first tasks of two of them

	arrival func(task int) float64    // nil if all are there from the start
	tick    float64                   // the resolution of the scheduler's clock; 0 for exact
	stalled func(now float64) float64 // until when the event loop stands still
	// loopTime is what the event loop spends on a start, and on an answer. A start on a
	// new lane, which has to connect, takes three times that.
	loopTime float64

	setUp func(*scheduler.Scheduler)
	// watch is called after every round. What it changes shows in the next.
	watch func(s *scheduler.Scheduler, now, limit float64)
	// trace keeps the times of each start and success, and each task's wait.
	trace bool
}

type result struct {
	time       float64
	rate       float64 // successes a millisecond
	latency    float64 // their mean
	failed     float64 // the share of tasks
	pushedBack float64 // attempts that timed out or were turned away, over tasks
	fairness   float64 // the fewest successes of a client over the most, once all have begun
	peak, last float64 // limits

	starts, successes, waits []float64
}

type attempt struct {
	id                 int64
	task               int32
	addedAt, startedAt float64
	mayRetry           bool
}

// A client is a scheduler and its host.
type client struct {
	scheduler.Scheduler
	attempts  []attempt // by slot
	free      []int32
	known     []bool // by key
	unstarted int
	limit     float64
	wake      float64
	successes float64
}

type run struct {
	job
	result
	concurrency scheduler.Concurrency
	now         float64
	servers     []server
	all         []client
	round       scheduler.Round
	inbox       []request
	busyUntil   float64 // the event loop
	lanes       int32   // that have been used

	added, ended, succeeded int
	ids                     int64
}

func (j job) auto() result { return j.within(1, 1024) }

func (j job) fixed(limit int) result { return j.within(int64(limit), int64(limit)) }

func (j job) within(least, most int64) result {
	r := &run{job: j, concurrency: scheduler.Concurrency{Min: least, Max: most, Initial: adaptive.DefaultInitial}}
	r.open()
	for r.ended < j.tasks {
		r.step()
	}
	r.time, r.rate = r.now, float64(r.succeeded)/r.now
	r.result.latency /= float64(r.succeeded)
	r.failed = 1 - float64(r.succeeded)/float64(j.tasks)
	r.pushedBack /= float64(j.tasks)
	var shares []float64
	for i := range r.all {
		shares = append(shares, r.all[i].successes)
	}
	r.fairness = slices.Min(shares) / slices.Max(shares)
	return r.result
}

func (r *run) open() {
	hosts, random := r.hosts, rand.New(rand.NewPCG(r.seed, 1))
	if hosts == nil {
		hosts = []service{r.service}
	}
	for _, host := range hosts {
		r.servers = append(r.servers, server{service: host, random: random, due: never})
	}
	r.all = make([]client, max(r.clients, 1))
	for i := range r.all {
		c := &r.all[i]
		c.Open(&scheduler.Config{MaxHold: 3_600_000, Seed: int64(r.seed) + int64(i), Epoch: float64(r.seed % 1e12)})
		c.SetConcurrency(0, &r.concurrency)
		c.attempts, c.known, c.wake = make([]attempt, 1), make([]bool, len(hosts)+1), float64(i)*r.stagger
		if r.setUp != nil {
			r.setUp(&c.Scheduler)
		}
	}
}

// step goes on to the next thing that happens.
func (r *run) step() {
	s, c := &r.servers[0], 0
	for i := range r.servers {
		if r.servers[i].due < s.due {
			s = &r.servers[i]
		}
	}
	for i := range r.all {
		if r.all[i].wake < r.all[c].wake {
			c = i
		}
	}
	if r.now = min(s.due, r.all[c].wake); r.now == never {
		panic("the job is stuck")
	}
	if s.due == r.now {
		reply, answered := s.step()
		if !answered {
			return
		}
		r.inbox, c = append(r.inbox, reply), int(reply.client)
	}
	if r.busyUntil > r.now {
		r.all[c].wake = r.busyUntil
		return
	}
	r.busyUntil = r.now + r.loopTime*float64(len(r.inbox))
	if r.stalled != nil && r.stalled(r.now) > r.now {
		r.all[c].wake = r.stalled(r.now)
		return
	}
	if r.stalled != nil {
		r.serve(c) // timers come before I/O
	}
	for _, reply := range r.inbox {
		r.receive(&r.all[c], reply)
	}
	r.inbox = r.inbox[:0]
	r.serve(c)
}

func (r *run) clock() float64 {
	if r.tick == 0 {
		return r.now
	}
	return math.Floor(r.now/r.tick) * r.tick
}

// serve lets a client carry out rounds until it has to wait.
func (r *run) serve(index int) {
	c := &r.all[index]
	for again := true; again; {
		arrival := r.produce(c)
		c.Decide(r.clock(), &r.round)
		c.limit = r.round.Limit
		starts, idleAt := r.ids, r.busyUntil
		for _, command := range r.round.Commands[:r.round.Count] {
			r.obey(index, command)
		}
		c.Spent(r.busyUntil-idleAt, int32(r.ids-starts))
		r.peak, r.last = max(r.peak, c.limit), c.limit
		if r.watch != nil {
			r.watch(&c.Scheduler, r.now, c.limit)
		}
		again = r.round.Next >= scheduler.NextSoon || c.unstarted == 0 && arrival == r.now
		if c.wake = max(r.round.Wake, r.now) + r.tick + 1e-6; arrival > r.now {
			c.wake = min(c.wake, arrival)
		}
	}
}

// produce adds tasks, reading ahead as a collection does, and returns when the next arrives.
func (r *run) produce(c *client) float64 {
	for ; r.added < r.tasks; r.added++ {
		if r.arrival != nil {
			if at := r.arrival(r.added); at > r.now {
				return at
			}
		} else if !r.keyed && float64(c.unstarted) > c.limit {
			return r.now
		}
		r.add(c)
	}
	return never
}

func (r *run) add(c *client) {
	if len(c.free) == 0 {
		c.free, c.attempts = append(c.free, int32(len(c.attempts))), append(c.attempts, attempt{})
	}
	slot, key := c.free[len(c.free)-1], int32(0)
	c.free = c.free[:len(c.free)-1]
	c.attempts[slot] = attempt{task: int32(r.added), addedAt: r.now}
	c.unstarted++

	terms := scheduler.Terms{Weight: 1, Cost: scheduler.NoCost, Timeout: never, Deadline: never}
	terms.Retry = scheduler.Retry{Retries: r.retries, Delay: 100, MaxDelay: 30_000}
	if r.timeout > 0 {
		terms.Timeout = r.timeout
	}
	if r.weight != nil {
		terms.Weight = r.weight(r.added)
	}
	if r.keyed {
		key = int32(r.host(r.added) + 1)
		if !c.known[key] && r.concurrency.Min < r.concurrency.Max {
			c.SetConcurrency(key, &r.concurrency)
		}
		c.known[key] = true
	}
	c.SetTerms(&terms)
	c.Add(slot, key, 0, r.clock())
}

func (r *run) host(task int) int {
	if r.hostOf == nil {
		return 0
	}
	return r.hostOf(task)
}

func (r *run) obey(index int, command scheduler.Command) {
	c := &r.all[index]
	switch command.Kind {
	case scheduler.CommandStart:
		c.Began(1)
		a := &c.attempts[command.Slot]
		r.ids++
		a.id, a.startedAt, a.mayRetry = r.ids, r.now, command.MayRetry == 1
		if command.Attempt == 1 {
			c.unstarted--
		}
		if r.trace {
			r.starts, r.waits = append(r.starts, r.now), append(r.waits, r.now-a.addedAt)
		}
		r.busyUntil += either(command.Lane >= r.lanes, 3*r.loopTime, r.loopTime)
		r.lanes = max(r.lanes, command.Lane+1)
		sent := request{id: a.id, task: a.task, slot: command.Slot, client: int16(index), delay: r.busyUntil - r.now}
		r.servers[r.host(int(a.task))].accept(sent, r.now)
	case scheduler.CommandTimeOut: // the service works on, unaware
		r.pushedBack++
		r.fail(c, command.Slot, scheduler.PushBack{}, true)
	case scheduler.CommandRelease:
		c.known[command.Slot] = false
	}
}

func (r *run) receive(c *client, reply request) {
	a := &c.attempts[reply.slot]
	if a.id != reply.id {
		return
	}
	switch reply.answer {
	case served, cached:
		c.Succeed(reply.slot, r.clock())
		r.succeeded++
		r.result.latency += r.now - a.startedAt
		if r.now >= float64(r.clients)*r.stagger {
			c.successes++
		}
		if r.trace {
			r.successes = append(r.successes, r.now)
		}
		r.finish(c, reply.slot)
	case refused:
		r.pushedBack++
		r.fail(c, reply.slot, scheduler.PushBack{Kind: scheduler.PushBackRefusal, WaitMs: reply.wait}, !r.unthrown)
	case dropped:
		r.pushedBack++
		r.fail(c, reply.slot, scheduler.PushBack{Kind: scheduler.PushBackLoad}, true)
	default:
		r.fail(c, reply.slot, scheduler.PushBack{}, true)
	}
}

func (r *run) fail(c *client, slot int32, pushBack scheduler.PushBack, thrown bool) {
	retry := thrown && c.attempts[slot].mayRetry
	c.End(slot, &scheduler.Ending{Failed: thrown, Retry: retry, PushBack: pushBack}, r.clock())
	if c.attempts[slot].id = 0; !retry {
		r.finish(c, slot)
	}
}

func (r *run) finish(c *client, slot int32) {
	c.attempts[slot].id = 0
	c.free = append(c.free, slot)
	r.ended++
}
