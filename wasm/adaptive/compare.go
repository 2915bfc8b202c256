package adaptive

// In WebAssembly, min and max of floats are calls into the runtime. These serve
// the path that every attempt takes.

func lesser(a, b float64) float64 {
	if b < a {
		return b
	}
	return a
}

func greater(a, b float64) float64 {
	if b > a {
		return b
	}
	return a
}
