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
	"os"
	"runtime/pprof"

	"golanes/wasm/rate"
)

func main() {
	var gzipped bytes.Buffer
	check(pprof.StartCPUProfile(&gzipped))
	for _, j := range []job{
		{seconds: 3, wave: 1000},
		{seconds: 3, wave: 1},
		{seconds: 2, wave: 1000, priorities: 10},
		{seconds: 4, wave: 1000, keys: 600},
		{seconds: 2, wave: 1000, timeout: 1000},
		{seconds: 3, wave: 1000, retries: 1},
		{seconds: 4, wave: 1000, adapts: true},
		{seconds: 2, wave: 1000, rates: []rate.Rate{{Limit: 1e15, Interval: 1000}}},
	} {
		j.run()
	}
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
