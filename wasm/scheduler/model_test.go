package scheduler_test

import (
	"cmp"
	"math"
	"slices"

	. "golanes/wasm/scheduler"
)

var never = math.Inf(1)

// A model is the scheduler's rules, written to be read and not to be fast. It
// keeps one list of tasks, and works everything out from it afresh each time.
type model struct {
	Config
	concurrency int64
	perKey      KeyLimits
	rates       []Rate
	paused      bool

	tasks           []*modelTask // unfinished, oldest first
	chosen          []*modelTask // told to start, and not yet begun
	starts, keyLogs []modelStart // what the rates and the keys' rates remember
	held            map[string]float64
	turn            map[string]int
	turns           int
}

// keyless is the key of tasks that have none. Holding it holds every task.
const keyless = ""

type phase int

const (
	queued phase = iota
	delayed
	refused
	running
	suspended
	settled
)

type modelTask struct {
	Terms
	Command // what it is told when it next takes a lane, or is refused
	key     string
	phase   phase

	refusable, newcomer, overdue bool
	deadline, timeLeft           float64
	turnBefore                   int
}

type modelStart struct {
	key        string
	cost, time float64 // the time is that of the round after it, and never until then
}

func (t *modelTask) resuming() bool { return t.Kind == CommandResume }

func (t *modelTask) waiting() bool { return t.phase == delayed || t.phase == queued && !t.resuming() }

func (t *modelTask) urgency() float64 {
	if t.resuming() {
		return never
	}
	return t.Priority
}

func where[T any](all []T, test func(T) bool) (some []T) {
	for _, one := range all {
		if test(one) {
			some = append(some, one)
		}
	}
	return some
}

func (m *model) task(id int64) *modelTask {
	return where(m.tasks, func(t *modelTask) bool { return t.ID == id })[0]
}

func (m *model) ofKey(key string) []*modelTask {
	return where(m.tasks, func(t *modelTask) bool { return t.key == key })
}

// next returns the task that starts now, if any does.
func (m *model) next(now float64) *modelTask {
	line := where(m.tasks, func(t *modelTask) bool { return t.phase == queued })
	slices.SortStableFunc(line, func(a, b *modelTask) int {
		return cmp.Or(cmp.Compare(b.urgency(), a.urgency()), m.turn[a.key]-m.turn[b.key])
	})
	var passedOver []string
	for _, t := range line {
		if slices.Contains(passedOver, t.key) {
			continue
		}
		if t.key != keyless && !m.keyAllows(t, now) {
			passedOver = append(passedOver, t.key)
			continue
		}
		free := !m.paused && m.held[keyless] <= now && ratesAllow(m.rates, m.starts, t, now)
		if fitsAmong(m.tasks, t, m.concurrency) && (t.resuming() || free) {
			return t
		}
		break
	}
	return nil
}

func (m *model) keyAllows(t *modelTask, now float64) bool {
	own := where(m.keyLogs, func(s modelStart) bool { return s.key == t.key })
	free := m.held[t.key] <= now && ratesAllow(m.perKey.Rates, own, t, now)
	return fitsAmong(m.ofKey(t.key), t, m.perKey.Concurrency) && (t.resuming() || free)
}

func fitsAmong(others []*modelTask, t *modelTask, limit int64) bool {
	weight := t.Weight
	for _, other := range others {
		if other.phase == running {
			weight += other.Weight
		}
	}
	return weight == t.Weight || weight <= limit
}

func ratesAllow(rates []Rate, starts []modelStart, t *modelTask, now float64) bool {
	for _, rate := range rates {
		used := charge(rate, t.Cost)
		for _, start := range starts {
			if now-start.time < rate.Interval {
				used += charge(rate, start.cost)
			}
		}
		if used > rate.Limit {
			return false
		}
	}
	return true
}

func charge(rate Rate, cost float64) float64 {
	switch {
	case !rate.CountsCost:
		return 1
	case math.IsNaN(cost):
		return 0
	}
	return cost
}

func longest(rates []Rate) (interval float64) {
	for _, rate := range rates {
		interval = max(interval, rate.Interval)
	}
	return interval
}

