package scheduler

const (
	chunkBits = 10
	chunkLen  = 1 << chunkBits
)

// chunks is a sparse array that grows without copying more than one chunk.
//
// T must hold no pointers. A single growing slice, or anything the collector
// has to trace, stalls the host for hundreds of milliseconds at a few million
// elements.
type chunks[T any] struct {
	all   [][]T
	dense int32 // every element below this one has its room
	made  int
	slab  slab[T]
}

// at returns element i, which reach must have returned before.
func (c *chunks[T]) at(i int32) *T { return &c.all[i>>chunkBits][i&(chunkLen-1)] }

// lacks reports whether element i may have no room yet. The path that every
// task takes spells reach out with this, as the compiler will not inline reach.
func (c *chunks[T]) lacks(i int32) bool { return i >= c.dense }

// reach returns element i, making room for it. Pointers returned earlier may
// be stale afterwards.
func (c *chunks[T]) reach(i int32) *T {
	if c.lacks(i) {
		c.grow(i)
	}
	return c.at(i)
}

func (c *chunks[T]) grow(i int32) {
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
