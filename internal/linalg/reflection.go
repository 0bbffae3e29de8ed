package linalg

import (
	"math"

	"github.com/farrier/farrier/internal/vec"
)

// A reflection is the Householder matrix I − gain·u·uᵀ with u = (1, v), followed
// by a change of sign of the first element, which keeps R's diagonal non-negative
// without cancellation. It maps (top, rest) to
//
//	(cosine·top + gain·(v·rest), rest − gain·(top + v·rest)·v),
//
// where gain = 1 + cosine. The vector v is stored apart.
type reflection struct {
	cosine, gain float64
}

// A sum of squares in this range has not overflowed, and what it lost to
// underflow is far below its rounding error.
const (
	minSafeSquares = 0x1p-900
	maxSafeSquares = 0x1p+900
)

// newReflection returns the reflection that maps (top, rest) to (norm, 0), for
// top ≥ 0. It overwrites rest with v = rest/(top + norm).
func newReflection(top float64, rest []float64) (h reflection, norm float64) {
	squares := top*top + vec.Dot(rest, rest)
	exponent := 0
	if squares < minSafeSquares || squares > maxSafeSquares {
		largest := top
		for _, x := range rest {
			largest = max(largest, math.Abs(x))
		}
		if largest == 0 {
			return reflection{cosine: 1, gain: 2}, 0 // with v = 0, the identity
		}
		// The reflection depends on the direction alone, and scaling by a power
		// of two is exact.
		_, exponent = math.Frexp(largest)
		top = math.Ldexp(top, -exponent)
		for i, x := range rest {
			rest[i] = math.Ldexp(x, -exponent)
		}
		squares = top*top + vec.Dot(rest, rest)
	}
	norm = math.Sqrt(squares)
	scale := 1 / (top + norm)
	for i := range rest {
		rest[i] *= scale
	}
	cosine := top / norm
	return reflection{cosine: cosine, gain: 1 + cosine}, math.Ldexp(norm, exponent)
}