// decide returns a round's commands, other than its releases.
func (m *model) decide(now float64) (commands []Command) {
	m.takeBack()
	m.startClocks(now)
	m.forgetStarts(now)
	for _, t := range m.tasks {
		if m.checkCost(t); t.phase == refused {
			commands = append(commands, t.Command)
		}
	}
	for t := m.due(now); t != nil; t = m.due(now) {
		t.deadline = never
		switch {
		case t.phase == delayed:
			m.queue(t)
		case t.overdue:
			commands = append(commands, t.tell(CommandAbandon))
		default:
			t.overdue, t.deadline = true, now+m.Grace
			commands = append(commands, t.tell(CommandTimeOut))
		}
	}
	if commands != nil {
		return commands
	}
	for t := m.next(now); t != nil; t = m.next(now) {
		m.choose(t)
		commands = append(commands, t.Command)
	}
	if commands == nil {
		m.admit(now)
	}
	return commands
}

func (t *modelTask) tell(kind Kind) Command { return Command{Kind: kind, ID: t.ID, Slot: t.Slot} }

// due returns the task whose deadline passed first, if any has.
func (m *model) due(now float64) (first *modelTask) {
	for _, t := range m.tasks {
		if t.deadline <= now && (first == nil || t.deadline < first.deadline) {
			first = t
		}
	}
	return first
}

func (m *model) startClocks(now float64) {
	for _, t := range m.tasks {
		if t.phase == running && !t.overdue && t.deadline == never {
			t.deadline = now + t.timeLeft
		}
	}
	for _, log := range [][]modelStart{m.starts, m.keyLogs} {
		for i := range log {
			log[i].time = min(log[i].time, now)
		}
	}
}

func (m *model) forgetStarts(now float64) {
	m.starts = where(m.starts, func(s modelStart) bool { return now-s.time < longest(m.rates) })
	m.keyLogs = where(m.keyLogs, func(s modelStart) bool { return now-s.time < longest(m.perKey.Rates) })
}

func (m *model) choose(t *modelTask) {
	t.Lane = 0
	for slices.ContainsFunc(m.tasks, func(o *modelTask) bool { return o.phase == running && o.Lane == t.Lane }) {
		t.Lane++
	}
	t.phase, t.turnBefore, t.MayRetry = running, m.turn[t.key], int64(t.Attempt) <= t.Retries
	m.toTheBack(t.key)
	m.chosen = append(m.chosen, t)
	for _, log := range m.logsOf(t) {
		*log = append(*log, modelStart{t.key, t.Cost, never})
	}
}

// logsOf returns the logs that a task's taking a lane goes in.
func (m *model) logsOf(t *modelTask) (logs []*[]modelStart) {
	if !t.resuming() && len(m.rates) > 0 {
		logs = append(logs, &m.starts)
	}
	if !t.resuming() && len(m.perKey.Rates) > 0 && t.key != keyless {
		logs = append(logs, &m.keyLogs)
	}
	return logs
}

// takeBack undoes choose for the tasks that have not begun.
func (m *model) takeBack() {
	for _, t := range slices.Backward(m.chosen) {
		t.phase, m.turn[t.key] = queued, t.turnBefore
		for _, log := range m.logsOf(t) {
			*log = (*log)[:len(*log)-1]
		}
	}
	m.chosen = nil
}

// admit lets new tasks wait while there is room, until a refusal clears the way for a start.
func (m *model) admit(now float64) {
	count := func(tasks []*modelTask) int64 {
		return int64(len(where(tasks, func(t *modelTask) bool { return t.waiting() && !t.newcomer })))
	}
	for _, t := range where(m.tasks, func(t *modelTask) bool { return t.newcomer }) {
		full := count(m.tasks) >= m.MaxQueued || t.key != keyless && count(m.ofKey(t.key)) >= m.perKey.MaxQueued
		t.newcomer = false
		if full && t.refusable {
			t.refuse(CommandQueueFull)
			if m.next(now) != nil {
				return
			}
		}
	}
}

