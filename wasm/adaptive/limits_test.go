package adaptive_test

import (
	"math/rand/v2"
	"testing"

	"golanes/wasm/adaptive"
	"golanes/wasm/rate"
	"golanes/wasm/scheduler"
)

func withRate(limit, interval float64) func(*scheduler.Scheduler) {
	return func(s *scheduler.Scheduler) { s.SetRates(0, []rate.Rate{{Limit: limit, Interval: interval}}, 0) }
}

func withinRange(s *scheduler.Scheduler, limits [2]int64) {
	s.SetConcurrency(0, &scheduler.Concurrency{Min: limits[0], Max: limits[1]})
}

func TestStaysPutWhileSomethingElseHoldsTasksBack(t *testing.T) {
	// Each lets a task start every 10 ms, which takes 10 lanes.
	for name, shape := range map[string]func(*job){
		"an even rate":       func(j *job) { j.setUp = withRate(1, 10) },
		"a rate with bursts": func(j *job) { j.setUp = withRate(20, 200) },
		"a slow producer":    func(j *job) { j.arrival = func(task int) float64 { return 10 * float64(task) } },
	} {
		t.Run(name, func(t *testing.T) {
			seeded(1000, 3000, func(j job) {
				shape(&j)
				r := j.auto()
				// One step of the opening triples the most that ever runs.
				atMost(t, "the highest limit", r.peak, 64)
				atLeast(t, "tasks in 10 ms", 10*r.rate, 0.95)
			})
		})
	}
}

func TestClimbsOnceARateIsLifted(t *testing.T) {
	seeded(100, 10_000, func(j job) {
		j.setUp = withRate(1, 20)
		j.watch = once(10_000, func(s *scheduler.Scheduler, now float64) { s.SetRates(0, nil, now) })
		atLeast(t, "the last limit", j.auto().last, 70)
	})
}

// once returns a watcher that acts at the first round from a time on.
func once(from float64, act func(*scheduler.Scheduler, float64)) func(*scheduler.Scheduler, float64, float64) {
	return func(s *scheduler.Scheduler, now, _ float64) {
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
				j.weight = weigh
				auto, best := j.auto(), j.fixed(210)
				atLeast(t, "the rate", auto.rate/best.rate, 0.85)
				atMost(t, "the latency", auto.latency/best.latency, 1.7)
			})
		})
	}
}

func TestKeepsItsLimitThroughAPause(t *testing.T) {
	seeded(50, 8000, func(j job) {
		j.arrival = func(task int) float64 { return 1.5 * float64(task) } // so that rounds go on while no task runs
		j.watch = func(s *scheduler.Scheduler, now, limit float64) {
			s.SetPaused(5000 < now && now < 6000)
			if now > 5000 {
				atLeast(t, "the limit", limit, 30)
				atMost(t, "the limit", limit, 100)
			}
		}
		j.auto()
	})
}

func TestStaysInItsRange(t *testing.T) {
	seeded(4, 1000, func(j job) {
		j.shed(10, 0, refused)
		j.watch = func(_ *scheduler.Scheduler, _, limit float64) { atLeast(t, "the limit", limit, 10) }
		j.within(10, 40)
	})
	seeded(200, 4000, func(j job) {
		r := j.within(10, 40)
		atMost(t, "the highest limit", r.peak, 40)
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
				j.setUp = func(s *scheduler.Scheduler) { withinRange(s, c.before) }
				j.watch = once(3000, func(s *scheduler.Scheduler, _ float64) { withinRange(s, c.after) })
				last := j.auto().last
				atLeast(t, "the last limit", last, float64(c.want[0]))
				atMost(t, "the last limit", last, float64(c.want[1]))
			})
		})
	}
}

func TestFallsToOneInAnOutageAndComesBack(t *testing.T) {
	seeded(50, 15_000, func(j job) {
		j.shed(50, 0, refused)
		j.workers = func(now float64) int {
			if 5000 < now && now < 8000 {
				return 0
			}
			return 50
		}
		j.watch = func(_ *scheduler.Scheduler, now, limit float64) {
			if 7000 < now && now < 8000 {
				atMost(t, "the limit in the outage", limit, 1)
			} else if now > 16_000 {
				atLeast(t, "the limit after it", limit, 30)
			}
		}
		j.auto()
	})
}

