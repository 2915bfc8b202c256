//go:build js && wasm

// Command wasm exports the scheduler to JavaScript.
//
// An export must never block, sleep, print or recurse deeply: it would return
// to JavaScript with the runtime half way through a switch.
package main

import (
	"runtime"
	"unsafe"

	"golanes/wasm/batch"
)

// goschedEvery is how much work passes between turns for the collector, in
// events. A call counts as callEvents more.
const (
	goschedEvery = 4096
	callEvents   = 64
)

var (
	server batch.Server
	work   int
)

func main() {
	server.Start().Rehearse()
	select {}
}

//lint:ignore U1000 JavaScript calls it.
//go:wasmexport buffer
func buffer() unsafe.Pointer { return unsafe.Pointer(&server.Buffer) }

// cross serves one call. The host knows that it failed if the sequence number
// does not come back: a dead Go runtime returns as if nothing had happened.
//
//go:wasmexport cross
func cross(handle, call, sequence int32) {
	// iter.Pull bypasses Go's scheduler, so without this the background
	// collector would never run, and the heap would grow until Go died.
	work += callEvents + int(server.Buffer.Header.Count)
	if work >= goschedEvery {
		work = 0
		runtime.Gosched()
	}
	if !server.Serve(handle, call) {
		lastWords()
		return
	}
	server.Buffer.Header.Sequence = float64(sequence)
}

// lastWords prints the cause of a panic. The host never calls this
// instance again, so printing can do no harm.
//
//go:noinline
func lastWords() {
	switch cause := server.Panic.(type) {
	case error:
		println(cause.Error())
	case string:
		println(cause)
	}
}