func (t *modelTask) refuse(why Kind) {
	t.phase, t.Kind, t.deadline, t.newcomer = refused, why, never, false
}

func (m *model) checkCost(t *modelTask) {
	rates := m.rates
	if t.key != keyless {
		rates = slices.Concat(rates, m.perKey.Rates)
	}
	for _, rate := range rates {
		if t.waiting() && rate.CountsCost && math.IsNaN(t.Cost) {
			t.refuse(CommandCostMissing)
		} else if t.waiting() && rate.CountsCost && t.Cost > rate.Limit {
			t.refuse(CommandCostTooHigh)
		}
	}
}

func (m *model) toTheBack(key string) {
	m.turns++
	m.turn[key] = m.turns
}

func (m *model) queue(t *modelTask) {
	if !slices.ContainsFunc(m.ofKey(t.key), func(o *modelTask) bool { return o.phase == queued }) {
		m.toTheBack(t.key)
	}
	t.phase = queued
}

// isIdle reports whether nothing is left to remember of a key.
func (m *model) isIdle(key string, now float64) bool {
	inWindow := func(s modelStart) bool { return s.key == key && now-s.time < longest(m.perKey.Rates) }
	return m.ofKey(key) == nil && m.held[key] <= now && !slices.ContainsFunc(m.keyLogs, inWindow)
}

// nextMoment returns the first time from now on at which a round has something to do for a task.
func (m *model) nextMoment(now float64) float64 {
	moments := []float64{now}
	for _, t := range m.tasks {
		clockStopped := t.phase == running && !t.overdue && t.deadline == never && t.timeLeft != never
		if t.newcomer || t.phase == refused || clockStopped {
			return now
		}
		moments = append(moments, t.deadline, m.held[t.key], m.held[keyless])
	}
	for _, start := range slices.Concat(m.starts, m.keyLogs) {
		if start.time == never {
			return now
		}
		for _, rate := range slices.Concat(m.rates, m.perKey.Rates) {
			moments = append(moments, start.time+rate.Interval)
		}
	}
	slices.Sort(moments)
	for _, moment := range slices.Compact(moments) {
		if moment >= now && (m.due(moment) != nil || m.next(moment) != nil) {
			return moment
		}
	}
	return never
}

// The events follow.

func (m *model) add(id int64, slot int32, key string, terms Terms, refusable bool, at float64) {
	t := &modelTask{Terms: terms, key: key, refusable: refusable, deadline: never, timeLeft: terms.Timeout}
	t.Command = Command{Kind: CommandStart, ID: id, Slot: slot, Attempt: 1, QueuedAt: at}
	t.newcomer = m.MaxQueued != Unlimited || m.perKey.MaxQueued != Unlimited
	m.queue(t)
	m.tasks = append(m.tasks, t)
	m.checkCost(t)
}

func (m *model) began() {
	m.chosen[0].newcomer = false
	m.chosen = m.chosen[1:]
}

func (m *model) remove(id int64) {
	m.takeBack()
	m.tasks = where(m.tasks, func(t *modelTask) bool { return t.ID != id })
}

func (m *model) retry(id int64, at, retryAt float64) {
	t := m.task(id)
	t.phase, t.Kind, t.QueuedAt = delayed, CommandStart, at
	t.overdue, t.deadline, t.timeLeft = false, retryAt, t.Timeout
	t.Attempt++
	m.checkCost(t)
}

func (m *model) suspend(id int64, at float64) {
	t := m.task(id)
	t.phase = suspended
	if !t.overdue && t.deadline != never {
		t.timeLeft, t.deadline = t.deadline-at, never
	}
}

func (m *model) resume(id int64, at float64) {
	t := m.task(id)
	t.Kind, t.QueuedAt = CommandResume, at
	m.queue(t)
}

func (m *model) hold(key string, until float64) { m.held[key] = max(m.held[key], until) }

func (m *model) configure(s settings, at float64) {
	m.takeBack()
	m.forgetStarts(at)
	m.concurrency, m.perKey, m.rates, m.paused = s.concurrency, s.perKey, s.rates, s.paused
}
