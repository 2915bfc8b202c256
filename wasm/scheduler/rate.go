package scheduler

import "math"

// A Rate allows Limit starts, or that much cost, in any span of Interval.
type Rate struct {
	Limit, Interval float64
	CountsCost      bool
}

// SetRates replaces the rates of the whole scheduler.
func (s *Scheduler) SetRates(rates []Rate, at float64) {
	s.takeBack()
	s.rate.setRates(rates, at)
	s.recheckCosts()
}

func (s *Scheduler) hasRates() bool { return len(s.rate.meters)|len(s.keys.rate.meters) != 0 }

func (s *Scheduler) countsCost() bool { return s.rate.countsCost || s.keys.rate.countsCost }

// reserve takes a start's place in every rate, or with sign -1 gives it back.
func (s *Scheduler) reserve(key int32, cost float64, sign int32) {
	s.rate.reserve(noKey, cost, sign)
	if key != noKey {
		s.keys.rate.reserve(key, cost, sign)
	}
}

// remember logs a reserved start that has been made.
func (s *Scheduler) remember(key int32, cost float64) {
	s.rate.remember(noKey, cost)
	if key != noKey && s.keys.rate.remember(key, cost) {
		s.keys.all.at(key).remembered++
	}
}

// checkCost refuses a waiting task that the rates could never let start.
func (s *Scheduler) checkCost(slot int32, t *task) {
	cost := s.termsOf(slot, t).Cost
	if s.rate.holds(cost) && (t.key == noKey || s.keys.rate.holds(cost)) {
		return
	}
	if math.IsNaN(cost) {
		s.refuse(slot, t, CommandCostMissing)
	} else {
		s.refuse(slot, t, CommandCostTooHigh)
	}
}

// recheckCosts has the coming rounds hold every waiting task to new rates.
func (s *Scheduler) recheckCosts() {
	if s.countsCost() {
		s.admission.unchecked = s.slots
	}
}
