package batch

import (
	"math"

	"golanes/wasm/batch/schema"
	"golanes/wasm/scheduler"
)

// An Encoder plays a host in Go: for the rehearsal, the profile and the tests.
// The caller keeps each batch within the schema's bounds.
type Encoder struct {
	Server *Server
	Handle int32
	began  int32
	heads  []int32
	values []float64
}

// Began counts starts of the latest round as made.
func (e *Encoder) Began(count int32) { e.began += count }

func (e *Encoder) begin(head int32) { e.heads = append(e.heads, head) }

func (e *Encoder) write(values ...float64) { e.values = append(e.values, values...) }

func number(flag bool) float64 {
	if flag {
		return 1
	}
	return 0
}

// Send makes a call with the events so far, and returns the latest round.
func (e *Encoder) Send(call int32, now float64) *scheduler.Round {
	b := &e.Server.Buffer
	b.Header.Now, b.Header.Began, b.Header.Count = now, e.began, int32(copy(b.Heads[:], e.heads))
	copy(b.Values[:], e.values)
	e.began, e.heads, e.values = 0, e.heads[:0], e.values[:0]
	if !e.Server.Serve(e.Handle, call) {
		panic(e.Server.Panic)
	}
	return &b.Round
}

// Rehearse runs one task on a scheduler of its own. The build does so before it
// saves Go's memory, so that a host's first task finds the goroutine and the
// allocator ready.
func (srv *Server) Rehearse() {
	e, never := Encoder{Server: srv}, math.Inf(1)
	e.Open(&scheduler.Config{})
	e.SetConcurrency(0, &scheduler.Concurrency{Min: 1, Max: 1})
	e.SetTerms(&scheduler.Terms{Weight: 1, Cost: scheduler.NoCost, Timeout: never, Deadline: never})
	e.AddSimple(1)
	e.Send(schema.CallDecide, 0)
	e.Began(1)
	e.Succeed(1)
	e.Send(schema.CallDecide, 0)
	e.Send(schema.CallClose, 0)
}
