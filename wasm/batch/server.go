package batch

import (
	"iter"

	"golanes/wasm/scheduler"
)

// A Server runs one goroutine for each of a host's schedulers.
type Server struct {
	Buffer   Buffer
	call     int32
	sessions []session
}

type session struct {
	resume func() (struct{}, bool)
	stop   func()
}

// Serve answers one call for the scheduler with the given handle, which the
// host chooses and may reuse after CallClose. A panic in the scheduler's
// goroutine surfaces here.
func (srv *Server) Serve(handle, call int32) {
	for int(handle) >= len(srv.sessions) {
		srv.sessions = append(srv.sessions, session{})
	}
	s := &srv.sessions[handle]
	if s.resume == nil {
		// iter.Pull switches straight to the goroutine, at a tenth of the
		// cost of waking it through a channel.
		s.resume, s.stop = iter.Pull(srv.run)
	}
	if call == CallClose {
		s.stop()
		*s = session{}
		return
	}
	srv.call = call
	s.resume()
}

// run is a scheduler's goroutine, and the sole owner of its state.
func (srv *Server) run(yield func(struct{}) bool) {
	var d decoder
	for b := &srv.Buffer; ; {
		if srv.call == CallRecords {
			writeRecords(b, d.scheduler)
		} else {
			d.apply(b[EventsAt:EventsAt+int(b[HeaderCount])], b[HeaderNow])
			if srv.call == CallDecide {
				d.decidedAt = b[HeaderNow]
				writeRound(b, d.scheduler.Decide(d.decidedAt))
			}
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
