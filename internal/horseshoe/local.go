package horseshoe

import (
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/dist"
)

// evidence is what the data say about one coefficient, given the rest of the
// state: its log likelihood is (2·score·β − information·β²) / 2σ².
type evidence struct {
	information float64 // S
	score       float64 // Q
}

// drawLocal draws λ with β integrated out. That is the horseshoe's
// one-observation problem, with y = Q/(σ√S) and τ = T√S, whose odds are τ²λ².
func (e evidence) drawLocal(rng *rand.Rand, noise, ratio float64) float64 {
	root := math.Sqrt(e.information)
	tau := ratio * root
	if !(tau > 1e-100) {
		return halfCauchy(rng)
	}
	return math.Sqrt(dist.ShrinkagePosterior{Tau: tau, Y: e.score / (noise * root)}.RandOdds(rng)) / tau
}

// drawCoefficient draws β ~ N(vQ, σ²v), with v = s² / (1 + S s²).
func (e evidence) drawCoefficient(rng *rand.Rand, noise, sd float64) float64 {
	variance := sd * sd / (1 + e.information*sd*sd)
	return variance*e.score + noise*math.Sqrt(variance)*rng.NormFloat64()
}

// halfCauchy draws the slope of a uniform point in the quarter disc.
func halfCauchy(rng *rand.Rand) float64 {
	for {
		if x, y := 1-rng.Float64(), 1-rng.Float64(); x*x+y*y < 1 {
			return y / x
		}
	}
}
