// Package schema is the one description of what a host and a scheduler say to
// each other. Both sides' codecs are generated from it.
//
// An event is a call of a Scheduler's method. Its fields are that method's
// parameters, and the fields of any struct among them. So a new field in
// scheduler.Terms crosses the bridge with no change here.
package schema

import (
	"golanes/wasm/adaptive"
	"golanes/wasm/scheduler"
)

// An Event names a method, and its parameters. One called now is not sent: it
// is the time of the batch.
type Event struct {
	Method, Parameters string
	// A sticky event sets something that lasts, and is not sent again unchanged.
	Sticky bool
	// A harmless event cannot contradict the starts that a round has left.
	Harmless bool
}

// Frequent is how many of the first events nearly every task causes. They have
// no field but their head, and are decoded apart from the rest.
const Frequent = 2

// Events returns every event, in the order of their codes.
func Events() []Event {
	return []Event{
		{Method: "Succeed", Parameters: "slot now"},
		{Method: "AddSimple", Parameters: "slot", Harmless: true},

		{Method: "Add", Parameters: "slot key priority at", Harmless: true},
		{Method: "SetTerms", Parameters: "terms", Sticky: true, Harmless: true},
		{Method: "End", Parameters: "slot ending at"},
		{Method: "ConfirmRetry", Parameters: "slot"},
		{Method: "Cancel", Parameters: "slot"},
		{Method: "Stop", Parameters: "slot at", Harmless: true},
		{Method: "Suspend", Parameters: "slot at", Harmless: true},
		{Method: "Resume", Parameters: "slot", Harmless: true},
		{Method: "SetCost", Parameters: "slot cost at", Harmless: true}, // unless it is a raise
		{Method: "SetPriority", Parameters: "slot priority"},

		{Method: "Open", Parameters: "config"},
		{Method: "SetPaused", Parameters: "paused"},
		{Method: "SetConcurrency", Parameters: "key concurrency"},
		{Method: "SetRates", Parameters: "key rates at"},
		{Method: "SetQueueing", Parameters: "key maxQueued ordered"},
		{Method: "LiftHolds"},

		{Method: "Permit", Parameters: "slot"},
		{Method: "Bar", Parameters: "slot key until held"},
		{Method: "Unbar", Parameters: "key"},
		{Method: "Answered"},
	}
}

// A Call is what the host asks of a scheduler.
const (
	CallDecide  = iota // apply the events, then fill in Round
	CallApply          // apply the events
	CallInspect        // apply the events, then fill in View
	CallClose          // forget the scheduler
)

const (
	// An event's head is its code, under its first parameter if that is an int32.
	CodeBits = 5
	// MaxEvents and MaxValues bound a batch, and so the time that a call takes.
	MaxEvents = 1024
	MaxValues = 2048
	// MaxRates is the longest list that an event may have.
	MaxRates = 256
)

// A Buffer is the memory that both sides read and write.
type Buffer struct {
	Header struct {
		Sequence float64 // written last by Go, as proof that the call ran to its end
		Now      float64
		Spent    float64 // how long the host took to make the starts in Began; 0 unless the scheduler's limit adapts
		Began    int32   // starts made since the last call, which count before its events
		Count    int32   // of events
		Key      int32   // to inspect
	}
	View   scheduler.View
	Round  scheduler.Round
	Heads  [MaxEvents]int32
	Values [MaxValues]float64 // the events' other fields, in order
}

// Constants returns the numbers that the host needs by name.
func Constants() map[string]int {
	return map[string]int{
		"CallDecide": CallDecide, "CallApply": CallApply, "CallInspect": CallInspect, "CallClose": CallClose,
		"CodeBits": CodeBits, "MaxEvents": MaxEvents, "MaxValues": MaxValues, "MaxRates": MaxRates,
		"DefaultInitial": adaptive.DefaultInitial,

		"NextTidy": int(scheduler.NextTidy),
		"NextSoon": int(scheduler.NextSoon),
		"NextNow":  int(scheduler.NextNow),

		"PushBackNone":     int(scheduler.PushBackNone),
		"PushBackLoad":     int(scheduler.PushBackLoad),
		"PushBackRefusal":  int(scheduler.PushBackRefusal),
		"PushBackOverload": int(scheduler.PushBackOverload),

		"CommandStart":     int(scheduler.CommandStart),
		"CommandResume":    int(scheduler.CommandResume),
		"CommandTimeOut":   int(scheduler.CommandTimeOut),
		"CommandExpire":    int(scheduler.CommandExpire),
		"CommandAbandon":   int(scheduler.CommandAbandon),
		"CommandGiveUp":    int(scheduler.CommandGiveUp),
		"CommandQueueFull": int(scheduler.CommandQueueFull),
		"CommandKeyFull":   int(scheduler.CommandKeyFull),
		"CommandBadCost":   int(scheduler.CommandBadCost),
		"CommandAsk":       int(scheduler.CommandAsk),
		"CommandRevoke":    int(scheduler.CommandRevoke),
		"CommandRelease":   int(scheduler.CommandRelease),
	}
}
