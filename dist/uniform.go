package dist

import (
	"errors"
	"math"
	"math/rand/v2"
)

// Uniform is the distribution with constant density on [Min, Max].
type Uniform struct {
	Min float64 // finite
	Max float64 // above Min by a finite amount
}

func (d Uniform) valid() bool { return positive(d.Max - d.Min) }

// Validate reports any parameter that is out of range.
func (d Uniform) Validate() error {
	if err := errors.Join(checkFinite("Uniform", "Min", d.Min), checkFinite("Uniform", "Max", d.Max)); err != nil {
		return err
	}
	return checkPositive("Uniform", "Max - Min", d.Max-d.Min)
}

// Support returns the bounds of the values that X can take.
func (d Uniform) Support() (lower, upper float64) { return d.Min, d.Max }

// LogDensity returns the log of the density at x.
func (d Uniform) LogDensity(x float64) float64 {
	switch {
	case !d.valid() || math.IsNaN(x):
		return math.NaN()
	case x < d.Min || x > d.Max:
		return math.Inf(-1)
	}
	return -ln(d.Max - d.Min)
}

// CDF returns P(X ≤ x).
func (d Uniform) CDF(x float64) float64 { return d.tails(x).lower }

// Survival returns P(X > x).
func (d Uniform) Survival(x float64) float64 { return d.tails(x).upper }

// LogCDF returns log P(X ≤ x).
func (d Uniform) LogCDF(x float64) float64 { return d.tails(x).logLower }

// LogSurvival returns log P(X > x).
func (d Uniform) LogSurvival(x float64) float64 { return d.tails(x).logUpper }

func (d Uniform) tails(x float64) tails {
	below, above, width := x-d.Min, d.Max-x, d.Max-d.Min
	switch {
	case !d.valid() || math.IsNaN(x):
		return undefinedTails
	case below <= 0:
		return belowSupport
	case above <= 0:
		return aboveSupport
	case below < above:
		return lowerTail(below/width, logQuotient(below, width))
	}
	return upperTail(above/width, logQuotient(above, width))
}

// Quantile returns the x at which the CDF reaches p.
func (d Uniform) Quantile(p float64) float64 {
	switch {
	case !d.valid() || !probability(p):
		return math.NaN()
	case p > 0.5:
		return d.Max - (1-p)*(d.Max-d.Min)
	}
	return d.Min + p*(d.Max-d.Min)
}

// Rand returns a draw.
func (d Uniform) Rand(rng *rand.Rand) float64 { return d.Quantile(rng.Float64()) }
