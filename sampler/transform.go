package sampler

import "math"

// An interval is a variable's support, with its map from the real line: the
// identity, an exponential away from one bound, or a logistic between two.
type interval struct{ lower, upper float64 }

func (s interval) contains(x float64) bool { return s.lower < x && x < s.upper }

func (s interval) halves() (middle, radius float64) {
	return s.lower/2 + s.upper/2, s.upper/2 - s.lower/2
}

// constrain maps u into the interval, and returns log |dx/du| up to a constant.
func (s interval) constrain(u float64) (x, logJacobian float64) {
	switch {
	case finite(s.lower) && finite(s.upper):
		odds := math.Exp(-math.Abs(u))
		margin := (s.upper - s.lower) * odds / (1 + odds)
		// Measuring from the nearest of three landmarks keeps x precise within wide bounds.
		switch middle, radius := s.halves(); {
		case u < -1:
			x = s.lower + margin
		case u > 1:
			x = s.upper - margin
		default:
			x = middle + radius*math.Tanh(u/2)
		}
		return x, -math.Abs(u) - 2*math.Log1p(odds)
	case finite(s.lower):
		return s.lower + math.Exp(u), u
	case finite(s.upper):
		return s.upper - math.Exp(u), u
	}
	return u, 0
}

// unconstrain is the inverse of constrain.
func (s interval) unconstrain(x float64) float64 {
	switch {
	case finite(s.lower) && finite(s.upper):
		if middle, radius := s.halves(); math.Abs(x-middle) < radius/2 {
			return 2 * math.Atanh((x-middle)/radius)
		}
		return math.Log(x-s.lower) - math.Log(s.upper-x)
	case finite(s.lower):
		return math.Log(x - s.lower)
	case finite(s.upper):
		return math.Log(s.upper - x)
	}
	return x
}

// atEdge reports whether x is about as near a bound, or as large, as a float64 can be.
func (s interval) atEdge(x float64) bool {
	margin := max(1e-290, 1e-14*math.Abs(x))
	return x-s.lower < margin || s.upper-x < margin || math.Abs(x) > 1e290
}
