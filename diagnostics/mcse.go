package diagnostics

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mathext"
)

// MCSEMean returns the Monte Carlo standard error of the mean, SD / √ESS, with
// the ESS of the draws themselves and not of their ranks. It is NaN where
// [BulkESS] is, and if a draw is infinite.
func MCSEMean(chains [][]float64) float64 {
	return statistic(chains, func(s *Summarizer) float64 {
		_, _, mcse := s.moments()
		return mcse
	})
}

// moments returns the mean and standard deviation of all the draws, and the
// standard error of that mean.
func (s *Summarizer) moments() (mean, sd, mcse float64) {
	if !s.finite || len(s.values) == 0 {
		// The extremes decide the mean: +Inf, −Inf, or NaN if there are both.
		return s.quantile(0) + s.quantile(1), math.NaN(), math.NaN()
	}
	x := s.series.reset(len(s.values))
	unit := rescale(x, s.values, s.magnitude())
	mean, squares := centre(x)
	sd = math.Sqrt(squares / float64(len(x)-1))
	return mean * unit, sd * unit, sd / math.Sqrt(s.splitESS()) * unit
}

// rescale sets dst to x in units of a power of two near its largest magnitude,
// so that powers of it neither overflow nor vanish, and returns the unit.
func rescale(dst, x []float64, magnitude float64) (unit float64) {
	_, exponent := math.Frexp(magnitude)
	unit = math.Ldexp(1, min(max(exponent, -1022), 1022))
	floats.ScaleTo(dst, 1/unit, x)
	return unit
}

// MCSESD returns the Monte Carlo standard error of the standard deviation. With
// d the squared deviations from the mean, the delta method gives its square as
// Var d / (4 E d · ESS of d), with no assumption of normality. It is NaN where
// [MCSEMean] of d is.
func MCSESD(chains [][]float64) float64 {
	return statistic(chains, func(s *Summarizer) float64 {
		if !s.finite || len(s.values) == 0 {
			return math.NaN()
		}
		x := s.series.reset(len(s.values))
		unit := rescale(x, s.values, s.magnitude())
		centre(x)
		floats.Mul(x, x)
		variance, squares := centre(x)
		return math.Sqrt(squares/float64(len(x))/(4*variance*s.splitESS())) * unit
	})
}

// MCSEQuantile returns the Monte Carlo standard error of the p quantile. The
// share of the distribution below the estimate is taken to be
// Beta(ESS·p + 1, ESS·(1−p) + 1), and the error is half the distance between the
// draws at the ends of its central 68% interval.
//
// It is NaN where [MCSEMean] is, if p is outside [0, 1], and if ties make the
// quantile the largest draw.
func MCSEQuantile(chains [][]float64, p float64) float64 {
	if !isProbability(p) {
		return math.NaN()
	}
	return statistic(chains, func(s *Summarizer) float64 {
		ess := s.quantileESS(p)
		if math.IsNaN(ess) {
			return ess
		}
		const oneSigma = 0.1586553 // Φ(−1), to the digits that posterior uses
		a, b, n := ess*p+1, ess*(1-p)+1, float64(len(s.sorted))
		first := max(math.Floor(n*mathext.InvRegIncBeta(a, b, oneSigma)), 1)
		last := min(math.Ceil(n*mathext.InvRegIncBeta(a, b, 1-oneSigma)), n)
		return s.sorted[int(last)-1].value/2 - s.sorted[int(first)-1].value/2
	})
}
