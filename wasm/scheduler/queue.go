package scheduler

// A queue holds handles sorted by rank, then by order. Its zero value is empty.
//
// Handles that arrive in sorted order, as nearly all do, go on a linked list.
// The others go in a treap. A binary heap would cost the sorted case log n a
// task, and a pairing heap would sort a million tasks in a single call.
type queue struct {
	head, tail  int32 // the list
	root, least int32 // the treap
}

func (q *queue) empty() bool { return q.head|q.root == 0 }

// links holds the nodes of any number of queues, so that a queue costs no
// allocation. A handle is above 0, and in at most one of those queues.
type links struct {
	nodes chunks[node]
	heat  uint32
}

type node struct {
	rank        float64
	order       int64
	left, right int32 // on the list: previous and next
	parent      int32
	heat        uint32 // the treap's random heap key; 0 on the list
}

func (a *node) before(b *node) bool {
	return a.rank < b.rank || a.rank == b.rank && a.order < b.order
}

// first returns the handle that sorts first in q, or 0.
func (l *links) first(q *queue) int32 {
	if q.least == 0 {
		return q.head
	}
	return l.earlier(q.least, q.head)
}

func (l *links) earlier(a, b int32) int32 {
	if b == 0 || l.nodes.at(a).before(l.nodes.at(b)) {
		return a
	}
	return b
}

// push adds i to q. Its rank and order stay readable after it is removed.
func (l *links) push(q *queue, i int32, rank float64, order int64) {
	if l.nodes.lacks(i) {
		l.nodes.grow(i)
	}
	n := l.nodes.at(i)
	n.rank, n.order, n.left, n.right, n.heat = rank, order, 0, 0, 0
	if q.tail == 0 {
		q.head, q.tail = i, i
	} else if tail := l.nodes.at(q.tail); !n.before(tail) {
		n.left, tail.right, q.tail = q.tail, i, i
	} else {
		l.plant(q, i, n)
	}
}

func (l *links) remove(q *queue, i int32) {
	n := l.nodes.at(i)
	if n.heat != 0 {
		l.uproot(q, i, n)
		return
	}
	if n.left == 0 {
		q.head = n.right
	} else {
		l.nodes.at(n.left).right = n.right
	}
	if n.right == 0 {
		q.tail = n.left
	} else {
		l.nodes.at(n.right).left = n.left
	}
}

func (l *links) plant(q *queue, i int32, n *node) {
	l.heat = l.heat*1664525 + 1013904223
	n.heat = l.heat | 1
	if q.least == 0 || n.before(l.nodes.at(q.least)) {
		q.least = i
	}
	n.parent = 0
	link := &q.root
	for *link != 0 {
		n.parent = *link
		if p := l.nodes.at(*link); n.before(p) {
			link = &p.left
		} else {
			link = &p.right
		}
	}
	*link = i
	for n.parent != 0 && n.heat > l.nodes.at(n.parent).heat {
		l.rotateUp(q, i)
	}
}

func (l *links) uproot(q *queue, i int32, n *node) {
	if q.least == i {
		q.least = n.parent
		for next := n.right; next != 0; next = l.nodes.at(next).left {
			q.least = next
		}
	}
	for n.left != 0 && n.right != 0 {
		if l.nodes.at(n.left).heat > l.nodes.at(n.right).heat {
			l.rotateUp(q, n.left)
		} else {
			l.rotateUp(q, n.right)
		}
	}
	l.replace(q, n.parent, i, n.left|n.right)
}

// rotateUp swaps i with its parent, and keeps the sort order.
func (l *links) rotateUp(q *queue, i int32) {
	n := l.nodes.at(i)
	parent := n.parent
	p := l.nodes.at(parent)
	l.replace(q, p.parent, parent, i)
	var inner int32
	if p.left == i {
		inner, p.left, n.right = n.right, n.right, parent
	} else {
		inner, p.right, n.left = n.left, n.left, parent
	}
	p.parent = i
	if inner != 0 {
		l.nodes.at(inner).parent = parent
	}
}

// replace hangs child, which may be 0, where old hangs under parent.
func (l *links) replace(q *queue, parent, old, child int32) {
	if child != 0 {
		l.nodes.at(child).parent = parent
	}
	if parent == 0 {
		q.root = child
	} else if p := l.nodes.at(parent); p.left == old {
		p.left = child
	} else {
		p.right = child
	}
}

// A line is a queue with links of its own.
type line struct {
	queue
	links links
}

func (l *line) push(i int32, rank float64, order int64) { l.links.push(&l.queue, i, rank, order) }
func (l *line) remove(i int32)                          { l.links.remove(&l.queue, i) }
func (l *line) first() int32                            { return l.links.first(&l.queue) }
func (l *line) rank(i int32) float64                    { return l.links.nodes.at(i).rank }

// firstRank returns the lowest rank in the line, or never.
func (l *line) firstRank() float64 {
	if l.empty() {
		return never
	}
	return l.rank(l.first())
}
