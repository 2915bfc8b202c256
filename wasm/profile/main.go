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
func run(duration time.Duration, wave int, options func(int) (key, priority, timeout float64)) {
	server := new(batch.Server)
	b := &server.Buffer
	events := []float64{batch.EventOpen, inf, 10_000, 10_000, 1, batch.EventConcurrency, 10, 10}
	send := func(call int32) {
		b[batch.HeaderCount] = float64(copy(b[batch.EventsAt:], events))
		events = events[:0]
		server.Serve(0, call)
	}
	for start := time.Now(); time.Since(start) < duration; {
		for slot := 1; slot <= wave; slot++ {
			if options != nil {
				key, priority, timeout := options(slot)
				events = append(events, batch.EventTerms, key, priority, 1, 0, timeout, 0, 0, 0)
			}
			events = append(events, float64(batch.EventAdd|slot<<batch.CodeBits))
			if len(events) > batch.EventWords/2 {
				send(batch.CallApply)
			}
		}
		for left := wave; left > 0; {
			send(batch.CallDecide)
			for i := range int(b[batch.HeaderCount]) {
				if c := b[batch.CommandsAt+i*batch.CommandWords:]; scheduler.Kind(c[0]) == scheduler.CommandStart {
					events = append(events, batch.EventBegan, float64(batch.EventSucceeded|int(c[1])<<batch.CodeBits))
					left--
				}
			}
		}
	}
}
