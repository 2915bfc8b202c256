package scheduler_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	. "golanes/wasm/scheduler"
)

// A host plays the JavaScript shim. It reports each event to the scheduler and
// to the model, compares their answers, and keeps books of its own for the
// invariants.
type host struct {
	t      *testing.T
	real   *Scheduler
	model  *model // nil when only the invariants are checked
	config Config
	settings
	now, decidedAt float64
	// userCode runs wherever the shim calls a function or a listener.
	userCode func()

	tasks          []*hostTask // unsettled, oldest first
	added          int64
	slots, handles numbers
	keys           map[string]int32
	held           map[string]float64
	starts         []hostStart
	finished       []Record
	begun          int64
	twin           *Scheduler

	next               Next
	wake               float64
	stale, interrupted bool
	trace              [][]any
}

type settings struct {
	concurrency int64
	perKey      KeyLimits
	rates       []Rate
	paused      bool
}

type hostTask struct {
	Terms
	id    int64
	slot  int32
	key   string
	phase phase

	resuming, mayRetry       bool
	attempts                 int32
	record                   Record
	retryAt, ran, timedOutAt float64
}

// numbers hands out numbers from 1, and reuses the last one freed first.
type numbers struct {
	highest int32
	free    []int32
}

func (n *numbers) take() int32 {
	if len(n.free) == 0 {
		n.highest++
		return n.highest
	}
	last := n.free[len(n.free)-1]
	n.free = n.free[:len(n.free)-1]
	return last
}

var (
	plain       = Terms{Weight: 1, Cost: math.NaN(), Timeout: never}
	noKeyLimits = KeyLimits{Concurrency: Unlimited, MaxQueued: Unlimited}
)

func newHost(t *testing.T, config Config) *host {
	h := &host{
		t: t, config: config, real: New(config), twin: New(Config{MaxQueued: Unlimited, Seed: config.Seed}),
		model:    &model{Config: config, held: map[string]float64{}, turn: map[string]int{}},
		settings: settings{concurrency: 1, perKey: noKeyLimits},
		userCode: func() {}, keys: map[string]int32{}, held: map[string]float64{}, wake: never,
	}
	h.model.configure(h.settings, 0)
	h.note("new", config)
	return h
}

func (h *host) note(words ...any) { h.trace = append(h.trace, append([]any{h.now}, words...)) }

func (h *host) failf(format string, args ...any) {
	h.t.Helper()
	for _, line := range h.trace[max(0, len(h.trace)-200):] {
		h.t.Logf("%+v", line)
	}
	h.t.Fatalf(format, args...)
}

// report notes an event that the scheduler has been told of, and tells the model.
func (h *host) report(tell func(*model), words ...any) {
	h.note(words...)
	h.stale = true
	if h.model != nil {
		tell(h.model)
	}
}

// add queues a task, whose options may be nil.
func (h *host) add(key string, options *Terms, refusable bool) *hostTask {
	t := &hostTask{Terms: *cmp.Or(options, &plain), id: h.added, slot: h.slots.take(), key: key}
	h.added++
	h.tasks = append(h.tasks, t)
	if key != keyless && h.keys[key] == 0 {
		h.keys[key] = h.handles.take()
	}
	h.real.Add(t.slot, h.keys[key], options, refusable, h.now)
	h.report(func(m *model) { m.add(t.id, t.slot, key, t.Terms, refusable, h.now) }, "add", t.id, key, t.Terms, refusable)
	return t
}

func (h *host) cancel(t *hostTask) {
	h.real.Cancel(t.slot)
	h.report(func(m *model) { m.remove(t.id) }, "cancel", t.id)
	h.interrupted = true
	h.settle(t)
}

func (h *host) settle(t *hostTask) {
	if t.phase == settled {
		h.failf("task %d settled twice", t.id)
	}
	t.phase = settled
	h.tasks = where(h.tasks, func(other *hostTask) bool { return other != t })
	h.slots.free = append(h.slots.free, t.slot)
}

func (h *host) end(t *hostTask, ending Ending) {
	h.real.End(t.slot, ending, h.now)
	if t.phase == running {
		h.leaveLane(t, ending.Outcome)
	}
	if ending.Retry {
		t.phase, t.resuming, t.retryAt = queued, false, h.retryTime(t)
		h.report(func(m *model) { m.retry(t.id, h.now, t.retryAt) }, "end", t.id, "to retry at", t.retryAt)
	} else {
		h.report(func(m *model) { m.remove(t.id) }, "end", t.id)
		h.settle(t)
	}
}

// retryTime learns the scheduler's random delay from a twin with the same seed,
// which has no other task and so gives the delay away as its wake-up time.
func (h *host) retryTime(t *hostTask) float64 {
	most := min(t.MaxDelay, t.Delay*math.Pow(2, float64(t.attempts-1)))
	h.twin.Add(1, 0, &Terms{Weight: 1, Timeout: never, Retries: 1, Delay: most, MaxDelay: most}, false, h.now)
	h.twin.Decide(h.now)
	h.twin.Began(h.now)
	h.twin.End(1, Ending{Outcome: OutcomeError, Retry: true}, h.now)
	at := h.now
	if round := h.twin.Decide(h.now); len(round.Commands) == 0 {
		at = round.Wake
	}
	h.twin.Cancel(1)
	if at < h.now+most/2 || at > h.now+most {
		h.failf("task %d waits %v to retry; want half to all of %v", t.id, at-h.now, most)
	}
	return at
}

func (h *host) leaveLane(t *hostTask, outcome Outcome) {
	t.ran += h.now - t.record.StartedAt
	t.record.EndedAt, t.record.Outcome = h.now, outcome
	h.finished = append(h.finished, t.record)
}

