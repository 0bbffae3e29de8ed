package model

import (
	"math"

	"github.com/farrier/farrier/internal/logsum"
)

// LogDensity returns the log of the joint density of the variables and the
// data. It is NaN where a parameter is outside its range.
func (s *State) LogDensity() float64 {
	sum := 0.0
	for _, f := range s.graph.factors {
		sum += s.FactorLogDensity(f)
	}
	return sum
}

// FactorLogDensity returns one factor's term of [State.LogDensity].
func (s *State) FactorLogDensity(f *Factor) float64 {
	s.freshen(f)
	x := s.cells[f.value].values
	// These two are the long factors, so they are summed with few logarithms.
	switch f.Kind {
	case KindNormal:
		return normalLogDensity(x, s.cells[f.params[0]].values, s.cells[f.params[1]].values, f.Count)
	case KindHalfCauchy:
		if sum := halfCauchyLogDensity(x, s.cells[f.params[0]].values, s.cells[f.params[1]].values); finite(sum) {
			return sum
		}
	}
	sum := 0.0
	for i := range x {
		sum += f.distribution.LogDensity(x[i], s.paramsAt(f, i))
	}
	return sum
}

// normalLogDensity is −Σ zᵢ²/2 − Σ log sdᵢ − count log √(2π), with zᵢ = (xᵢ − meanᵢ) / sdᵢ.
func normalLogDensity(x, mean, sd []float64, count int) float64 {
	squares := 0.0
	for i := range x {
		z := (x[i] - at(mean, i)) / at(sd, i)
		squares += z * z
	}
	scales := logsum.New()
	for _, scale := range sd {
		if !(scale > 0 && finite(scale)) {
			return math.NaN()
		}
		scales.Add(scale)
	}
	logScales := scales.Value()
	if len(sd) == 1 {
		logScales *= float64(count)
	}
	const logRoot2Pi = 0.91893853320467274178
	return -squares/2 - logScales - float64(count)*logRoot2Pi
}

// halfCauchyLogDensity is −Σ log(π/2 · scaleᵢ (1 + zᵢ²)), with zᵢ = (xᵢ − locationᵢ) / scaleᵢ.
// It is not finite outside the support, for an invalid scale, or when z² overflows.
func halfCauchyLogDensity(x, location, scale []float64) float64 {
	denominators := logsum.New()
	for i := range x {
		width := at(scale, i)
		z := (x[i] - at(location, i)) / width
		if !(z >= 0 && width > 1e-300) {
			return math.NaN()
		}
		denominators.Add(math.Pi / 2 * width * (1 + z*z))
	}
	return -denominators.Value()
}
