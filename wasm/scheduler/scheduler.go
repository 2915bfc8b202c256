// Package scheduler decides which task starts, on which lane and when.
//
// The host reports events by calling methods, then calls [Scheduler.Decide] and
// carries out the commands that it returns. The package reads no clock, does no
// I/O and is given its random seed. Times are milliseconds.
//
// The host names a task by a slot and a key by a handle, both small numbers
// from 1 that it reuses. A slot is the host's again once it has reported
// Cancel, or End without a retry; a key's handle, once it is told Release.
//
// No call does more than a bounded amount of work, however many tasks wait.
package scheduler

import "math"

// Unlimited stands for no limit, wherever a limit is a whole number.
const Unlimited = math.MaxInt64

var never = math.Inf(1)

// A Scheduler must be used by one goroutine at a time.
type Scheduler struct {
	tasks chunks[task]
	terms chunks[terms] // only for tasks that have any
	order links         // the nodes of every key's queue of tasks
	slots int32         // the highest slot seen
	added int64
	// queued counts the tasks in the keys' queues.
	queued int32

	limit  int64
	auto   *auto // nil while the limit is fixed
	used   int64
	lanes  lanes
	paused bool

	keys      keys
	rate      window
	heldUntil float64
	admission admission
	timers    line // one deadline at most for each task
	grace     float64
	random    uint64
	history   history

	issued         []issue // the starts of the last round
	began          int     // how many of them the host has made
	issuedTimeouts bool    // whether any of them has a timeout
	round          Round
	budget         int
}

// Config holds the settings that never change.
type Config struct {
	MaxQueued int64
	History   int64
	Grace     float64
	Seed      uint64
}

// New returns a scheduler with one lane and no other limit but config's.
func New(config Config) *Scheduler {
	s := &Scheduler{limit: 1, grace: config.Grace, random: config.Seed, heldUntil: -never}
	s.history.capacity = config.History
	s.admission.limit = config.MaxQueued
	s.keys.concurrency, s.keys.maxQueued = Unlimited, Unlimited
	s.keys.all.reach(noKey)
	return s
}

// SetPaused stops or allows starts. Suspended tasks resume regardless.
func (s *Scheduler) SetPaused(paused bool) {
	s.takeBack()
	s.paused = paused
}
