package scheduler

import "math/bits"

// lanes hands out the lowest free lane. It is a bitmap with a second level
// over it, so that millions of lanes are no slower than ten.
type lanes struct {
	first uint64   // a bit for each of the lanes that most schedulers stay within
	taken []uint64 // a bit for each lane after those
	full  []uint64 // a bit for each word of taken
	open  int      // no word of full before this one has a clear bit
}

func (l *lanes) take() int32 {
	free := ^l.first
	if free == 0 {
		return l.takeHigh()
	}
	l.first |= l.first + 1
	return int32(bits.TrailingZeros64(free))
}

//go:noinline
func (l *lanes) takeHigh() int32 {
	for l.open < len(l.full) && l.full[l.open] == ^uint64(0) {
		l.open++
	}
	if l.open == len(l.full) {
		l.full = append(l.full, 0)
	}
	word := l.open<<6 | bits.TrailingZeros64(^l.full[l.open])
	if word == len(l.taken) {
		l.taken = append(l.taken, 0)
	}
	bit := bits.TrailingZeros64(^l.taken[word])
	l.taken[word] |= 1 << (bit & 63)
	if l.taken[word] == ^uint64(0) {
		l.full[l.open] |= 1 << (word & 63)
	}
	return 64 + int32(word<<6|bit)
}

func (l *lanes) release(lane int32) {
	if lane >= 64 {
		l.releaseHigh(lane)
		return
	}
	l.first &^= 1 << (lane & 63)
}

//go:noinline
func (l *lanes) releaseHigh(lane int32) {
	word := int(lane>>6) - 1
	l.taken[word] &^= 1 << (lane & 63)
	l.full[word>>6] &^= 1 << (word & 63)
	l.open = min(l.open, word>>6)
}
