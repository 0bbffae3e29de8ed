package dist

import (
	"math"
	"math/rand/v2"
)

// Exponential is the exponential distribution. For x ≥ 0 its density is
//
//	Rate exp(−Rate x)
type Exponential struct {
	Rate float64 // the inverse of the mean; positive
}

// Validate reports any parameter that is out of range.
func (d Exponential) Validate() error { return checkPositive("Exponential", "Rate", d.Rate) }

// Support returns the bounds of the values that X can take.
func (Exponential) Support() (lower, upper float64) { return 0, math.Inf(1) }

// LogDensity returns the log of the density at x.
func (d Exponential) LogDensity(x float64) float64 {
	switch {
	case !positive(d.Rate):
		return math.NaN()
	case x < 0:
		return math.Inf(-1)
	}
	return ln(d.Rate) - d.Rate*x
}

// CDF returns P(X ≤ x).
func (d Exponential) CDF(x float64) float64 { return d.tails(x).lower }

// Survival returns P(X > x).
func (d Exponential) Survival(x float64) float64 { return d.tails(x).upper }

// LogCDF returns log P(X ≤ x).
func (d Exponential) LogCDF(x float64) float64 { return d.tails(x).logLower }

// LogSurvival returns log P(X > x).
func (d Exponential) LogSurvival(x float64) float64 { return d.tails(x).logUpper }

func (d Exponential) tails(x float64) tails {
	z := d.Rate * x
	switch {
	case !positive(d.Rate) || math.IsNaN(x):
		return undefinedTails
	case x <= 0:
		return belowSupport
	case z < 1e-100: // the density is flat here, and z may have underflowed
		return lowerTail(z, logProduct(d.Rate, x))
	}
	return logLowerTail(-z).swapped()
}

// Quantile returns the x at which the CDF reaches p.
func (d Exponential) Quantile(p float64) float64 {
	if !positive(d.Rate) || !probability(p) {
		return math.NaN()
	}
	return -math.Log1p(-p) / d.Rate
}

// Rand returns a draw.
func (d Exponential) Rand(rng *rand.Rand) float64 {
	if !positive(d.Rate) {
		return math.NaN()
	}
	return rng.ExpFloat64() / d.Rate
}
