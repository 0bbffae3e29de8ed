package dist

import "math"

// continuedFraction evaluates b₀ + a₁/(b₁ + a₂/(b₂ + …)) by Lentz's method. The
// fractions of this package have no vanishing denominators where they are used,
// and need a few thousand terms at worst.
func continuedFraction(b0 float64, term func(n float64) (a, b float64)) float64 {
	const maxTerms = 100_000
	value, numeratorRatio, denominatorRatio := b0, b0, math.Inf(1)
	for n := 1.0; n <= maxTerms; n++ {
		a, b := term(n)
		numeratorRatio = b + a/numeratorRatio
		denominatorRatio = b + a/denominatorRatio
		factor := numeratorRatio / denominatorRatio
		value *= factor
		if !(math.Abs(factor-1) > 2*roundoff) {
			return value
		}
	}
	return math.NaN()
}
