//go:build !js

// Command profile writes wasm/default.pgo, by which the compiler chooses the
// calls to inline. A call costs several times more in WebAssembly than natively.
//
// A stale profile costs only speed. Run `make pgo` after changing the path that
// every task takes.
package main

import (
	"bytes"
	"compress/gzip"
	"io"
	"log"
	"math"
	"os"
	"runtime/pprof"
	"time"

	"golanes/wasm/batch"
	"golanes/wasm/batch/schema"
	"golanes/wasm/rate"
	"golanes/wasm/scheduler"
)

var inf = math.Inf(1)

func main() {
	var gzipped bytes.Buffer
	check(pprof.StartCPUProfile(&gzipped))
	run(4*time.Second, 1000, nil)
	run(4*time.Second, 1, nil)
	run(time.Second, 1000, func(i int) (key, priority, timeout float64) { return 0, float64(i * 7 % 10), inf })
	run(time.Second, 1000, func(i int) (key, priority, timeout float64) { return float64(1 + i%100), 0, inf })
	run(time.Second, 1000, nil, rate.Rate{Limit: 1e15, Interval: 1000})
	run(time.Second, 1000, func(int) (key, priority, timeout float64) { return 0, 0, 1000 })
	pprof.StopCPUProfile()

	// The profile names this program's own path, which is nobody else's business.
	reader, err := gzip.NewReader(&gzipped)
	check(err)
	profile, err := io.ReadAll(reader)
	check(err)
	self, err := os.Executable()
	check(err)
	profile = bytes.ReplaceAll(profile, []byte(self), bytes.Repeat([]byte("-"), len(self)))
	check(os.WriteFile("wasm/default.pgo", profile, 0o666))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// run plays a host whose tasks end at once, and are added in waves.
func run(duration time.Duration, wave int, options func(int) (key, priority, timeout float64), rates ...rate.Rate) {
	e := batch.Encoder{Server: new(batch.Server).Start()}
	e.Open(&scheduler.Config{})
	e.SetConcurrency(0, &scheduler.Concurrency{Min: 10, Max: 10})
	e.SetRates(0, rates, 0)
	sent := scheduler.Terms{Weight: 1, Cost: scheduler.NoCost, Timeout: inf, Deadline: inf}
	for start := time.Now(); time.Since(start) < duration; {
		for slot := range wave {
			terms, key, priority := sent, 0.0, 0.0
			if options != nil {
				key, priority, terms.Timeout = options(slot)
			}
			if terms != sent {
				sent = terms
				e.SetTerms(&terms)
			}
			if key == 0 && priority == 0 {
				e.AddSimple(int32(slot + 1))
			} else {
				e.Add(int32(slot+1), int32(key), priority, 0)
			}
			if slot%100 == 99 {
				e.Send(schema.CallApply, 0)
			}
		}
		for left := wave; left > 0; {
			round := e.Send(schema.CallDecide, 0)
			commands := round.Commands[:round.Count]
			for len(commands) > 0 && commands[0].Kind == scheduler.CommandRelease {
				commands = commands[1:]
			}
			e.Began(int32(len(commands)))
			for _, c := range commands {
				e.Succeed(c.Slot)
			}
			left -= len(commands)
		}
	}
}
