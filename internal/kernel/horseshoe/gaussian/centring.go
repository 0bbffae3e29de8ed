package gaussian

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/kernel/horseshoe/state"
	"github.com/farrier/farrier/internal/vec"
)

// Centring chooses a parameterisation for each column in a move of the scales. Neither
// the centred nor the non-centred one mixes when some columns are signals and most are not.
//
// A column that the data pin down is centred: it keeps βⱼ and sⱼ, so its λⱼ moves against T. A column
// that the prior rules is not: it keeps λⱼ, and βⱼ grows with φ. Which is which is an auxiliary variable,
// drawn afresh each time. A column is centred with probability λ² / (λ² + m²), where m is its midpoint.
//
// The best midpoint is at about 1/(T√S), but it must not depend on the T that is being moved. So it depends on
// one more auxiliary variable, which is log T plus a standard normal error, regressed toward the typical log T.
type Centring struct {
	Pulls           []float64 // by column: 1/(mT)²
	Regression      float64   // of log T on the auxiliary variable
	typicalLogRatio float64

	auxiliaryError float64
	centred        []int32

	locals, relative, coefficients []float64 // of the centred columns: λ, λ/m and β
	slabSquares                    float64   // Σ β²/c² over the others
}

func newCentring(p int) Centring {
	room := min(p, 1024)
	c := Centring{Pulls: slices.Repeat([]float64{1}, p), Regression: 1, centred: make([]int32, room)}
	c.locals, c.relative, c.coefficients = make([]float64, room), make([]float64, room), make([]float64, room)
	return c
}

func (c *Centring) retune(s *State) {
	const midpoint = 0.85 // in s√S
	t := &s.Window.Typical
	c.typicalLogRatio, c.Regression = math.Log(t.Ratio), t.LogRatioVariance/(1+t.LogRatioVariance)
	for j, information := range t.Information {
		c.Pulls[j] = information / (midpoint * midpoint)
	}
	for _, alias := range s.Aliases { // whose other columns are not all integrated out, so that S is not small
		for _, j := range alias.Columns {
			if int(j) < s.Shrunk {
				c.Pulls[j] = s.Squares[j] / (midpoint * midpoint)
			}
		}
	}
}

// choose draws the auxiliary variables.
func (c *Centring) choose(s *state.State) {
	c.auxiliaryError = s.Rng.NormFloat64()
	logRatio := c.typicalLogRatio + c.Regression*(math.Log(s.Ratio())+c.auxiliaryError-c.typicalLogRatio)
	factor := math.Exp(2 * logRatio)
	c.centred, c.locals, c.relative, c.coefficients = c.centred[:0], c.locals[:0], c.relative[:0], c.coefficients[:0]
	for j := 0; ; j++ {
		// The gap to the next centred column is drawn by inversion. The chance
		// that none of the first few is centred is 1 / Π(1 + λ²/m²).
		_, gap := vec.MultiplyUpTo(1, s.Draws.Uniforms(1)[0], factor, s.Locals[j:], c.Pulls[j:])
		j += gap
		if j == len(s.Locals) {
			break
		}
		c.centred, c.locals = append(c.centred, int32(j)), append(c.locals, s.Locals[j])
		c.relative = append(c.relative, s.Locals[j]*math.Sqrt(c.Pulls[j]*factor))
		c.coefficients, s.Coefficients[j] = append(c.coefficients, s.Coefficients[j]), 0
	}
	c.slabSquares = s.SlabSquares(s.Shrunken())
	for k, j := range c.centred {
		s.Coefficients[j] = c.coefficients[k]
	}
}

// logPrior returns the part of a shift's log density that is free of the likelihood, given the
// factors by which σ and φ grow. Each centred column adds the density of its log λ and its probability
// of being centred. In the slab's factor, a centred column's φλ grows with σ, and any other's with φ.
func (c *Centring) logPrior(s *state.State, by state.Shift, noiseFactor, scaleFactor float64) float64 {
	localShift := by.Noise - by.Scale
	auxiliaryError := c.auxiliaryError + localShift
	noiseGrowth, scaleGrowth := noiseFactor*noiseFactor, scaleFactor*scaleFactor
	localGrowth := noiseGrowth / scaleGrowth

	locals := 3 * float64(len(c.centred)) * localShift
	locals -= s.Local.SumLogDivisors(c.locals, localGrowth) + state.SumLog1p(c.relative, localGrowth)
	slab := state.SumLog1p(s.Locals, s.Saturation*scaleGrowth) - c.slabSquares*scaleGrowth
	if noiseGrowth != scaleGrowth {
		slab += state.SumLog1p(c.locals, s.Saturation*noiseGrowth) - state.SumLog1p(c.locals, s.Saturation*scaleGrowth)
	}
	return s.LogPrior(by) + locals + (slab-auxiliaryError*auxiliaryError)/2
}
