package diagnostics

// A series is some transform of the draws, cut into half chains and reduced to
// what R-hat and ESS are built from.
type series struct {
	values  []float64 // after split, each half chain less its mean
	means   []float64
	length  int     // of a half chain
	within  float64 // W, the mean of the half chains' variances
	between float64 // B/n, the variance of their means

	covariance autocovariance
}

// reset returns room for n values, to be filled before split is called.
func (s *series) reset(n int) []float64 {
	s.values = resize(s.values, n)
	return s.values
}

// split reads the leading values as half chains of the given length.
func (s *series) split(halves, length int) {
	s.values, s.length = s.values[:halves*length], length
	s.means = resize(s.means, halves)
	squares := 0.0
	for i := range s.means {
		mean, sum := centre(s.values[i*length:][:length])
		s.means[i] = mean
		squares += sum
	}
	s.within = squares / float64(halves*(length-1))
	_, squares = centre(s.means)
	s.between = squares / float64(halves-1)
}

// pooledVariance is var⁺ = (n−1)/n W + B/n, which overestimates the variance
// of the target for as long as the chains have not mixed.
func (s *series) pooledVariance() float64 {
	n := float64(s.length)
	return (n-1)/n*s.within + s.between
}

// centre subtracts from x its mean, and returns that mean and the sum of the
// squares that remain. Measuring from x[0] keeps the digits of values with a
// large offset, and takes constant values to exactly zero.
func centre(x []float64) (mean, squares float64) {
	origin, sum := x[0], 0.0
	for _, v := range x {
		sum += v - origin
	}
	shift := sum / float64(len(x))
	for i, v := range x {
		d := v - origin - shift
		x[i] = d
		squares += d * d
	}
	return origin + shift, squares
}
