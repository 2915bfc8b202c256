package adaptive_test

import (
	"math/rand/v2"
	"testing"

	"golanes/wasm/scheduler"
)

// seeded runs a test on a service with a latency of 100 ms.
func seeded(capacity, tasks int, test func(j job)) {
	eachSeed(func(seed uint64) {
		j := plainJob(capacity, 100, 0.2)
		j.seed, j.tasks = seed, tasks
		test(j)
	})
}

func oneKey(int, *scheduler.Terms) int32 { return 1 }

func TestStaysPutWhileSomethingElseHoldsTasksBack(t *testing.T) {
	perKey := func(concurrency int64, rates ...scheduler.Rate) func(*scheduler.Scheduler) {
		limits := scheduler.KeyLimits{Concurrency: concurrency, MaxQueued: scheduler.Unlimited, Rates: rates}
		return func(s *scheduler.Scheduler) { s.SetPerKey(limits, 0) }
	}
	rate := func(rates ...scheduler.Rate) func(*scheduler.Scheduler) {
		return func(s *scheduler.Scheduler) { s.SetRates(rates, 0) }
	}
	// Each lets a task start every 10 ms, which takes 10 lanes.
	for name, shape := range map[string]func(*job){
		"an even rate":        func(j *job) { j.setUp = rate(scheduler.Rate{Limit: 1, Interval: 10}) },
		"a rate with bursts":  func(j *job) { j.setUp = rate(scheduler.Rate{Limit: 100, Interval: 1000}) },
		"a key's concurrency": func(j *job) { j.task, j.setUp = oneKey, perKey(10) },
		"a key's rate": func(j *job) {
			j.task, j.setUp = oneKey, perKey(scheduler.Unlimited, scheduler.Rate{Limit: 20, Interval: 200})
		},
		"a key's even rate": func(j *job) {
			j.task, j.setUp = oneKey, perKey(scheduler.Unlimited, scheduler.Rate{Limit: 1, Interval: 10})
		},
		"a slow producer": func(j *job) { j.interval = 10 },
	} {
		t.Run(name, func(t *testing.T) {
			seeded(1000, 5000, func(j job) {
				shape(&j)
				r := j.auto()
				// A producer's backlog from the first seconds is real demand.
				if j.interval > 0 {
					atMost(t, "the highest limit", float64(r.peak), 64)
				} else {
					atMost(t, "the highest limit", float64(r.peak), 32)
				}
				atLeast(t, "tasks in 10 ms", 10*r.rate, 0.95)
			})
		})
	}
}

func TestClimbsOnceARateIsLifted(t *testing.T) {
	seeded(100, 10_000, func(j job) {
		j.setUp = func(s *scheduler.Scheduler) { s.SetRates([]scheduler.Rate{{Limit: 1, Interval: 20}}, 0) }
		j.watch = once(10_000, func(s *scheduler.Scheduler, now float64) { s.SetRates(nil, now) })
		atLeast(t, "the last limit", float64(j.auto().last), 70)
	})
}

// once returns a watcher that acts at the first round from a time on.
func once(from float64, act func(*scheduler.Scheduler, float64)) func(*scheduler.Scheduler, float64, int64) {
	return func(s *scheduler.Scheduler, now float64, _ int64) {
		if now >= from {
			from = never
			act(s, now)
		}
	}
}

func TestCountsWeightRatherThanTasks(t *testing.T) {
	for name, weigh := range map[string]func(i int) int64{
		"equal":   func(int) int64 { return 10 },
		"unequal": func(i int) int64 { return 1 + int64(i*7%19) },
	} {
		t.Run(name, func(t *testing.T) {
			seeded(20, 6000, func(j job) {
				j.task = func(i int, terms *scheduler.Terms) int32 {
					terms.Weight = weigh(i)
					return 0
				}
				auto, best := j.auto(), j.fixed(210)
				atLeast(t, "the rate", auto.rate/best.rate, 0.85)
				atMost(t, "the latency", auto.latency/best.latency, 1.7)
			})
		})
	}
}

func TestKeepsItsLimitThroughAPause(t *testing.T) {
	seeded(50, 8000, func(j job) {
		j.interval = 1.5 // so that rounds go on while no task runs
		j.watch = func(s *scheduler.Scheduler, now float64, limit int64) {
			s.SetPaused(5000 < now && now < 6000)
			if now > 5000 {
				atLeast(t, "the limit", float64(limit), 30)
				atMost(t, "the limit", float64(limit), 100)
			}
		}
		j.auto()
	})
}

