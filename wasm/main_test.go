//go:build js && wasm

package main

import (
	"testing"

	"golanes/wasm/batch"
)

// WebAssembly has no preemption, so only Gosched can run the goroutine here.
func TestCrossingsLetOtherGoroutinesRun(t *testing.T) {
	cross(0, batch.CallApply, 1)
	ran := false
	go func() { ran = true }()
	for range goschedEvery / callWords {
		cross(0, batch.CallApply, 1)
	}
	if !ran {
		t.Fatal("the collector's goroutines would never get a turn")
	}
}

func TestOnlyACallThatEndsReturnsItsSequence(t *testing.T) {
	defer func() { server = batch.Server{} }()
	cross(0, batch.CallApply, 7)
	cross(0, batch.CallDecide, 8) // panics: no scheduler was opened
	if got := server.Buffer[batch.HeaderSequence]; got != 7 {
		t.Fatalf("the sequence is %v, want 7", got)
	}
}
