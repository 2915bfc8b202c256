package scheduler

import (
	"math/rand/v2"
	"testing"
)

func TestTheLowestFreeLaneIsTaken(t *testing.T) {
	const most = 2*64*64 + 100 // past two words of the second level
	var (
		random = rand.New(rand.NewPCG(1, 0))
		bitmap lanes
		taken  [most]bool
	)
	for range 200 {
		for want := range taken {
			if taken[want] {
				continue
			}
			if got := bitmap.take(); int(got) != want {
				t.Fatalf("took lane %d; want %d", got, want)
			}
			taken[want] = true
		}
		for range 1 + random.IntN(20) {
			if lane := random.Int32N(most); taken[lane] {
				bitmap.release(lane)
				taken[lane] = false
			}
		}
	}
}
