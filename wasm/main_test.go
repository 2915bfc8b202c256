//go:build js && wasm

package main

import (
	"testing"

	"golanes/wasm/batch"
	"golanes/wasm/batch/schema"
)

// WebAssembly has no preemption, so only Gosched can run the goroutine here.
func TestCrossingsLetOtherGoroutinesRun(t *testing.T) {
	server.Start()
	cross(0, schema.CallApply, 1)
	ran := false
	go func() { ran = true }()
	for range goschedEvery / callEvents {
		cross(0, schema.CallApply, 1)
	}
	if !ran {
		t.Fatal("the collector's goroutines would never get a turn")
	}
}

func TestOnlyACallThatEndsReturnsItsSequence(t *testing.T) {
	defer func() { server = batch.Server{} }()
	server.Start()
	cross(0, schema.CallApply, 7)
	cross(-1, schema.CallDecide, 8) // panics: there is no such handle
	if got := server.Buffer.Header.Sequence; got != 7 {
		t.Fatalf("the sequence is %v, want 7", got)
	}
}
