package dist

import "math"

// largeShape is where Stirling's series takes over from math.Lgamma. Past it,
// log Γ is large enough that differences of it lose digits.
const largeShape = 15

// stirlingCoefficients are B₂ₙ / (2n(2n − 1)), the coefficients of x^(1−2n) in
// Stirling's series (DLMF 5.11.1).
var stirlingCoefficients = [...]float64{1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360}

func logGamma(x float64) float64 {
	if x < smallestNormal {
		return -ln(x)
	}
	value, _ := math.Lgamma(x)
	return value
}

// stirlingRemainder returns log Γ(x) − (x − ½) log x + x − log √(2π), for x ≥ largeShape.
func stirlingRemainder(x float64) float64 {
	sum, power, step := 0.0, 1/x, 1/(x*x)
	for _, c := range stirlingCoefficients {
		sum += c * power
		power *= step
	}
	return sum
}

// logRising returns log(Γ(x + n) / Γ(x)), with an error in proportion to n
// however small n is, or large x. It subtracts Stirling's series term by term.
func logRising(x, n float64) float64 {
	sum := 0.0
	for ; x < largeShape; x++ {
		sum -= math.Log1p(n / x)
	}
	// With r = x/(x + n), the term in x⁻ʲ changes by the fraction 1 − rʲ.
	r, first := x/(x+n), n/(x+n)
	change, power, step := first, 1/x, 1/(x*x)
	for _, c := range stirlingCoefficients {
		sum -= c * power * change
		power *= step
		change = first*(1+r) + r*r*change
	}
	return sum + (x-0.5)*math.Log1p(n/x) + n*(math.Log(x+n)-1)
}

// logBeta returns log(Γ(a) Γ(b) / Γ(a + b)).
func logBeta(a, b float64) float64 {
	if a > b {
		a, b = b, a
	}
	if b < largeShape {
		return logGamma(a) + logGamma(b) - logGamma(a+b)
	}
	return logGamma(a) - logRising(b, a)
}