func TestStaysInItsRange(t *testing.T) {
	seeded(4, 1000, func(j job) {
		j.refusesAfter = 10
		j.watch = func(_ *scheduler.Scheduler, _ float64, limit int64) { atLeast(t, "the limit", float64(limit), 10) }
		j.run(10, 40)
	})
	seeded(200, 4000, func(j job) {
		r := j.run(10, 40)
		atMost(t, "the highest limit", float64(r.peak), 40)
		atLeast(t, "the rate", r.rate/j.fixed(40).rate, 0.9)
	})
}

func TestFollowsAssignmentsWhileTasksRun(t *testing.T) {
	for name, c := range map[string]struct{ before, after, want [2]int64 }{
		"fixed and low to adaptive":  {[2]int64{2, 2}, [2]int64{1, 1024}, [2]int64{35, 100}},
		"fixed and high to adaptive": {[2]int64{600, 600}, [2]int64{1, 1024}, [2]int64{35, 100}},
		"adaptive to fixed":          {[2]int64{1, 1024}, [2]int64{7, 7}, [2]int64{7, 7}},
		"a lower range":              {[2]int64{1, 1024}, [2]int64{1, 20}, [2]int64{15, 20}},
		"a higher range":             {[2]int64{1, 1024}, [2]int64{200, 300}, [2]int64{200, 300}},
		"a wider range":              {[2]int64{1, 5}, [2]int64{1, 1024}, [2]int64{35, 100}},
	} {
		t.Run(name, func(t *testing.T) {
			seeded(50, 25_000, func(j job) {
				j.setUp = func(s *scheduler.Scheduler) { s.SetConcurrency(c.before[0], c.before[1]) }
				j.watch = once(3000, func(s *scheduler.Scheduler, _ float64) { s.SetConcurrency(c.after[0], c.after[1]) })
				last := float64(j.auto().last)
				atLeast(t, "the last limit", last, float64(c.want[0]))
				atMost(t, "the last limit", last, float64(c.want[1]))
			})
		})
	}
}

func TestRecoversFromAnOutage(t *testing.T) {
	seeded(50, 15_000, func(j job) {
		j.refusesAfter = 50
		j.workers = func(now float64) int {
			if 5000 < now && now < 8000 {
				return 0
			}
			return 50
		}
		j.watch = func(_ *scheduler.Scheduler, now float64, limit int64) {
			if 7000 < now && now < 8000 {
				atMost(t, "the limit in the outage", float64(limit), 1)
			} else if now > 16_000 {
				atLeast(t, "the limit after it", float64(limit), 30)
			}
		}
		j.auto()
	})
}

func TestFollowsARefusingServiceDownAndUp(t *testing.T) {
	eachSeed(func(seed uint64) {
		j := kinds[3].job(seed)
		j.refusesAfter = j.latency / 5
		r := j.auto()
		atLeast(t, "the rate over the service's own", r.rate*j.latency*roundTrips/float64(j.tasks), 0.8)
		atMost(t, "the share refused", r.pushedBack, 0.02)
	})
}

func TestTasksThatTakeNoTimeLeaveTheLimitAlone(t *testing.T) {
	seeded(100, 2000, func(j job) {
		j.work = func(*rand.Rand) float64 { return 0 }
		atMost(t, "the highest limit", float64(j.run(3, 1024).peak), 3)
	})
}

func TestFindsTheLimitWithTasksQuickerThanTheClock(t *testing.T) {
	seeded(10, 50_000, func(j job) {
		j.tick = 5 * j.latency
		atLeast(t, "the rate", j.auto().rate*j.latency/10, 0.85)
	})
}

func TestComesDownSoonWheneverCapacityFalls(t *testing.T) {
	// The fall meets the search at a different point of its cycle each time.
	for fall := 4000.0; fall < 6000; fall += 100 {
		j := plainJob(80, 100, 0.2)
		j.tasks = 6000
		j.workers = func(now float64) int {
			if now > fall {
				return 20
			}
			return 80
		}
		j.watch = func(_ *scheduler.Scheduler, now float64, limit int64) {
			if now > fall+5000 {
				atMost(t, "the limit", float64(limit), 45)
			}
		}
		j.auto()
	}
}
