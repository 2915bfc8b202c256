package scheduler

// An entry is one owner's starts at one time.
type entry struct {
	time, cost    float64
	owner, starts int32
}

const pageLen = 128

// A startLog is a first-in, first-out list of entries, numbered for ever.
type startLog struct {
	pages      []*[pageLen]entry
	begin, end int64
	slab       slab[entry]
}

func (l *startLog) at(i int64) *entry {
	return &l.pages[uint64(i)/pageLen-uint64(l.begin)/pageLen][uint64(i)%pageLen]
}

func (l *startLog) append(e entry) {
	if int(l.end/pageLen-l.begin/pageLen) == len(l.pages) {
		l.pages = append(l.pages, (*[pageLen]entry)(l.slab.take(pageLen, int(l.end-l.begin))))
	}
	*l.at(l.end) = e
	l.end++
}

func (l *startLog) shift() entry {
	e := *l.at(l.begin)
	l.begin++
	if l.begin%pageLen == 0 {
		l.pages[0], l.pages = nil, l.pages[1:]
	}
	return e
}
