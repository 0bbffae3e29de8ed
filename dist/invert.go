package dist

import "math"

// bisect returns the point of [0, limit] at which reached turns true. Floats
// that are not negative sort as their bits do, so halving the range of the bits
// finds it to the last place in at most 63 steps, whatever its magnitude.
func bisect(limit float64, reached func(x float64) bool) float64 {
	below, above := uint64(0), math.Float64bits(limit)
	for above-below > 1 {
		middle := below + (above-below)/2
		if reached(math.Float64frombits(middle)) {
			above = middle
		} else {
			below = middle
		}
	}
	if below == 0 {
		return 0 // the point underflows
	}
	return math.Float64frombits(above)
}

// quantileFromTails inverts a distribution on [0, limit] in its smaller tail.
func quantileFromTails(p, limit float64, at func(x float64) tails) float64 {
	switch {
	case p == 0:
		return 0
	case p == 1:
		return limit
	case p > 0.5:
		return bisect(limit, func(x float64) bool { return at(x).upper <= 1-p })
	}
	logP := ln(p)
	return bisect(limit, func(x float64) bool { return at(x).logLower >= logP })
}

// symmetricQuantile inverts a distribution that is symmetric about 0, given the
// tails of its absolute value.
func symmetricQuantile(p float64, absoluteAt func(x float64) tails) float64 {
	logBeyond := ln(2 * min(p, 1-p))
	x := math.Inf(1)
	if p > 0 && p < 1 {
		x = bisect(x, func(x float64) bool { return absoluteAt(x).logUpper <= logBeyond })
	}
	return math.Copysign(x, p-0.5)
}
