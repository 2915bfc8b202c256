package batch

import (
	"iter"

	"golanes/wasm/scheduler"
)

// A Server holds a host's schedulers. One goroutine owns them all: one each
// would leave the collector a stack to scan for every scheduler ever dropped.
type Server struct {
	Buffer       Buffer
	handle, call int32
	resume       func() (struct{}, bool)
}

// Serve answers one call for the scheduler with the given handle, which the
// host chooses and may reuse after CallClose. A panic in the goroutine surfaces
// here.
func (srv *Server) Serve(handle, call int32) {
	if srv.resume == nil {
		// iter.Pull switches straight to the goroutine, at a tenth of the
		// cost of waking it through a channel.
		srv.resume, _ = iter.Pull(srv.run)
	}
	srv.handle, srv.call = handle, call
	srv.resume()
}

// run is the goroutine that makes every decision.
func (srv *Server) run(yield func(struct{}) bool) {
	var decoders []decoder
	for b := &srv.Buffer; ; {
		for int(srv.handle) >= len(decoders) {
			decoders = append(decoders, decoder{})
		}
		switch d := &decoders[srv.handle]; srv.call {
		case CallDecide:
			d.apply(b[EventsAt:EventsAt+int(b[HeaderCount])], b[HeaderNow])
			d.decidedAt = b[HeaderNow]
			writeRound(b, d.scheduler.Decide(d.decidedAt))
		case CallApply:
			d.apply(b[EventsAt:EventsAt+int(b[HeaderCount])], b[HeaderNow])
		case CallRecords:
			writeRecords(b, d.scheduler)
		case CallClose:
			*d = decoder{}
		}
		if !yield(struct{}{}) {
			return
		}
	}
}

func writeRound(b *Buffer, round *scheduler.Round) {
	for i := range round.Commands {
		c := &round.Commands[i]
		w := (*[CommandWords]float64)(b[CommandsAt+i*CommandWords : RecordsAt])
		w[0], w[1], w[2], w[3] = float64(c.Kind), float64(c.Slot), float64(c.ID), float64(c.Lane)
		w[4], w[5], w[6] = float64(c.Attempt), c.QueuedAt, 0
		if c.MayRetry {
			w[6] = 1
		}
	}
	b[HeaderCount], b[HeaderNext] = float64(len(round.Commands)), float64(round.Next)
	b[HeaderWake], b[HeaderLimit] = round.Wake, float64(round.Limit)
}

func writeRecords(b *Buffer, s *scheduler.Scheduler) {
	count := 0
	next := s.Records(int32(b[HeaderCount]), RecordPage, func(r *scheduler.Record) {
		*(*[RecordWords]float64)(b[RecordsAt+count*RecordWords:]) = [...]float64{
			float64(r.Order), float64(r.ID), float64(r.Label), float64(r.Lane), float64(r.Attempt),
			r.QueuedAt, r.StartedAt, r.EndedAt, float64(r.Outcome),
		}
		count++
	})
	b[HeaderCount], b[HeaderNext] = float64(count), float64(next)
}
