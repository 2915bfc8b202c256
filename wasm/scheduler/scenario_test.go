package scheduler_test

import (
	"slices"
	"testing"

	. "golanes/wasm/scheduler"
)

// These run on the same host as the random scripts, so the model and the
// invariants check every round of them too.

var succeeded = Ending{Outcome: OutcomeOK}

func scenario(t *testing.T, concurrency int64) *host {
	h := newHost(t, Config{MaxQueued: Unlimited, History: Unlimited, Grace: 1000})
	h.setConcurrency(concurrency)
	return h
}

// with returns the default options, changed.
func with(change func(*Terms)) *Terms {
	terms := plain
	change(&terms)
	return &terms
}

// work runs every task to its end, each taking the time given for its id.
func (h *host) work(durations ...float64) {
	for h.flush(); h.tasks != nil; h.sleep(h.now) {
		h.now++
		for _, t := range where(h.tasks, (*hostTask).inAttempt) {
			if h.now-t.record.StartedAt >= durations[int(t.id)%len(durations)] {
				h.end(t, succeeded)
				h.flush()
			}
		}
		if h.now > 10_000 {
			h.failf("task %d never ends", h.tasks[0].id)
		}
	}
}

// expect compares one field of the finished records, in the order in which they finished.
func expect[T comparable](h *host, what string, field func(Record) T, want ...T) {
	h.t.Helper()
	var got []T
	for _, r := range h.finished {
		got = append(got, field(r))
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("%s are %v; want %v", what, got, want)
	}
}

func id(r Record) int64          { return r.ID }
func lane(r Record) int32        { return r.Lane }
func startedAt(r Record) float64 { return r.StartedAt }

func TestAFreedLaneTakesTheNextTask(t *testing.T) {
	h := scenario(t, 2)
	for range 4 {
		h.add(keyless, nil, true)
	}
	h.work(1000, 500, 300, 400)
	expect(h, "the tasks, counted from 1,", func(r Record) int64 { return r.ID + 1 }, 2, 3, 1, 4)
	expect(h, "the lanes", lane, 1, 1, 0, 1)
}

func TestARateHoldsAcrossAWindowsEdge(t *testing.T) {
	h := scenario(t, Unlimited)
	h.setRates(Rate{Limit: 5, Interval: 100})
	for _, at := range []float64{0, 99, 99, 99, 99, 101, 101, 101, 101, 101} {
		h.sleep(at)
		h.add(keyless, nil, true)
		h.flush()
	}
	h.work(1)
	expect(h, "the starts", startedAt, 0, 99, 99, 99, 99, 101, 199, 199, 199, 199)
}

func TestARateSetAgainAtOnceStillCounts(t *testing.T) {
	h := scenario(t, Unlimited)
	rate := Rate{Limit: 1, Interval: 100}
	h.setRates(rate)
	h.add(keyless, nil, true)
	h.flush()
	h.setRates()
	h.setRates(rate)
	h.add(keyless, nil, true)
	h.add(keyless, nil, true)
	h.work(1)
	expect(h, "the starts", startedAt, 0, 0, 100)
}

func TestAWakeUpIsNeverRoundedToBeforeTheWindowOpens(t *testing.T) {
	h := scenario(t, Unlimited)
	h.model, h.now = nil, 136
	h.setRates(Rate{Limit: 1, Interval: 0.7})
	h.add(keyless, nil, true)
	second := h.add(keyless, nil, true)
	h.flush()
	h.now = h.wake
	if h.flush(); second.phase != running {
		t.Errorf("the second task has not started at %v", h.now)
	}
}

func TestKeysTakeTurns(t *testing.T) {
	h := scenario(t, 1)
	for _, key := range []string{"a", "a", "a", keyless, keyless, "b"} {
		h.add(key, nil, true)
	}
	h.work(1)
	expect(h, "the tasks", id, 0, 3, 5, 1, 4, 2)
}

func TestLightTasksDoNotOvertakeAHeavyOne(t *testing.T) {
	h := scenario(t, 2)
	for _, weight := range []int64{1, 5, 1} {
		h.add(keyless, with(func(o *Terms) { o.Weight = weight }), true)
	}
	h.work(10)
	expect(h, "the starts", startedAt, 0, 10, 20)
}

func TestATimedOutFunctionKeepsItsLaneUntilItsGraceEnds(t *testing.T) {
	h := scenario(t, 1)
	for range 3 {
		h.add(keyless, with(func(o *Terms) { o.Timeout = 10 }), true)
	}
	h.work(40, never, 1)
	expect(h, "the starts", startedAt, 0, 40, 1050)
}

func TestARetryWaitsForTheRate(t *testing.T) {
	h := scenario(t, 1)
	h.setRates(Rate{Limit: 2, Interval: 100})
	task := h.add(keyless, with(func(o *Terms) { o.Retries = 2 }), true)
	for range 2 {
		h.flush()
		h.end(task, Ending{Outcome: OutcomeError, Retry: true})
	}
	h.work(1)
	expect(h, "the starts", startedAt, 0, 0, 100)
}

func TestRetryDelaysSpreadOverTheirWholeRange(t *testing.T) {
	h := scenario(t, 1)
	task := &hostTask{Terms: Terms{Delay: 100, MaxDelay: never}, attempts: 1}
	var tenths [10]int
	for range 1000 {
		tenths[int(h.retryTime(task)-50)/5]++
	}
	if slices.Min(tenths[:]) < 60 {
		t.Errorf("of 1,000 delays, the tenths of the range got %v", tenths)
	}
}

func TestAHeldKeyHoldsBackNoOther(t *testing.T) {
	h := scenario(t, 1)
	first := h.add("a", nil, true)
	h.add("a", nil, true)
	h.flush()
	h.hold(first, 2000, false)
	h.end(first, Ending{Outcome: OutcomeError, Overload: true})
	h.add("b", nil, true)
	h.work(1)
	expect(h, "the tasks", id, 0, 2, 1)
	expect(h, "the starts", startedAt, 0, 0, 2000)
}

func TestASuspendedTaskResumesFirstAndDespiteAPause(t *testing.T) {
	h := scenario(t, 1)
	parent := h.add(keyless, nil, true)
	h.flush()
	child := h.add(keyless, nil, true)
	h.suspend(parent)
	h.flush()
	h.add(keyless, with(func(o *Terms) { o.Priority = 9 }), true)
	h.setPaused(true)
	h.end(child, succeeded)
	h.resume(parent)
	if h.flush(); parent.phase != running {
		t.Fatal("the parent has not resumed")
	}
	h.drain()
	expect(h, "the tasks", id, 0, 1, 0, 2)
}