func TestFollowsARefusingServiceDownAndUp(t *testing.T) {
	eachSeed(func(seed uint64) {
		j := queueingKinds[3].job(seed)
		j.retries = 0
		j.shed(j.latency/5, 0, refused)
		r := j.auto()
		atLeast(t, "the rate over the service's own", r.rate*j.latency*roundTrips/float64(j.tasks), 0.8)
		atMost(t, "the share refused", r.pushedBack, 0.02)
	})
}

func TestTasksThatTakeNoTimeLeaveTheLimitAlone(t *testing.T) {
	seeded(100, 2000, func(j job) {
		j.work = func(*rand.Rand) float64 { return 0 }
		atMost(t, "the highest limit", j.auto().peak, adaptive.DefaultInitial)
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
		j.watch = func(_ *scheduler.Scheduler, now, limit float64) {
			if now > fall+5000 {
				atMost(t, "the limit", limit, 45)
			}
		}
		j.auto()
	}
}

func TestSpacesAttemptsAtADeadServiceAndThenGivesUp(t *testing.T) {
	for _, how := range []answer{refused, dropped} {
		j := plainJob(10, 100, 0.2)
		j.tasks, j.refusalTime, j.gate, j.trace = 1000, 10, chance(1, how), true
		r := j.auto()
		atMost(t, "attempts in the first two minutes", within(r.starts, 0, 2*minute), 150)
		atMost(t, "attempts in the second", within(r.starts, minute, 2*minute), 16)
		atLeast(t, "attempts in the second", within(r.starts, minute, 2*minute), 14)
		atMost(t, "the job's time", r.time, 2*minute+15*second)
	}
}

func TestAStallOfTheEventLoopLeavesTheLimitAlone(t *testing.T) {
	for _, stall := range []float64{150, 300, 1000, 5000} {
		seeded(100, 9000, func(j job) {
			j.timeout = 800
			j.stalled = func(now float64) float64 { return either(now > 4000, 4000+stall, 0) }
			j.watch = func(_ *scheduler.Scheduler, now, limit float64) {
				if now > 4000 && limit < 60 {
					t.Fatalf("after a stall of %g ms the limit is %g", stall, limit)
				}
			}
			j.auto()
		})
	}
}

func TestFindsAServiceThatHasCollapsedBehindItsTimeouts(t *testing.T) {
	for _, timeout := range []float64{400, 1500} {
		seeded(100, 5600, func(j job) {
			j.timeout, j.trace = timeout, true
			j.workers = func(now float64) int { return either(now < 5*second, 100, 4) }
			r := j.auto()
			// It goes on working at the calls that were given up.
			atLeast(t, "the share of its capacity", within(r.successes, 17*second, 27*second)/400, 0.8)
			atMost(t, "the share failed", r.failed, 0.01)
		})
	}
}

func TestAFewDeadHostsDoNotDrawOutTheEndOfAJob(t *testing.T) {
	seeded(1000, 2000, func(j job) {
		j.refusalTime = j.latency
		j.gate = func(_ *server, r *request) answer { return either(r.task%100 == 0, dropped, served) }
		atMost(t, "the job's time", j.auto().time, 3*second)
	})
}

func TestAJobEndsIfItsServiceHangsForGood(t *testing.T) {
	seeded(50, 2000, func(j job) {
		j.timeout = second
		j.gate = func(s *server, _ *request) answer { return either(s.now > 2*second, ignored, served) }
		// One at a time, its 5,000 attempts would take well over an hour.
		atMost(t, "the job's time", j.auto().time, 10*minute)
	})
}

func TestOrdinaryErrorsCountAsLoadOnTheService(t *testing.T) {
	seeded(30, 30_000, func(j job) {
		j.gate, j.retries = chance(0.7, failed), 0
		atMost(t, "the latency over the unloaded", j.auto().latency/j.latency, 1.7)
	})
}
