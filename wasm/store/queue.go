package store

import "math"

// A Queue holds handles sorted by rank, then by order. Its zero value is empty.
//
// Handles that arrive in sorted order, as nearly all do, go on a linked list.
// The others go in a treap. A binary heap would cost the sorted case log n a
// task, and a pairing heap would sort a million tasks in a single call.
type Queue struct {
	head, tail  int32 // the list; tail means nothing while it is empty
	root, least int32 // the treap
}

func (q *Queue) Empty() bool { return q.head|q.root == 0 }

// Links holds the nodes of any number of queues, so that a queue costs no
// allocation. A handle is above 0, and in at most one of those queues.
type Links struct {
	nodes Chunks[node]
	heat  uint32
}

type node struct {
	rank        float64
	order       int64
	left, right int32 // on the list: previous, unless it is the head, and next
	parent      int32
	heat        uint32 // the treap's random heap key; 0 on the list
}

func (a *node) before(b *node) bool {
	return a.rank < b.rank || a.rank == b.rank && a.order < b.order
}

// First returns the handle that sorts first in q, or 0.
func (l *Links) First(q *Queue) int32 {
	if q.least == 0 {
		return q.head
	}
	return l.earlier(q.least, q.head)
}

//go:noinline
func (l *Links) earlier(a, b int32) int32 {
	if b == 0 || l.nodes.At(a).before(l.nodes.At(b)) {
		return a
	}
	return b
}

// Only reports whether i is all that q holds.
func (l *Links) Only(q *Queue, i int32) bool { return q.head == i && q.tail == i && q.root == 0 }

// Rank returns the rank with which i was last pushed.
func (l *Links) Rank(i int32) float64 { return l.nodes.At(i).rank }

// Order returns the order with which i was last pushed.
func (l *Links) Order(i int32) int64 { return l.nodes.At(i).order }

// FirstRank returns the lowest rank in q, or infinity.
func (l *Links) FirstRank(q *Queue) float64 {
	if q.Empty() {
		return math.Inf(1)
	}
	return l.Rank(l.First(q))
}

// Grow makes room for handle i.
func (l *Links) Grow(i int32) { l.nodes.Grow(i) }

// Push adds i, which must have room, to q. Its rank and order stay readable
// after it is removed.
func (l *Links) Push(q *Queue, i int32, rank float64, order int64) {
	n := l.nodes.At(i)
	n.rank, n.order, n.left, n.right, n.heat = rank, order, q.tail, 0, 0
	if q.head == 0 {
		q.head, q.tail = i, i
	} else if tail := l.nodes.At(q.tail); !n.before(tail) {
		tail.right, q.tail = i, i
	} else {
		l.plant(q, i, n)
	}
}

func (l *Links) Remove(q *Queue, i int32) {
	n := l.nodes.At(i)
	if i != q.head {
		l.unlink(q, i, n)
		return
	}
	q.head = n.right
}

//go:noinline
func (l *Links) unlink(q *Queue, i int32, n *node) {
	if n.heat != 0 {
		l.uproot(q, i, n)
	} else if l.nodes.At(n.left).right = n.right; n.right == 0 {
		q.tail = n.left
	} else {
		l.nodes.At(n.right).left = n.left
	}
}

//go:noinline
func (l *Links) plant(q *Queue, i int32, n *node) {
	l.heat = l.heat*1664525 + 1013904223
	n.heat = l.heat | 1
	if q.least == 0 || n.before(l.nodes.At(q.least)) {
		q.least = i
	}
	n.left, n.parent = 0, 0
	link := &q.root
	for *link != 0 {
		n.parent = *link
		if p := l.nodes.At(*link); n.before(p) {
			link = &p.left
		} else {
			link = &p.right
		}
	}
	*link = i
	for n.parent != 0 && n.heat > l.nodes.At(n.parent).heat {
		l.rotateUp(q, i)
	}
}

func (l *Links) uproot(q *Queue, i int32, n *node) {
	if q.least == i {
		q.least = n.parent
		for next := n.right; next != 0; next = l.nodes.At(next).left {
			q.least = next
		}
	}
	for n.left != 0 && n.right != 0 {
		if l.nodes.At(n.left).heat > l.nodes.At(n.right).heat {
			l.rotateUp(q, n.left)
		} else {
			l.rotateUp(q, n.right)
		}
	}
	l.replace(q, n.parent, i, n.left|n.right)
}

// rotateUp swaps i with its parent, and keeps the sort order.
func (l *Links) rotateUp(q *Queue, i int32) {
	n := l.nodes.At(i)
	parent := n.parent
	p := l.nodes.At(parent)
	l.replace(q, p.parent, parent, i)
	var inner int32
	if p.left == i {
		inner, p.left, n.right = n.right, n.right, parent
	} else {
		inner, p.right, n.left = n.left, n.left, parent
	}
	p.parent = i
	if inner != 0 {
		l.nodes.At(inner).parent = parent
	}
}

// replace hangs child, which may be 0, where old hangs under parent.
func (l *Links) replace(q *Queue, parent, old, child int32) {
	if child != 0 {
		l.nodes.At(child).parent = parent
	}
	if parent == 0 {
		q.root = child
	} else if p := l.nodes.At(parent); p.left == old {
		p.left = child
	} else {
		p.right = child
	}
}

// A Line is a queue with links of its own.
type Line struct {
	Queue
	links Links
}

func (l *Line) Push(i int32, rank float64, order int64) {
	if l.links.nodes.Lacks(i) {
		l.links.Grow(i)
	}
	l.links.Push(&l.Queue, i, rank, order)
}

func (l *Line) Remove(i int32)       { l.links.Remove(&l.Queue, i) }
func (l *Line) First() int32         { return l.links.First(&l.Queue) }
func (l *Line) Rank(i int32) float64 { return l.links.Rank(i) }
