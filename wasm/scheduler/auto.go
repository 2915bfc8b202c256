package scheduler

// auto is the state of a limit that adapts.
type auto struct{}

// SetConcurrency sets the range of the limit on the weight that runs at once.
func (s *Scheduler) SetConcurrency(least, most int64) {
	s.takeBack()
	s.limit = min(max(s.limit, least), most)
}

// The scheduler calls these only while s.auto is set.

func (s *Scheduler) autoBegan(slot int32, t *task, at float64)               {}
func (s *Scheduler) autoLeft(slot int32, t *task, ending Ending, at float64) {}
func (s *Scheduler) autoTimedOut(slot int32, t *task, now float64)           {}
func (s *Scheduler) autoBeforeStarts(now float64)                            {}
func (s *Scheduler) autoAfterStarts(now float64)                             {}
