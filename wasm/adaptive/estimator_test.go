package adaptive_test

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"golanes/wasm/adaptive"
)

func TestStaysSaneWhateverIsReported(t *testing.T) {
	eachSeed(func(seed uint64) {
		r := rand.New(rand.NewPCG(seed, 0))
		pick := func(values ...float64) float64 { return values[r.IntN(len(values))] }
		for range 40 {
			var e adaptive.Estimator
			var running []adaptive.Attempt
			least, most, now, load := int64(1), int64(1024), 0.0, 0.0
			e.Reset(adaptive.DefaultInitial, least, most, pick(0, 1.8e12))
			refusals, step, heaviest := pick(0, 0.02, 0.3, 0.9), pick(0, 1e-9, 1, 1e4), pick(1, 7, 1<<40)
			for range 2000 {
				now += pick(0, 0, step, step, 100*step)
				switch draw := r.IntN(1000); {
				case draw == 0:
					least = int64(pick(1, 2, 500, 1<<52))
					most = least + int64(pick(1, 1000, 1<<52))
					e.SetRange(least, most)
				case draw < 200:
					e.HeldBack()
				case draw < 600 || len(running) == 0:
					a := adaptive.Attempt{Weight: pick(1, 1, 1, heaviest), Timeout: pick(1e-9, 5, never, never), StartTime: pick(0, 0, 1e-9, step)}
					if len(running) > 0 && r.IntN(3) == 0 {
						a.FirstTrouble = running[0].Mark
					}
					load += a.Weight
					a.Mark = e.Started(a.Weight, load, now)
					running = append(running, a)
				default:
					i := r.IntN(len(running))
					a := running[i]
					running[i], running = running[len(running)-1], running[:len(running)-1]
					load, a.EndedAt = load-a.Weight, now-pick(0, 0, 0, 1)
					if r.Float64() < refusals {
						e.PushedBack(&a, &adaptive.PushBack{Wait: pick(0, 0, 1000, never), Refused: r.IntN(2) == 0, Retried: r.IntN(2) == 0})
					} else if r.IntN(20) == 0 {
						e.Failed(&a)
					} else {
						e.Succeeded(&a)
					}
				}
				if limit := e.Limit(); limit < least || limit > most {
					t.Fatalf("seed %d: the limit is %d, outside %d to %d", seed, limit, least, most)
				}
				// A caller that heeds NextStart keeps it within a minute. This one does not.
				if !(e.NextStart() < never && e.KeepUntil() < never) {
					t.Fatalf("seed %d: the next start is at %g, and it is kept until %g", seed, e.NextStart(), e.KeepUntil())
				}
			}
		}
	})
}

// There may be one for each of very many keys, where the collector need not look.
func TestHoldsNoPointers(t *testing.T) {
	var visit func(reflect.Type)
	visit = func(of reflect.Type) {
		if of.Kind() == reflect.Struct {
			for field := range of.Fields() {
				visit(field.Type)
			}
		} else if of.Kind() > reflect.Float64 {
			t.Errorf("it holds a %s", of)
		}
	}
	estimator := reflect.TypeFor[adaptive.Estimator]()
	visit(estimator)
	atMost(t, "its size in bytes", float64(estimator.Size()), 600)
}
