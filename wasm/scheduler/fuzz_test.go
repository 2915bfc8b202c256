package scheduler_test

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	. "golanes/wasm/scheduler"
)

func TestAgreesWithTheModel(t *testing.T) {
	seeds := 3000
	if testing.Short() {
		seeds = 100
	}
	for seed := range seeds {
		if !t.Run(strconv.Itoa(seed), func(t *testing.T) { play(t, randomScript(seed)) }) {
			break
		}
	}
}

func FuzzModel(f *testing.F) {
	for seed := range 16 {
		f.Add(randomScript(seed))
	}
	f.Fuzz(play)
}

const (
	scriptLen = 1024
	mostTasks = 24 // few enough for every round to run to its end
)

func randomScript(seed int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	script := make([]byte, scriptLen)
	for i := range script {
		script[i] = byte(random.Uint32())
	}
	return script
}

// A player makes each of a host's choices with the next byte of a script, and
// with 0 when there are no more.
type player struct {
	*host
	script []byte
	// A run that used everything would mostly be stalled, so each leaves some features out.
	features feature
}

type feature int

const (
	withKeys feature = 1 << iota
	withPriorities
	withWeights
	withRates
	withKeyRates
	withCosts
	withTimeouts
	withRetries
	withHolds
	withSuspensions
	withMaxQueued
	withChanges
	withFractions // of a millisecond and of a cost: the invariants alone are checked
)

func (p *player) choose(n int) int {
	if len(p.script) == 0 {
		return 0
	}
	choice := int(p.script[0]) % n
	p.script = p.script[1:]
	return choice
}

func pick[T any](p *player, choices ...T) T { return choices[p.choose(len(choices))] }

// vary picks the first choice, unless the run has the feature.
func vary[T any](p *player, f feature, choices ...T) T {
	if !p.has(f) {
		return choices[0]
	}
	return pick(p, choices...)
}

func (p *player) has(f feature) bool { return p.features&f != 0 }

// amount picks a number, and in a run with fractions makes it an awkward one.
func (p *player) amount(choices ...float64) float64 {
	return pick(p, choices...) * vary(p, withFractions, 1, 0.1, 0.7, 1.0/3)
}

func play(t *testing.T, script []byte) {
	p := &player{script: script[:min(len(script), 2*scriptLen)]}
	for f := withKeys; f < withFractions; f <<= 1 {
		p.features |= pick(p, 0, f, f)
	}
	p.features |= pick(p, 0, 0, 0, withFractions)
	p.host = newHost(t, Config{
		MaxQueued: vary[int64](p, withMaxQueued, Unlimited, 0, 2, 6),
		History:   pick[int64](p, Unlimited, 0, 1, 5),
		Grace:     p.amount(never, 0, 3, 20),
		Seed:      uint64(p.choose(256)),
	})
	if p.has(withFractions) {
		p.model = nil
	}
	p.userCode = func() {
		for p.choose(5) == 4 {
			p.synchronousEvent()
		}
	}
	p.changeConcurrency()
	p.changeRates()
	p.changePerKey()
	for len(p.script) > 0 {
		p.step()
	}
	p.drain()
}

func (p *player) step() {
	switch p.choose(16) {
	case 0, 1, 2:
		p.flush()
	case 3:
		p.round() // the shim may yield to the event loop after any round
	case 4, 5:
		p.flush()
		p.sleep(p.now + p.amount(1, 2, 5, 30))
	case 6, 7, 8:
		p.withTask((*hostTask).inAttempt, p.finish)
	case 9:
		p.withTask(func(t *hostTask) bool { return t.phase == suspended }, p.resume)
	default:
		p.synchronousEvent()
	}
}

// synchronousEvent does something that user code can do in the middle of a round.
func (p *player) synchronousEvent() {
	switch choice := p.choose(16); {
	case choice < 9:
		p.addTask()
	case choice == 9:
		p.withTask(func(t *hostTask) bool { return !t.inAttempt() }, p.cancel)
	case choice == 10:
		p.now += p.amount(1, 1, 4, 12)
	case choice == 11:
		p.checkHistory(pick[int32](p, 1024, 1, 3))
	case choice < 14 && p.has(withSuspensions):
		p.withTask(func(t *hostTask) bool { return t.phase == running }, p.suspend)
	case choice >= 14 && p.has(withChanges):
		pick(p, p.changeConcurrency, p.changeRates, p.changePerKey, func() { p.setPaused(p.choose(3) == 2) })()
	}
}

