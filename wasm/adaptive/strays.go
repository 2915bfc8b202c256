package adaptive

const (
	futileCuts    = 3
	maxStrayShare = 0.15
	// maxExcess is how many failures beyond the usual ones are still chance.
	maxExcess = 5
)

// strays are the timeouts and refusals that come at any limit, such as those of
// a crawler's dead hosts. Cutting for each would bring the limit down to 1.
type strays struct {
	share  float64 // of all attempts; 0 until cuts have proved futile
	excess float64

	cuts   float64 // since the limit was last above before
	before float64 // the limit before the first of them

	failures, attempts float64
}

func (s *strays) succeeded() {
	s.attempts++
	s.excess = max(s.excess-min(3*s.share, 0.25), 0)
	// Only futile cuts raise the share, or a slow overload could pass for strays.
	if s.cuts == 0 && s.share*s.attempts > 16 {
		s.share = min(s.share, 1.5*s.failures/s.attempts)
		s.failures, s.attempts = 0, 0
	}
}

// excuse counts a failure, and reports whether it is a stray.
func (s *strays) excuse() bool {
	s.attempts++
	s.failures++
	s.excess = min(s.excess, maxExcess) + 1
	return s.share > 0 && s.excess <= maxExcess
}

// cutsAreFutile counts a cut from limit, and reports whether failures have gone
// on through the earlier ones at a trickle. If so, they are strays from now on.
func (s *strays) cutsAreFutile(limit float64) bool {
	if s.cuts == 0 {
		s.before, s.failures, s.attempts = limit, 0, 0
	}
	if s.cuts++; s.cuts < futileCuts {
		return false
	}
	s.cuts = 0
	if s.failures > maxStrayShare*s.attempts {
		return false
	}
	s.share, s.excess = s.failures/s.attempts, 0
	return true
}

func (s *strays) regained(limit float64) {
	if limit > s.before {
		s.cuts = 0
	}
}
