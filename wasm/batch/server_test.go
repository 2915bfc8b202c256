package batch_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	. "golanes/wasm/batch"
	"golanes/wasm/batch/schema"
	"golanes/wasm/rate"
	. "golanes/wasm/scheduler"
)

var (
	inf   = math.Inf(1)
	plain = Terms{Weight: 1, Cost: NoCost, Timeout: inf, Deadline: inf}
)

// A client is the host's side of one scheduler.
type client struct {
	*Encoder
	t *testing.T
}

func open(t *testing.T, srv *Server, handle int32, concurrency int64) client {
	c := client{&Encoder{Server: srv, Handle: handle}, t}
	c.Open(&Config{Grace: 50, MaxHold: 150})
	c.SetConcurrency(0, &Concurrency{Min: concurrency, Max: concurrency})
	c.Send(schema.CallApply, 0)
	t.Cleanup(func() { srv.Serve(handle, schema.CallClose) })
	return c
}

// decide plays rounds until one has commands or the scheduler is at rest.
func (c client) decide(now float64) *Round {
	round := c.Send(schema.CallDecide, now)
	for round.Count == 0 && round.Next == NextNow {
		c.Send(schema.CallDecide, now)
	}
	return round
}

type told struct {
	kind Kind
	slot int32
}

func (c client) expect(now float64, want ...told) {
	c.t.Helper()
	round := c.decide(now)
	if got := round.Commands[:round.Count]; !slices.EqualFunc(got, want, func(g Command, w told) bool { return told{g.Kind, g.Slot} == w }) {
		c.t.Fatalf("got %v; want %v", got, want)
	}
}

func (c client) expectWake(least, most float64) {
	c.t.Helper()
	if got := c.Server.Buffer.Round.Wake; got < least || got > most {
		c.t.Fatalf("the wake-up is at %v; want %v to %v", got, least, most)
	}
}

func TestTermsLastUntilTheNextAreSet(t *testing.T) {
	c := open(t, new(Server).Start(), 0, 2)
	c.Add(1, 0, 0, 0)
	c.SetTerms(&Terms{Weight: 2, Cost: NoCost, Timeout: 30, Deadline: inf, Retry: Retry{Retries: Unlimited, Delay: 16, MaxDelay: 8}})
	c.Add(2, 0, 9, 0)
	c.SetTerms(&plain)
	c.Add(3, 0, 0, 0)
	c.expect(0, told{CommandStart, 2})
	c.Began(1)
	c.expect(0)
	c.expectWake(30, 30)
	c.expect(30, told{CommandTimeOut, 2})
	c.expect(80, told{CommandAbandon, 2})
	c.End(2, &Ending{Failed: true, Retry: true}, 80)
	c.expect(80, told{CommandStart, 1}, told{CommandStart, 3})
	c.expectWake(84, 88)
}

func TestLimitsReachTheScheduler(t *testing.T) {
	c := open(t, new(Server).Start(), 0, Unlimited)
	add := func(slot, key int32, cost float64) {
		terms := plain
		terms.Cost = cost
		c.SetTerms(&terms)
		c.Add(slot, key, 0, 0)
	}
	c.SetRates(0, []rate.Rate{{Limit: 99, Interval: 1}, {Limit: 10, Interval: 500, CountsCost: true}}, 0)
	c.SetRates(1, []rate.Rate{{Limit: 1, Interval: 100}}, 0)
	c.SetPaused(true)
	add(1, 1, 4)
	add(2, 1, 4)
	add(3, 0, 11)
	c.expect(0, told{CommandBadCost, 3})
	c.Cancel(3)
	c.expect(0)
	c.SetPaused(false)
	c.expect(0, told{CommandStart, 1})
	c.Began(1)
	c.Suspend(1, 0)
	c.expect(0)
	c.expectWake(100, 100)
	c.Resume(1)
	c.expect(1, told{CommandResume, 1})
	c.Began(1)
	c.End(1, &Ending{Failed: true, PushBack: PushBack{Kind: PushBackOverload, WaitMs: 200}}, 2)
	c.Server.Buffer.Header.Key = 1
	if c.Send(schema.CallInspect, 2); c.Server.Buffer.View != (View{Limit: inf, HeldUntil: 152, Blocked: 1}) {
		t.Errorf("the key's view is %+v", c.Server.Buffer.View)
	}
	c.expect(151)
	c.expect(152, told{CommandStart, 2})
	c.Began(1)
	add(1, 0, 4)
	c.expect(400)
	c.expectWake(500, 500)
}

func TestFullRoundsArriveWhole(t *testing.T) {
	c := open(t, new(Server).Start(), 0, Unlimited)
	for slot := range int32(schema.MaxEvents) {
		c.AddSimple(slot + 1)
	}
	for started := int32(0); started < schema.MaxEvents; started += MaxCommands {
		round := c.decide(0)
		if last := round.Commands[MaxCommands-1]; round.Count != MaxCommands || last.Slot != started+MaxCommands || last.Lane != last.Slot-1 {
			t.Fatalf("a round has %d commands, up to %+v", round.Count, last)
		}
		c.Began(MaxCommands)
	}
}

func TestSlotsAndHandlesThatWereSkippedCanBeUsedLater(t *testing.T) {
	c := open(t, new(Server).Start(), 0, Unlimited)
	c.Add(5000, 3000, 0, 0)
	c.Add(700, 600, 0, 0)
	c.expect(0, told{CommandStart, 5000}, told{CommandStart, 700})
}

func TestTheLongestListFitsInABatch(t *testing.T) {
	c := open(t, new(Server).Start(), 0, Unlimited)
	rates := slices.Repeat([]rate.Rate{{Limit: 9, Interval: 1}}, schema.MaxRates)
	rates[schema.MaxRates-1].Limit = 1
	c.SetRates(0, rates, 0)
	c.Add(1, 0, 0, 0)
	c.Add(2, 0, 0, 0)
	c.expect(0, told{CommandStart, 1})
}

func TestSchedulersShareNothing(t *testing.T) {
	srv := new(Server).Start()
	srv.Rehearse()
	a, b := open(t, srv, 0, 1), open(t, srv, 3, 1)
	a.Add(1, 0, 0, 0)
	a.expect(0, told{CommandStart, 1})
	b.Add(2, 0, 0, 0)
	b.expect(0, told{CommandStart, 2})
	srv.Serve(a.Handle, schema.CallClose)
	a = open(t, srv, a.Handle, 1)
	a.Add(3, 0, 0, 0)
	a.expect(0, told{CommandStart, 3})
	b.Began(1)
	b.Add(1, 0, 0, 0)
	b.expect(0)
}

func TestCloseFreesTheScheduler(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	c := open(t, new(Server).Start(), 0, 1)
	empty := live()
	for slot := range int32(50_000) {
		c.AddSimple(slot + 1)
		c.Send(schema.CallApply, 0)
	}
	full := live()
	c.Server.Serve(c.Handle, schema.CallClose)
	if closed := live(); closed-empty > (full-empty)/10 {
		t.Fatalf("%d bytes were live at first, %d with the tasks, and %d after the close", empty, full, closed)
	}
}

func TestAPanicEndsTheServer(t *testing.T) {
	srv := new(Server).Start()
	srv.Buffer.Heads[0], srv.Buffer.Header.Count = 1<<schema.CodeBits-1, 1
	if srv.Serve(0, schema.CallApply) || srv.Serve(0, schema.CallClose) || srv.Panic != "unknown event" {
		t.Errorf("it went on after %v", srv.Panic)
	}
}