func (p *player) withTask(test func(*hostTask) bool, do func(*hostTask)) {
	if some := where(p.tasks, test); some != nil {
		do(pick(p, some...))
	}
}

func (p *player) addTask() {
	if len(p.tasks) == mostTasks {
		return
	}
	key, refusable := vary(p, withKeys, keyless, "a", "a", "b", "c", "d"), p.choose(4) < 3
	if p.choose(8) == 0 {
		p.add(key, nil, refusable)
		return
	}
	terms := plain
	terms.Priority = vary(p, withPriorities, 0, 0, 1, -1, 0.5)
	terms.Weight = vary[int64](p, withWeights, 1, 1, 1, 2, 3, 7)
	if p.has(withCosts) {
		terms.Cost = p.amount(1, 0, 2, 3, 5, 8, math.NaN())
	}
	if p.has(withTimeouts) {
		terms.Timeout = p.amount(never, 1, 4, 15)
	}
	if p.has(withRetries) {
		terms.Retries, terms.Delay, terms.MaxDelay = pick[int64](p, 0, 1, 4, Unlimited), p.amount(0, 2, 6), pick(p, never, 0, 5, 20)
	}
	p.add(key, &terms, refusable)
}

func (p *player) finish(t *hostTask) {
	ending := Ending{Outcome: pick(p, OutcomeOK, OutcomeError, OutcomeError, OutcomeAborted)}
	if t.timedOutAt != never {
		ending.Outcome = OutcomeTimeout
	}
	if ending.Outcome != OutcomeOK {
		ending.Retry = t.mayRetry && ending.Outcome != OutcomeAborted && t.attempts < 8 && p.choose(4) > 0
		if ending.Overload = vary(p, withHolds, false, false, true); ending.Overload {
			p.hold(t, p.now+p.amount(1, 6, 25), p.choose(4) == 3)
		}
	}
	p.end(t, ending)
}

func (p *player) changeConcurrency() { p.setConcurrency(pick[int64](p, 3, 1, 2, 5, Unlimited)) }

func (p *player) changeRates() { p.setRates(p.someRates(withRates)...) }

func (p *player) changePerKey() {
	p.setPerKey(KeyLimits{
		Concurrency: pick[int64](p, Unlimited, 1, 2, 3),
		MaxQueued:   vary[int64](p, withMaxQueued, Unlimited, Unlimited, 0, 2),
		Rates:       p.someRates(withKeyRates),
	})
}

func (p *player) someRates(f feature) (rates []Rate) {
	for range vary(p, f, 0, 1, 1, 2) {
		rate := Rate{Limit: pick(p, 2.0, 1, 4), Interval: p.amount(10, 1, 4, 30)}
		if rate.CountsCost = vary(p, withCosts, false, true); rate.CountsCost {
			rate.Limit = p.amount(8, 5, 12)
		}
		rates = append(rates, rate)
	}
	return rates
}

// sleep lets the time pass, and plays the rounds that the scheduler asks for on the way.
func (h *host) sleep(until float64) {
	for h.wake <= until && h.wake != never {
		h.now = max(h.now, h.wake)
		if h.model != nil {
			h.now = math.Ceil(h.now)
		}
		h.flush()
	}
	if until != never {
		h.now = max(h.now, until)
	}
}

// drain lets every task succeed. None may be left waiting, and no key left behind.
func (h *host) drain() {
	h.setPaused(false)
	for h.flush(); h.tasks != nil; h.flush() {
		if busy := where(h.tasks, func(t *hostTask) bool { return t.phase != queued }); busy != nil {
			h.end(busy[0], Ending{Outcome: OutcomeOK})
		} else if h.wake == never || h.next == NextTidy {
			h.failf("task %d never settles", h.tasks[0].id)
		} else {
			h.sleep(h.wake)
		}
	}
	h.sleep(never)
	if len(h.keys) > 0 {
		h.failf("keys %v are never released", h.keys)
	}
	h.checkHistory(7)
}
