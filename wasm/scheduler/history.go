package scheduler

// An Outcome is how an attempt left its lane.
type Outcome uint8

// The batch format sends these numbers as they are.
const (
	OutcomeRunning   Outcome = 0
	OutcomeOK        Outcome = 1
	OutcomeError     Outcome = 2
	OutcomeTimeout   Outcome = 3
	OutcomeAborted   Outcome = 4
	OutcomeSuspended Outcome = 5
)

// A Record is one stay of an attempt on a lane.
type Record struct {
	Order                        int64 // counts the scheduler's starts from 1
	ID                           int64
	QueuedAt, StartedAt, EndedAt float64
	Lane, Attempt                int32
	// Label tells the host where it keeps the name and key: the task's slot
	// while it runs, and afterwards the record's place in the ring.
	Label   int32
	Outcome Outcome
}

// history keeps a record for each busy lane, and a ring of finished ones.
type history struct {
	running  chunks[Record] // by lane; Order is 0 on a free one
	lanes    int32
	starts   int64
	finished chunks[Record]
	capacity int64
	kept     int32
	next     int32
}

// open returns the record of a lane that is being taken, to be filled in.
func (h *history) open(lane int32) *Record {
	if h.running.lacks(lane) {
		h.running.grow(lane)
	}
	r := h.running.at(lane)
	h.lanes = max(h.lanes, lane+1)
	h.starts++
	r.Order, r.Lane = h.starts, lane
	return r
}

func (h *history) close(lane int32, outcome Outcome, at float64) {
	running := h.running.at(lane)
	if h.capacity > 0 {
		if h.finished.lacks(h.next) {
			h.finished.grow(h.next)
		}
		r := h.finished.at(h.next)
		r.Order, r.ID, r.Lane, r.Attempt = running.Order, running.ID, lane, running.Attempt
		r.QueuedAt, r.StartedAt = running.QueuedAt, running.StartedAt
		r.EndedAt, r.Outcome, r.Label = at, outcome, h.next
		h.next++
		h.kept = max(h.kept, h.next)
		if int64(h.next) == h.capacity {
			h.next = 0
		}
	}
	running.Order = 0
}

// Records visits the records at n places from cursor on, in no useful order.
// It returns the cursor of the next page, or 0 after the last.
func (s *Scheduler) Records(cursor, n int32, visit func(*Record)) int32 {
	h := &s.history
	for end := cursor + n; cursor < h.kept+h.lanes; cursor++ {
		if cursor == end {
			return cursor
		}
		if cursor < h.kept {
			visit(h.finished.at(cursor))
		} else if r := h.running.reach(cursor - h.kept); r.Order != 0 {
			visit(r)
		}
	}
	return 0
}
