// Package scheduler decides which task starts, on which lane and when.
//
// The host reports events by calling methods, then calls [Scheduler.Decide] and
// carries out the commands that it gets. The package reads no clock, does no
// I/O and is given its random seed. Times are milliseconds.
//
// The host names a task by a slot and a key by a handle, both small numbers
// from 1 that it reuses. A slot is the host's again once it has reported
// Cancel, Succeed, or End without a retry; a handle, once it is told Release.
//
// No call does more than a bounded amount of work, however many tasks wait.
//
// In WebAssembly each field that is touched costs several instructions, and a
// call some fifty. So every task takes one short path, whose steps are kept out
// of line for the compiler to inline their own calls, and a step hands what only
// terms or rules need to a function of its own.
package scheduler

import (
	"math"

	"golanes/wasm/rate"
	"golanes/wasm/store"
)

// Unlimited stands for no limit, wherever a limit is a whole number.
const Unlimited = math.MaxInt64

var never = math.Inf(1)

// A Scheduler must be opened first, and used by one goroutine at a time.
type Scheduler struct {
	Config
	now    float64 // of the latest round
	paused bool

	tasks      store.Chunks[task]
	order      store.Links // the nodes of every scope's queue of tasks
	slots      int32       // the highest slot seen
	added      int64
	queued     int32 // in those queues
	terms      termsTable
	priorities store.Chunks[float64]  // only for tasks that have one
	progress   store.Chunks[progress] // only for tasks that have terms

	whole scope
	keys  keys
	lanes lanes

	ledger    rate.Ledger
	charges   store.Chunks[charge] // only for tasks that have a cost
	adapters  adapters
	holds     holds
	admission admission
	timers    [timerKinds]store.Line
	armed     int32 // timers
	permits   permits
	random    uint64

	issued    []issue // the starts of the latest round
	began     int     // how many of them the host has made
	mustBegin bool    // whether Began has more to do than count
	clocked   bool    // whether any of them starts a clock
	round     *Round
	budget    int
}

// Config holds the settings that never change.
type Config struct {
	Grace   float64 // how long a function that was told to stop is waited for
	MaxHold float64
	Epoch   float64 // the wall clock at time 0
	Seed    int64
	Shared  bool // every start needs a permit
}

// Open readies a zero Scheduler. It has no limits yet.
func (s *Scheduler) Open(config *Config) {
	s.Config, s.random = *config, uint64(config.Seed)
	s.whole.open()
}

// SetPaused stops or allows starts. Suspended tasks resume regardless.
func (s *Scheduler) SetPaused(paused bool) {
	s.takeBack()
	s.paused = paused
}

// hasRules reports whether there has ever been a key, or any limit but a fixed
// concurrency. Until then, some books need not be kept.
func (s *Scheduler) hasRules() bool { return s.keys.highest != 0 || s.whole.guarded }
