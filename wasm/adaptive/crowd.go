package adaptive

import "math"

// A crowd is other clients that keep a service full. Their backlog hides the base,
// and to one client it looks like a slower service. Only a drain that they all make
// tells the two apart. So whoever suspects a crowd drains deeply and often, at round
// times, and whoever sees latency dip at such a time joins in.
const (
	// A crowd's drains are at least tripsInCrowd round trips apart. They keep crowdShare
	// of the load, and enough tasks to measure by.
	tripsInCrowd, crowdShare, crowdTasks = 8, 0.2, 3
	// crowdBacklog is the least that each client keeps waiting, in tasks. It must
	// outweigh the errors in their bases, or the one with the highest would take all.
	crowdBacklog = 4
	// crowdDrains follow a clear sign of others. A mere doubt gets one.
	crowdDrains = 4
	// A backlog evens latencies out, so a scatter above crowdScatter rules out a crowd.
	crowdScatter = 0.5
	// Others' drains lower latency by the ratio dip, within dipTrips round trips.
	dip, dipTrips = 1.2, 5
)

func (s *search) crowded() bool { return s.company > 0 }

func (s *search) suspectCrowd(drains int8) {
	if s.scatter() < crowdScatter {
		s.company = max(s.company, drains)
	}
}

// watchForOthers looks for a dip between two windows that the load does not explain.
func (s *search) watchForOthers(t *traffic, now float64) {
	if t.clogged() {
		s.company = 0
		return
	}
	w, trip := &s.window, s.seen.latency
	if w.latency()*(dip+s.noise()) < trip && w.load() >= 0.95*s.seen.load {
		period := roundPeriod(tripsInCrowd * trip)
		if wall := s.epoch + now; wall-period*math.Floor(wall/period) < dipTrips*trip {
			s.suspectCrowd(crowdDrains)
		}
	}
}

// judgeCompany compares the last step of a drain with the base that it is to replace.
func (s *search) judgeCompany(fall float64) {
	switch rise, plain := s.rise(), s.plain(); s.drain {
	case afterOpening:
		if rise > plain+s.skew() {
			s.suspectCrowd(crowdDrains)
		}
	case alone:
		if rise > plain {
			s.suspectCrowd(1)
		}
	case together:
		if s.company--; rise*plain < 1 && fall > dip {
			s.suspectCrowd(crowdDrains)
		}
	}
}
