// Package batch is the format in which a host and a scheduler talk, and the
// goroutine that serves the host.
//
// A batch is a run of float64 words. The build copies the numbered constants
// here and in package scheduler to JavaScript, so they are written out in full.
package batch

// An event's first word is its code, plus its slot shifted left by CodeBits.
// The words listed follow it. An infinite limit is no limit.
const (
	CodeBits = 5

	EventAt          = 0  // time: when the next event happened, if not at the batch's time
	EventTerms       = 1  // key, priority, weight, cost, timeout, retries, delay, maxDelay: of the next add
	EventAdd         = 2  //
	EventAddItem     = 3  // an add that maxQueued never refuses
	EventBegan       = 4  // no slot: starts are made in the order issued
	EventSucceeded   = 5  //
	EventFailed      = 6  // outcome, retry, overload
	EventCancel      = 7  //
	EventSuspend     = 8  //
	EventResume      = 9  //
	EventHold        = 10 // milliseconds, everyone
	EventPause       = 11 // paused
	EventConcurrency = 12 // least, most
	EventRate        = 13 // limit, interval, countsCost: one rate of the next Rates or PerKey
	EventRates       = 14 //
	EventPerKey      = 15 // concurrency, maxQueued
	EventOpen        = 16 // maxQueued, history, grace, seed: always a scheduler's first event
)

// A Buffer is laid out as a header, then events, commands and records.
const (
	HeaderSequence = 0 // out: written last, as proof that the call ran to its end
	HeaderNow      = 1 // in
	HeaderCount    = 2 // in: words of events, or a cursor; out: commands or records
	HeaderNext     = 3 // out: a scheduler.Next, or the cursor of the next records
	HeaderWake     = 4 // out
	HeaderLimit    = 5 // out

	EventsAt   = 8
	EventWords = 1024

	CommandsAt   = 1032
	CommandWords = 7 // kind, slot, id, lane, attempt, queuedAt, mayRetry

	RecordsAt   = 4096
	RecordWords = 9 // order, id, label, lane, attempt, queuedAt, startedAt, endedAt, outcome
	RecordPage  = 1024

	BufferWords = 13312
)

// A Call is what the host asks of a scheduler.
const (
	CallApply   = 0 // apply the events
	CallDecide  = 1 // apply the events, then write a round of commands
	CallRecords = 2 // write a page of records
	CallClose   = 3 // forget the scheduler
)

// A Buffer is the memory that both sides read and write.
type Buffer [BufferWords]float64
