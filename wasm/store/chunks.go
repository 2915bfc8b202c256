// Package store holds millions of small values without pointers, so that
// neither growth nor the collector stalls the host.
package store

const (
	chunkBits = 10
	chunkLen  = 1 << chunkBits
)

// Chunks is a sparse array that grows without copying more than one chunk.
//
// T must hold no pointers. A single growing slice, or anything the collector
// has to trace, stalls the host for hundreds of milliseconds at a few million
// elements.
type Chunks[T any] struct {
	all   [][]T
	dense int32 // every element below this one has its room
	made  int
	slab  slab[T]
}

// At returns element i, which Reach must have returned before.
func (c *Chunks[T]) At(i int32) *T { return &c.all[i>>chunkBits][i&(chunkLen-1)] }

// Lacks reports whether element i may have no room yet.
func (c *Chunks[T]) Lacks(i int32) bool { return i >= c.dense }

// Reach returns element i, making room for it. Pointers returned earlier may
// be stale afterwards.
func (c *Chunks[T]) Reach(i int32) *T {
	if c.Lacks(i) {
		c.Grow(i)
	}
	return c.At(i)
}

// Grow makes room for element i.
func (c *Chunks[T]) Grow(i int32) {
	n := int(i >> chunkBits)
	for len(c.all) <= n {
		c.all = append(c.all, nil)
	}
	if len(c.all[n]) <= int(i&(chunkLen-1)) {
		// The first chunk starts small: many schedulers only ever see a few tasks.
		size := 4
		for size <= int(i) && size < chunkLen {
			size *= 4
		}
		chunk := c.slab.take(size, c.made)
		c.made += size
		copy(chunk, c.all[n])
		c.all[n] = chunk
	}
	if int(c.dense>>chunkBits) == n {
		c.dense = int32(n<<chunkBits + len(c.all[n]))
	}
}
