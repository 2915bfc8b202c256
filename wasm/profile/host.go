//go:build !js

package main

import (
	"math"
	"time"

	"golanes/wasm/batch"
	"golanes/wasm/batch/schema"
	"golanes/wasm/rate"
	"golanes/wasm/scheduler"
)

// A job is tasks that end at once, and are added in waves.
type job struct {
	seconds          time.Duration
	wave             int32
	keys, priorities int32
	timeout          float64
	retries          int64
	adapts           bool
	rates            []rate.Rate
}

// run plays the host of a job.
func (j job) run() {
	inf := math.Inf(1)
	e := batch.Encoder{Server: new(batch.Server).Start()}
	e.Open(&scheduler.Config{})
	e.SetConcurrency(0, &scheduler.Concurrency{Min: 10, Max: 10})
	if j.adapts {
		e.SetConcurrency(0, &scheduler.Concurrency{Min: 8, Max: 12})
	}
	e.SetRates(0, j.rates, 0)
	terms := scheduler.Terms{Weight: 1, Cost: scheduler.NoCost, Timeout: inf, Deadline: inf}
	if terms.Retry.Retries = j.retries; j.timeout > 0 {
		terms.Timeout = j.timeout
	}
	e.SetTerms(&terms)
	now := 0.0
	for start := time.Now(); time.Since(start) < j.seconds*time.Second; {
		j.add(&e)
		for left := j.wave; left > 0; {
			now++
			left -= play(&e, e.Send(schema.CallDecide, now))
		}
	}
}

func (j job) add(e *batch.Encoder) {
	for slot := int32(1); slot <= j.wave; slot++ {
		switch {
		case j.keys > 0:
			if slot <= j.keys {
				e.SetConcurrency(slot, &scheduler.Concurrency{Min: 2, Max: 2})
			}
			e.Add(slot, 1+(slot-1)%j.keys, 0, 0)
		case j.priorities > 0:
			e.Add(slot, 0, float64(slot*7%j.priorities), 0)
		default:
			e.AddSimple(slot)
		}
		if slot%100 == 0 {
			e.Send(schema.CallApply, 0)
		}
	}
}

// play fails each start that has a retry left, and returns how many succeeded.
func play(e *batch.Encoder, round *scheduler.Round) (succeeded int32) {
	for _, c := range round.Commands[:round.Count] {
		if c.Kind != scheduler.CommandStart {
			continue
		}
		if e.Began(1); c.MayRetry != 0 {
			e.End(c.Slot, &scheduler.Ending{Failed: true, Retry: true}, 0)
		} else {
			e.Succeed(c.Slot)
			succeeded++
		}
	}
	return succeeded
}
