// Package batch serves a host: it applies batches of events to schedulers, on
// one goroutine. Package schema describes the format.
package batch

import (
	"iter"

	"golanes/wasm/batch/schema"
	"golanes/wasm/scheduler"
)

// A Server holds a host's schedulers. One goroutine owns them all: one each
// would leave the collector a stack to scan for every scheduler ever dropped.
type Server struct {
	Buffer schema.Buffer
	// Panic is what ended the goroutine. No call is answered after that.
	Panic        any
	schedulers   []*scheduler.Scheduler
	handle, call int32
	resume       func() (struct{}, bool)
}

// Start begins the goroutine.
func (srv *Server) Start() *Server {
	// iter.Pull switches straight to it, at a tenth of the cost of a channel.
	srv.resume, _ = iter.Pull(srv.run)
	return srv
}

// Serve answers one call for the scheduler with the given handle, which the
// host chooses and may reuse after CallClose. It reports whether it could.
//
// It must stay small enough to inline: WebAssembly rebuilds each frame around a
// switch of goroutines.
func (srv *Server) Serve(handle, call int32) (answered bool) {
	srv.handle, srv.call = handle, call
	_, answered = srv.resume()
	return
}

// run is the goroutine that makes every decision.
func (srv *Server) run(yield func(struct{}) bool) {
	defer func() { srv.Panic = recover() }()
	for more := true; more; more = yield(struct{}{}) {
		srv.answer()
	}
}

//go:noinline
func (srv *Server) answer() {
	if int(srv.handle) >= len(srv.schedulers) || srv.schedulers[srv.handle] == nil {
		srv.open()
	}
	s, b := srv.schedulers[srv.handle], &srv.Buffer
	if srv.call == schema.CallClose {
		srv.schedulers[srv.handle] = nil
		return
	}
	s.Began(b.Header.Began)
	s.Spent(b.Header.Spent, b.Header.Began)
	apply(s, b)
	switch srv.call {
	case schema.CallDecide:
		s.Decide(b.Header.Now, &b.Round)
	case schema.CallInspect:
		s.Inspect(b.Header.Key, &b.View)
	}
}

//go:noinline
func (srv *Server) open() {
	for int(srv.handle) >= len(srv.schedulers) {
		srv.schedulers = append(srv.schedulers, nil)
	}
	srv.schedulers[srv.handle] = new(scheduler.Scheduler)
}

// whole converts a limit that may be infinite.
func whole(limit float64) int64 {
	if limit >= scheduler.Unlimited {
		return scheduler.Unlimited
	}
	return int64(limit)
}
