package scheduler_test

import (
	"testing"

	. "golanes/wasm/scheduler"
)

// A crowd is a scheduler with 100,000 tasks, in slots from 1, to which
// something then happens all at once. Each test counts the rounds that follow:
// too few, and one of them did work in proportion to the crowd.
type crowd struct {
	*Scheduler
	t *testing.T
}

const (
	crowdSize   = 100_000
	leastRounds = crowdSize / 10_000
	mostRounds  = crowdSize / 50
)

type tally map[Kind]int

func newCrowd(t *testing.T, maxQueued int64) crowd {
	s := New(Config{MaxQueued: maxQueued, Grace: 100})
	s.SetConcurrency(Unlimited, Unlimited)
	return crowd{s, t}
}

func (c crowd) fill(ownKeys bool, options *Terms) {
	for slot := int32(1); slot <= crowdSize; slot++ {
		var key int32
		if ownKeys {
			key = slot
		}
		c.Add(slot, key, options, true, 0)
	}
}

func (c crowd) endAll(ending Ending) {
	for slot := int32(1); slot <= crowdSize; slot++ {
		c.End(slot, ending, 0)
	}
}

// expect plays rounds until the scheduler is at rest, and counts their commands.
func (c crowd) expect(now float64, want tally) {
	c.t.Helper()
	got, rounds := tally{}, 0
	for next := NextNow; (next == NextNow || next == NextSoon) && rounds <= mostRounds; rounds++ {
		round := c.Decide(now)
		if len(round.Commands) > MaxCommands {
			c.t.Fatalf("a round has %d commands", len(round.Commands))
		}
		for _, command := range round.Commands {
			got[command.Kind]++
			switch command.Kind {
			case CommandStart:
				c.Began(now)
			case CommandAbandon:
				c.End(command.Slot, Ending{Outcome: OutcomeTimeout}, now)
			case CommandQueueFull, CommandCostTooHigh, CommandCostMissing:
				c.Cancel(command.Slot)
			}
		}
		next = round.Next
	}
	if rounds < leastRounds || rounds > mostRounds {
		c.t.Errorf("at %v it took %d rounds; want %d to %d", now, rounds, leastRounds, mostRounds)
	}
	for kind := CommandStart; kind <= CommandRelease; kind++ {
		if got[kind] != want[kind] {
			c.t.Fatalf("at %v the commands by kind are %v; want %v", now, got, want)
		}
	}
}

func keyRate(limit, interval float64) KeyLimits {
	return KeyLimits{Concurrency: Unlimited, MaxQueued: Unlimited, Rates: []Rate{{Limit: limit, Interval: interval}}}
}

func TestRoundsAreBoundedWhenACrowdTimesOut(t *testing.T) {
	c := newCrowd(t, Unlimited)
	c.fill(false, with(func(o *Terms) { o.Timeout = 10 }))
	c.expect(0, tally{CommandStart: crowdSize})
	c.expect(10, tally{CommandTimeOut: crowdSize})
	c.expect(110, tally{CommandAbandon: crowdSize})
}

func TestRoundsAreBoundedWhenACrowdsRetryDelaysEnd(t *testing.T) {
	c := newCrowd(t, Unlimited)
	c.fill(false, with(func(o *Terms) { o.Retries, o.Delay, o.MaxDelay = 1, 10, 10 }))
	c.expect(0, tally{CommandStart: crowdSize})
	c.endAll(Ending{Outcome: OutcomeError, Retry: true})
	c.SetConcurrency(3, 3)
	c.expect(10, tally{CommandStart: 3})
}

func TestRoundsAreBoundedWhenACrowdIsAdmittedOrRefused(t *testing.T) {
	for maxQueued, refused := range map[int64]int{crowdSize: 0, 7: crowdSize - 10} {
		c := newCrowd(t, maxQueued)
		c.SetConcurrency(3, 3)
		c.fill(false, nil)
		c.expect(0, tally{CommandStart: 3, CommandQueueFull: refused})
	}
}

func TestRoundsAreBoundedWhenACrowdMeetsNewRates(t *testing.T) {
	c := newCrowd(t, Unlimited)
	c.fill(false, with(func(o *Terms) { o.Cost = 5 }))
	c.SetRates([]Rate{{Limit: 10, Interval: 100, CountsCost: true}}, 0)
	c.expect(0, tally{CommandStart: 2})
	c.SetRates([]Rate{{Limit: 4, Interval: 100, CountsCost: true}}, 0)
	c.expect(0, tally{CommandCostTooHigh: crowdSize - 2})
}

func TestRoundsAreBoundedWhenACrowdOfKeysExpires(t *testing.T) {
	c := newCrowd(t, Unlimited)
	c.SetPerKey(keyRate(1, 100), 0)
	c.fill(true, &plain)
	c.expect(0, tally{CommandStart: crowdSize})
	c.endAll(succeeded)
	c.fill(true, &plain)
	c.SetConcurrency(3, 3)
	c.expect(100, tally{CommandStart: 3})
	c.SetConcurrency(Unlimited, Unlimited)
	c.expect(100, tally{CommandStart: crowdSize - 3})
	c.endAll(succeeded)
	c.expect(200, tally{CommandRelease: crowdSize})
}

func TestRoundsAreBoundedWhenACrowdOfKeysMeetsNewLimits(t *testing.T) {
	c := newCrowd(t, Unlimited)
	c.SetPerKey(keyRate(2, 100), 0)
	c.fill(true, &plain)
	c.expect(0, tally{CommandStart: crowdSize})
	c.endAll(succeeded)
	c.fill(true, &plain)
	c.SetPerKey(keyRate(1, 200), 50)
	c.expect(150, tally{}) // the first starts count against the new rate
	c.SetPerKey(noKeyLimits, 150)
	c.expect(150, tally{CommandStart: crowdSize})
}

func TestRoundsAreBoundedWhenACrowdOfKeysEndsItsRest(t *testing.T) {
	c := newCrowd(t, Unlimited)
	c.fill(true, &plain)
	for slot := int32(1); slot <= crowdSize; slot++ {
		c.Hold(slot, 100, false)
	}
	c.SetPerKey(KeyLimits{Concurrency: 1, MaxQueued: Unlimited}, 0)
	c.SetConcurrency(3, 3)
	c.expect(0, tally{})
	c.expect(100, tally{CommandStart: 3})
}
