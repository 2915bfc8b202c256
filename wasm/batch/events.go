package batch

import "golanes/wasm/scheduler"

// A decoder turns one scheduler's events into calls.
type decoder struct {
	scheduler *scheduler.Scheduler
	// decidedAt is the time of a start that came with none of its own: that of
	// its round, or of the start before it.
	decidedAt float64
	rates     []scheduler.Rate
	terms     scheduler.Terms
}

// apply reads whole events. An At or a Terms is in one batch with its event.
func (d *decoder) apply(words []float64, now float64) {
	var (
		at      = now
		stamped bool
		key     int32
		options *scheduler.Terms
	)
	for i := 0; i < len(words); {
		s := d.scheduler
		first := int(words[i])
		slot := int32(first >> CodeBits)
		i++
		switch code := first & (1<<CodeBits - 1); code {
		case EventAt:
			at, stamped = words[i], true
			i++
			continue
		case EventTerms:
			w := (*[8]float64)(words[i:])
			key, options = int32(w[0]), &d.terms
			options.Priority, options.Weight, options.Cost, options.Timeout = w[1], int64(w[2]), w[3], w[4]
			options.Retries, options.Delay, options.MaxDelay = whole(w[5]), w[6], w[7]
			i += len(w)
			continue
		case EventAdd, EventAddItem:
			s.Add(slot, key, options, code == EventAdd, at)
			key, options = 0, nil
		case EventBegan:
			if stamped {
				d.decidedAt = at
			}
			s.Began(d.decidedAt)
		case EventSucceeded:
			s.End(slot, scheduler.Ending{Outcome: scheduler.OutcomeOK}, at)
		default:
			i += d.applyRare(code, slot, words[i:], at)
		}
		at, stamped = now, false
	}
}

// applyRare applies an event, and returns how many words of w it used.
func (d *decoder) applyRare(code int, slot int32, w []float64, at float64) int {
	s := d.scheduler
	switch code {
	case EventFailed:
		s.End(slot, scheduler.Ending{Outcome: scheduler.Outcome(w[0]), Retry: w[1] != 0, Overload: w[2] != 0}, at)
		return 3
	case EventCancel:
		s.Cancel(slot)
	case EventSuspend:
		s.Suspend(slot, at)
	case EventResume:
		s.Resume(slot, at)
	case EventHold:
		s.Hold(slot, at+w[0], w[1] != 0)
		return 2
	case EventPause:
		s.SetPaused(w[0] != 0)
		return 1
	case EventConcurrency:
		s.SetConcurrency(whole(w[0]), whole(w[1]))
		return 2
	case EventRate:
		d.rates = append(d.rates, scheduler.Rate{Limit: w[0], Interval: w[1], CountsCost: w[2] != 0})
		return 3
	case EventRates:
		s.SetRates(d.rates, at)
		d.rates = nil
	case EventPerKey:
		s.SetPerKey(scheduler.KeyLimits{Concurrency: whole(w[0]), MaxQueued: whole(w[1]), Rates: d.rates}, at)
		d.rates = nil
		return 2
	case EventOpen:
		d.scheduler = scheduler.New(scheduler.Config{
			MaxQueued: whole(w[0]), History: whole(w[1]), Grace: w[2], Seed: uint64(w[3]),
		})
		return 4
	default:
		panic("unknown event")
	}
	return 0
}

// whole converts a limit that may be infinite.
func whole(limit float64) int64 {
	if limit >= scheduler.Unlimited {
		return scheduler.Unlimited
	}
	return int64(limit)
}
