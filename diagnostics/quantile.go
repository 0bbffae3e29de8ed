package diagnostics

import "math"

// Quantile returns the p quantile of all the draws, interpolating linearly
// between order statistics (type 7 of Hyndman and Fan 1996, the default of R and
// NumPy). It is NaN if there are no draws, one is NaN, or p is outside [0, 1].
func Quantile(chains [][]float64, p float64) float64 {
	return statistic(chains, func(s *Summarizer) float64 { return s.quantile(p) })
}

func (s *sample) quantile(p float64) float64 {
	if len(s.sorted) == 0 || !isProbability(p) {
		return math.NaN()
	}
	// The conversion forbids a fused multiply-add, which could move a whole rank
	// to just below itself.
	rank := 1 + float64(float64(len(s.sorted)-1)*p)
	below, above := s.sorted[int(rank)-1].value, s.sorted[int(math.Ceil(rank))-1].value
	if below == above {
		return below
	}
	weight := rank - math.Floor(rank)
	return (1-weight)*below + weight*above
}

// HDI returns the highest-density interval: the narrowest one that holds more
// than the given share of the draws, or all of them if mass is 1. It is a single
// interval even when the distribution has several modes. Both ends are NaN if
// there are no draws, one is NaN, or mass is outside [0, 1].
func HDI(chains [][]float64, mass float64) (lower, upper float64) {
	s := summarizers.Get().(*Summarizer)
	defer summarizers.Put(s)
	s.load(chains)
	n := len(s.sorted)
	if n == 0 || !isProbability(mass) {
		return math.NaN(), math.NaN()
	}
	span := min(int(mass*float64(n)), n-1)
	for i := range n - span {
		from, to := s.sorted[i].value, s.sorted[i+span].value
		if width := upper - lower; i == 0 || to-from < width || math.IsNaN(width) {
			lower, upper = from, to
		}
	}
	return lower, upper
}

func isProbability(p float64) bool { return p >= 0 && p <= 1 }
