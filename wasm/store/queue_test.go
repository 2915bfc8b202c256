package store

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueuesAgreeWithSortedSlices(t *testing.T) {
	type item struct {
		rank   float64
		order  int64
		handle int32
	}
	const handles = 3000 // enough to span several chunks
	var (
		random = rand.New(rand.NewPCG(1, 0))
		shared Links
		queues [2]Queue
		sorted [2][]item
		free   = random.Perm(handles)
	)
	for step := range 40_000 {
		q := random.IntN(len(queues))
		// The queues fill and empty in turn.
		pushes := []int{8, 2}[step/5000%2]
		if len(free) > 0 && random.IntN(10) < pushes {
			it := item{float64(random.IntN(4)), int64(step), int32(free[0] + 1)}
			free = free[1:]
			shared.Grow(it.handle)
			shared.Push(&queues[q], it.handle, it.rank, it.order)
			at, _ := slices.BinarySearchFunc(sorted[q], it, func(a, b item) int {
				return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.order, b.order))
			})
			sorted[q] = slices.Insert(sorted[q], at, it)
		} else if len(sorted[q]) > 0 {
			at := random.IntN(2) * random.IntN(len(sorted[q]))
			shared.Remove(&queues[q], sorted[q][at].handle)
			free = append(free, int(sorted[q][at].handle-1))
			sorted[q] = slices.Delete(sorted[q], at, at+1)
		}
		var want int32
		if len(sorted[q]) > 0 {
			want = sorted[q][0].handle
		}
		if got := shared.First(&queues[q]); got != want || queues[q].Empty() != (want == 0) {
			t.Fatalf("after step %d the first is %d; want %d", step, got, want)
		}
	}
}
