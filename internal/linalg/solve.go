package linalg

import "github.com/farrier/farrier/internal/vec"

// SolveLower overwrites x with L⁻¹x by forward substitution, where L is the
// lower triangle of the first len(x) rows of l.
func SolveLower(l []float64, stride int, x []float64) {
	checkSquare(l, stride, len(x))
	var sums [block]float64
	for start := 0; start < len(x); start += block {
		part := x[start:min(start+block, len(x))]
		if start > 0 {
			vec.RowDots(sums[:len(part)], l[start*stride:], stride, x[:start])
		}
		for i := range part {
			row := l[(start+i)*stride+start:][:i+1]
			v := part[i] - sums[i]
			for k, solved := range part[:i] {
				v -= row[k] * solved
			}
			part[i] = v / row[i]
		}
	}
}

// SolveLowerTransposed overwrites x with L⁻ᵀx by back substitution, where L is
// the lower triangle of the first len(x) rows of l.
func SolveLowerTransposed(l []float64, stride int, x []float64) {
	checkSquare(l, stride, len(x))
	for start := vec.Padded(len(x)) - block; start >= 0; start -= block {
		part := x[start:min(start+block, len(x))]
		for i := len(part) - 1; i >= 0; i-- {
			row := l[(start+i)*stride:][:start+i+1]
			v := part[i] / row[start+i]
			part[i] = v
			for k, coefficient := range row[start : start+i] {
				part[k] -= coefficient * v
			}
			if start > 0 {
				vec.Axpy(x[:start], -v, row[:start])
			}
		}
	}
}
