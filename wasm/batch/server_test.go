package batch_test

import (
	"math"
	"runtime"
	"slices"
	"testing"

	. "golanes/wasm/batch"
	"golanes/wasm/scheduler"
)

var (
	inf = math.Inf(1)

	start     = float64(scheduler.CommandStart)
	resume    = float64(scheduler.CommandResume)
	timeOut   = float64(scheduler.CommandTimeOut)
	abandon   = float64(scheduler.CommandAbandon)
	queueFull = float64(scheduler.CommandQueueFull)
	tooCostly = float64(scheduler.CommandCostTooHigh)
)

type words = []float64

func event(code, slot int, values ...float64) words {
	return append(words{float64(code | slot<<CodeBits)}, values...)
}

var began = event(EventBegan, 0)

// A client is the host's side of one scheduler.
type client struct {
	*Server
	t      *testing.T
	handle int32
}

func open(t *testing.T, srv *Server, handle int32, maxQueued, concurrency float64) client {
	c := client{srv, t, handle}
	c.send(CallApply, 0, event(EventOpen, 0, maxQueued, inf, 50, 1), event(EventConcurrency, 0, concurrency, concurrency))
	t.Cleanup(func() { srv.Serve(handle, CallClose) })
	return c
}

func (c client) send(call int32, now float64, events ...words) {
	c.Buffer[HeaderNow] = now
	c.Buffer[HeaderCount] = float64(copy(c.Buffer[EventsAt:][:EventWords], slices.Concat(events...)))
	c.Serve(c.handle, call)
}

func (c client) rows(at, width int) []words {
	return slices.Collect(slices.Chunk(slices.Clone(c.Buffer[at:][:width*int(c.Buffer[HeaderCount])]), width))
}

// decide plays rounds until one has commands or the scheduler is at rest.
func (c client) decide(now float64, events ...words) []words {
	c.send(CallDecide, now, events...)
	for c.Buffer[HeaderCount] == 0 && c.Buffer[HeaderNext] == float64(scheduler.NextNow) {
		c.send(CallDecide, now)
	}
	return c.rows(CommandsAt, CommandWords)
}

func (c client) records() (all []words) {
	for cursor := 0.0; ; {
		c.Buffer[HeaderCount] = cursor
		c.Serve(c.handle, CallRecords)
		all = append(all, c.rows(RecordsAt, RecordWords)...)
		if cursor = c.Buffer[HeaderNext]; cursor == 0 {
			return all
		}
	}
}

// expect compares rows by as many words as want gives.
func (c client) expect(got []words, want ...words) {
	c.t.Helper()
	if !slices.EqualFunc(got, want, func(g, w words) bool { return slices.Equal(g[:len(w)], w) }) {
		c.t.Fatalf("got %v; want %v", got, want)
	}
}

func (c client) expectWake(want float64) {
	c.t.Helper()
	if got := c.Buffer[HeaderWake]; got != want {
		c.t.Fatalf("the wake-up is at %v; want %v", got, want)
	}
}

func TestATaskGoesInAndComesBackAsACommandAndARecord(t *testing.T) {
	c := open(t, new(Server), 0, inf, 2)
	c.expect(c.decide(10, event(EventAt, 0, 7), event(EventAdd, 5), event(EventAdd, 3)),
		words{start, 5, 0, 0, 1, 7, 0},
		words{start, 3, 1, 1, 1, 10, 0})
	if limit := c.Buffer[HeaderLimit]; limit != 2 {
		t.Errorf("the limit is %v; want 2", limit)
	}
	// A start with no time of its own takes that of the one before it, and an end that of its batch.
	c.send(CallApply, 20, event(EventAt, 0, 11), began, began, event(EventSucceeded, 5))
	c.expect(c.records(),
		words{1, 0, 0, 0, 1, 7, 11, 20, float64(scheduler.OutcomeOK)},
		words{2, 1, 3, 1, 1, 10, 11, 0, float64(scheduler.OutcomeRunning)})
}

func TestTermsApplyToTheNextAddAlone(t *testing.T) {
	c := open(t, new(Server), 0, inf, 2)
	terms := event(EventTerms, 0, 0, 9, 2, math.NaN(), 30, inf, 16, 8)
	c.expect(c.decide(0, event(EventAdd, 1), terms, event(EventAdd, 2), event(EventAdd, 3)), words{start, 2, 1, 0, 1, 0, 1})
	c.expect(c.decide(0, began))
	c.expectWake(30)
	c.expect(c.decide(30), words{timeOut, 2, 1})
	c.expect(c.decide(80), words{abandon, 2, 1})
	c.expect(c.decide(80, event(EventFailed, 2, float64(scheduler.OutcomeTimeout), 1, 0)), words{start, 1}, words{start, 3})
	if wake := c.Buffer[HeaderWake]; wake < 84 || wake > 88 {
		t.Errorf("the retry is at %v; want 84 to 88", wake)
	}
}