func (h *host) suspend(t *hostTask) {
	h.real.Suspend(t.slot, h.now)
	h.report(func(m *model) { m.suspend(t.id, h.now) }, "suspend", t.id)
	h.leaveLane(t, OutcomeSuspended)
	t.phase = suspended
}

func (h *host) resume(t *hostTask) {
	h.real.Resume(t.slot, h.now)
	h.report(func(m *model) { m.resume(t.id, h.now) }, "resume", t.id)
	t.phase, t.resuming = queued, true
}

func (h *host) hold(t *hostTask, until float64, everyone bool) {
	h.real.Hold(t.slot, until, everyone)
	key := t.key
	if everyone {
		key = keyless
	}
	h.held[key] = max(h.held[key], until)
	h.report(func(m *model) { m.hold(key, until) }, "hold", key, until)
}

func (h *host) setPaused(paused bool) {
	h.real.SetPaused(paused)
	h.configure(func() { h.paused = paused })
}

func (h *host) setConcurrency(n int64) {
	h.real.SetConcurrency(n, n)
	h.configure(func() { h.concurrency = n })
}

func (h *host) setRates(rates ...Rate) {
	h.real.SetRates(slices.Clone(rates), h.now)
	h.configure(func() { h.rates = rates })
}

func (h *host) setPerKey(limits KeyLimits) {
	h.real.SetPerKey(limits, h.now)
	h.configure(func() { h.perKey = limits })
}

func (h *host) configure(change func()) {
	h.forgetStarts()
	change()
	h.interrupted = true
	h.report(func(m *model) { m.configure(h.settings, h.now) }, "settings", h.settings)
}

// atRest reports whether the shim would now wait for an event or its timer.
func (h *host) atRest() bool { return !h.stale && (h.next == NextAtWake || h.next == NextTidy) }

// flush plays rounds until the scheduler is at rest.
func (h *host) flush() {
	for rounds := 0; rounds == 0 || !h.atRest(); rounds++ {
		if rounds > 10_000 {
			h.failf("the scheduler never comes to rest")
		}
		h.round()
	}
}

func (h *host) round() {
	h.decidedAt = h.now
	round := h.real.Decide(h.now)
	commands := slices.Clone(round.Commands)
	h.note("round", commands, "next", round.Next, "wake", round.Wake)
	h.next, h.wake, h.stale, h.interrupted = round.Next, round.Wake, false, false
	if round.Limit != h.concurrency {
		h.failf("the limit is %d; want %d", round.Limit, h.concurrency)
	}
	for i := range h.starts {
		h.starts[i].countedFrom = min(h.starts[i].countedFrom, h.now)
	}
	var want []Command
	if h.model != nil {
		want = h.model.decide(h.now)
	}
	for len(commands) > 0 && commands[0].Kind == CommandRelease {
		h.release(commands[0].Slot)
		commands = commands[1:]
	}
	if h.model != nil {
		h.compare(commands, want)
	}
	for _, command := range commands {
		if takesLane(command) && h.interrupted {
			break
		}
		h.obey(command)
	}
	if h.atRest() {
		h.checkRest()
	}
}

func takesLane(c Command) bool { return c.Kind == CommandStart || c.Kind == CommandResume }

// compare demands the same starts in the same order, and the same other commands for each task.
func (h *host) compare(got, want []Command) {
	byTask := func(commands []Command) []Command {
		if slices.ContainsFunc(commands, takesLane) {
			return commands
		}
		var told []Command
		for _, c := range commands {
			told = append(told, Command{Kind: c.Kind, ID: c.ID, Slot: c.Slot}) // only a start has more
		}
		slices.SortStableFunc(told, func(a, b Command) int { return cmp.Compare(a.ID, b.ID) })
		return told
	}
	if !slices.Equal(byTask(got), byTask(want)) {
		h.failf("the scheduler says %+v\nthe model says %+v", got, want)
	}
	for key := range h.keys {
		if h.model.isIdle(key, h.now) {
			h.failf("idle key %q was not released", key)
		}
	}
}

func (h *host) release(handle int32) {
	for key := range h.keys {
		if h.keys[key] == handle {
			h.checkRelease(key)
			delete(h.keys, key)
			h.handles.free = append(h.handles.free, handle)
			return
		}
	}
	h.failf("handle %d was released while free", handle)
}

func (h *host) obey(c Command) {
	found := where(h.tasks, func(t *hostTask) bool { return t.id == c.ID && t.slot == c.Slot })
	if found == nil {
		if !h.interrupted {
			h.failf("%+v names no unsettled task", c)
		}
		return // an earlier command's user code cancelled it
	}
	t := found[0]
	h.checkCommand(c, t)
	switch c.Kind {
	case CommandStart, CommandResume:
		h.begin(c, t)
	case CommandTimeOut:
		t.timedOutAt = h.decidedAt
	case CommandAbandon:
		h.end(t, Ending{Outcome: OutcomeTimeout, Retry: t.mayRetry})
	default:
		h.cancel(t)
	}
	h.userCode()
}

func (h *host) begin(c Command, t *hostTask) {
	h.real.Began(h.now)
	h.note("began", t.id)
	if h.model != nil {
		h.model.began()
	}
	if c.Kind == CommandStart {
		t.attempts++
		t.mayRetry, t.ran, t.timedOutAt = c.MayRetry, 0, never
		h.starts = append(h.starts, hostStart{t.key, t.Cost, h.now, never, len(h.rates) > 0, len(h.perKey.Rates) > 0})
	}
	h.begun++
	t.phase, t.resuming = running, false
	t.record = Record{
		Order: h.begun, ID: t.id, QueuedAt: c.QueuedAt, StartedAt: h.now, Lane: c.Lane, Attempt: t.attempts, Label: t.slot,
	}
}
