package state

import (
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/vec"
)

// A LocalPrior is the distribution of each local scale: λ ~ C⁺(0, η), for a mixer η that may be random.
// With η integrated out, the density of log λ is in proportion to λ / Divisor(λ²).
type LocalPrior interface {
	// Density is that of λ.
	Density(local float64) float64
	// Divisor takes λ².
	Divisor(square float64) float64
	// SumLogDivisors returns Σ log Divisor(factor·λ²).
	SumLogDivisors(locals []float64, factor float64) float64
	// Slopes sets dst to the derivatives of the log density of x = −log λ², given x and eˣ. It may overwrite work.
	Slopes(dst, x, exp, work []float64)

	// Fill draws from the prior. It may overwrite work, which is as long as dst.
	Fill(stream *vec.Stream, dst, work []float64)
	// DrawMixer draws η given λ.
	DrawMixer(rng *rand.Rand, local float64) float64
}

// OverPrior returns the density at λ of the prior enlarged by a factor, over that of the prior itself.
func (p *Prior) OverPrior(local, factor float64) float64 {
	square := local * local
	return p.Local.Divisor(square) / (factor * p.Local.Divisor(square/(factor*factor)))
}

// SumLog1p returns Σ log(1 + factor·x²). It takes the log of as long a product as does not overflow.
func SumLog1p(values []float64, factor float64) (sum float64) {
	for factor != 0 && len(values) > 0 {
		product, taken := vec.MultiplyUpTo(math.MaxFloat64, 1, factor, values, nil)
		if taken == 0 { // the term is not finite
			return math.Log(1 + factor*values[0]*values[0])
		}
		sum, values = sum+math.Log(product), values[taken:]
	}
	return sum
}
