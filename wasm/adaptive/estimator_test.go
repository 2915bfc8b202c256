package adaptive_test

import (
	"math/rand/v2"
	"testing"

	"golanes/wasm/adaptive"
)

func TestLimitStaysInRangeWhateverIsReported(t *testing.T) {
	eachSeed(func(seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := func(values ...float64) float64 { return values[r.IntN(len(values))] }
		least, most, now := int64(1), int64(1024), 0.0
		e := adaptive.New(1, least, most)
		for range 50_000 {
			now += pick(0, 0, 0, 1e-9, 1, 1e4, -1)
			weight := int64(pick(1, 1, 1, 7, 1<<40))
			switch draw := r.IntN(1000); {
			case draw == 0:
				least = int64(pick(1, 2, 500, 1<<52))
				most = least + int64(pick(1, 1000, 1<<52))
				e.SetRange(least, most)
			case draw < 5:
				e.PushedBack(weight, weight+r.Int64N(e.Limit()), r.IntN(2) == 0)
			case draw < 50:
				e.Failed(weight)
			case draw < 200:
				e.Holding(r.IntN(10) > 0, now)
			default:
				e.Succeeded(weight, pick(0, 5, never), now-pick(0, 1e-9, 1, 1, 1, 1e9, -1), now)
			}
			if limit := e.Limit(); limit < least || limit > most {
				t.Fatalf("seed %d: the limit is %d, outside %d to %d", seed, limit, least, most)
			}
		}
	})
}
