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

// gain returns 2σ² times the change in log likelihood when β moves.
func (e evidence) gain(from, to float64) float64 {
	return (to - from) * (2*e.score - e.information*(to+from))
}

// drawLocal draws λ with β integrated out. That is the horseshoe's
// one-observation problem, with y = Q/(σ√S) and τ = T√S, whose odds are τ²λ².
func (e evidence) drawLocal(rng *rand.Rand, noise, ratio float64) float64 {
	root := math.Sqrt(e.information)
	tau := ratio * root
	if !(tau > 1e-100) {
		return dist.HalfCauchy{Scale: 1}.Rand(rng)
	}
	return math.Sqrt(dist.ShrinkagePosterior{Tau: tau, Y: e.score / (noise * root)}.RandOdds(rng)) / tau
}

// prefers is the Metropolis test between two values of s, with β integrated
// out. With v = s² / (1 + S s²), the squared likelihood is exp(vQ²/σ²) / (1 + S s²).
func (e evidence) prefers(proposed, current, noise, uniform float64) bool {
	proposed, current = proposed*proposed, current*current
	newSpread, oldSpread := 1+e.information*proposed, 1+e.information*current
	scaled := 1 / (oldSpread * newSpread * noise * noise)
	return accepted(e.score*e.score*(proposed-current)*scaled, uniform*uniform*newSpread/oldSpread)
}

// coefficient turns a standard normal draw into β ~ N(vQ, σ²v), given s.
func (e evidence) coefficient(noise, sd, normal float64) float64 {
	variance := sd * sd / (1 + e.information*sd*sd)
	return variance*e.score + noise*math.Sqrt(variance)*normal
}

// Evidence is faint when it leaves the conditional so near the prior that a
// Metropolis proposal from the prior does as well as a Gibbs draw, for much less.
// The choice between the two rests on S and Q, which do not depend on the
// (λⱼ, βⱼ) being updated, so it does not disturb the posterior.
type faintness struct{ maxInformation, maxScoreSquare float64 }

const (
	faintScale = 0.6 // the largest T√S
	faintScore = 2.5 // the largest |Q| / (σ√S)
)

func newFaintness(noise, ratio float64) faintness {
	return faintness{faintScale * faintScale / (ratio * ratio), faintScore * faintScore * noise * noise}
}

func (f faintness) holds(e evidence) bool {
	return e.information < f.maxInformation && e.score*e.score <= f.maxScoreSquare*e.information
}

// accepted reports whether u < eˣ. Its cubic Taylor polynomial is a lower bound
// on eˣ everywhere, which at x and −x mostly spares the exponential.
func accepted(x, u float64) bool {
	even, odd := 1+x*x/2, x*(1+x*x*(1.0/6))
	if u < even+odd {
		return true
	}
	return !(u*(even-odd) >= 1) && u < math.Exp(x)
}