func TestLimitsReachTheScheduler(t *testing.T) {
	c := open(t, new(Server), 0, inf, inf)
	add := func(slot int, key, cost float64) words {
		return slices.Concat(event(EventTerms, 0, key, 0, 1, cost, inf, 0, 0, 0), event(EventAdd, slot))
	}
	c.send(CallApply, 0,
		event(EventRate, 0, 10, 500, 1), event(EventRates, 0),
		event(EventRate, 0, 1, 100, 0), event(EventPerKey, 0, 1, inf),
		event(EventPause, 0, 1))
	c.expect(c.decide(0, add(1, 1, 4), add(2, 1, 4), add(3, 0, 11)), words{tooCostly, 3})
	c.expect(c.decide(0, event(EventCancel, 3)))
	c.expect(c.decide(0, event(EventPause, 0, 0)), words{start, 1})
	c.expect(c.decide(0, began, event(EventSuspend, 1)))
	c.expectWake(100)
	c.expect(c.decide(1, event(EventResume, 1)), words{resume, 1})
	c.expect(c.decide(2, began, event(EventHold, 1, 200, 0), event(EventFailed, 1, float64(scheduler.OutcomeError), 0, 1)))
	c.expect(c.decide(201))
	c.expect(c.decide(202), words{start, 2})
	c.expect(c.decide(202, began))
	c.expect(c.decide(400, add(1, 0, 4)))
	c.expectWake(500)
}

func TestAFullQueueRefusesNoItem(t *testing.T) {
	c := open(t, new(Server), 0, 0, 1)
	c.expect(c.decide(0, event(EventAdd, 1), event(EventAddItem, 2), event(EventAdd, 3)), words{start, 1})
	c.expect(c.decide(0, began), words{queueFull, 3})
}

func TestFullRoundsAndPagesArriveWhole(t *testing.T) {
	const tasks = 2*RecordPage + 1
	c := open(t, new(Server), 0, inf, inf)
	for slot := 1; slot <= tasks; slot++ {
		c.send(CallApply, 0, event(EventAdd, slot))
	}
	var events []words
	for started := 0; started < tasks; started += len(events) {
		commands := c.decide(0, events...)
		if want := min(tasks-started, scheduler.MaxCommands); len(commands) != want {
			t.Fatalf("a round has %d commands; want %d", len(commands), want)
		}
		events = slices.Repeat([]words{began}, len(commands))
	}
	c.send(CallApply, 0, events...)
	var want []words
	for id := 0.0; id < tasks; id++ {
		want = append(want, words{id + 1, id, id + 1, id})
	}
	c.expect(c.records(), want...)
}

func TestSchedulersShareNothing(t *testing.T) {
	srv := new(Server)
	a, b := open(t, srv, 0, inf, 1), open(t, srv, 3, inf, 1)
	a.expect(a.decide(0, event(EventAdd, 1)), words{start, 1, 0, 0})
	b.expect(b.decide(0, event(EventAdd, 2)), words{start, 2, 0, 0})
	srv.Serve(a.handle, CallClose)
	a = open(t, srv, a.handle, inf, 1)
	a.expect(a.decide(0, event(EventAdd, 3)), words{start, 3, 0, 0})
	b.expect(b.decide(0, began, event(EventAdd, 1)))
}

func TestCloseFreesTheScheduler(t *testing.T) {
	live := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	c := open(t, new(Server), 0, inf, 1)
	empty := live()
	for slot := 1; slot <= 50_000; slot++ {
		c.send(CallApply, 0, event(EventAdd, slot))
	}
	full := live()
	c.Serve(c.handle, CallClose)
	if closed := live(); closed-empty > (full-empty)/10 {
		t.Fatalf("%d bytes were live at first, %d with the tasks, and %d after the close", empty, full, closed)
	}
}

func TestAPanicSurfacesInServe(t *testing.T) {
	c := open(t, new(Server), 0, inf, 1)
	defer func() {
		if cause := recover(); cause != "unknown event" {
			t.Errorf("recovered %v", cause)
		}
	}()
	c.send(CallApply, 0, event(1<<CodeBits-1, 0))
}

func TestTheBuffersPartsDoNotOverlap(t *testing.T) {
	header := []int{HeaderSequence, HeaderNow, HeaderCount, HeaderNext, HeaderWake, HeaderLimit}
	var bounds []int
	for _, word := range header {
		bounds = append(bounds, word, word+1)
	}
	bounds = append(bounds,
		EventsAt, EventsAt+EventWords,
		CommandsAt, CommandsAt+scheduler.MaxCommands*CommandWords,
		RecordsAt, RecordsAt+RecordPage*RecordWords,
		BufferWords)
	if !slices.IsSorted(bounds) {
		t.Errorf("the parts begin and end at %v", bounds)
	}
}
