package horseshoe

import (
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/slice"
)

// A Point is a chain's position, in the caller's units.
type Point struct {
	Noise, Scale float64   // σ and φ
	Locals       []float64 // λ
	Coefficients []float64 // in the order of the problem's columns

	// The priors of the Normal coefficients, which a step reads and leaves alone.
	PriorMeans, PriorSDs []float64
}

// Globals says how σ and φ may move, and what their prior is.
type Globals struct {
	FreeNoise bool
	FreeScale bool
	// Power ties a scale that is not free to the noise: φ ∝ σ^Power.
	Power float64
	// LogPrior is the log density of (log σ, log φ), up to a constant. Its
	// arguments are their changes since the step began.
	LogPrior func(noiseShift, scaleShift float64) float64
}

// scales are σ and φ during a step.
type scales struct {
	globals      Globals
	noise, scale float64
	moved        shift // since the step began
}

// ratio returns T.
func (s *scales) ratio() float64 { return s.scale / s.noise }

// logPrior returns the prior's log density after a further shift.
func (s *scales) logPrior(by shift) float64 {
	return s.globals.LogPrior(s.moved.noise+by.noise, s.moved.scale+by.scale)
}

func (s *scales) shiftBy(by shift) {
	s.noise *= math.Exp(by.noise)
	s.scale *= math.Exp(by.scale)
	s.moved = s.moved.along(by, 1)
}

// A shift is a change in (log σ, log φ), or a direction for one.
type shift struct{ noise, scale float64 }

func (s shift) along(direction shift, distance float64) shift {
	return shift{s.noise + distance*direction.noise, s.scale + distance*direction.scale}
}

var (
	scaleOnly = shift{scale: 1}
	noiseOnly = shift{noise: 1}
)

// noiseDirection moves σ with T unchanged, where it can.
func (g Globals) noiseDirection() shift {
	if g.FreeScale {
		return shift{1, 1}
	}
	return shift{1, g.Power}
}

// noiseMovesAlone reports whether σ can move with φ unchanged.
func (g Globals) noiseMovesAlone() bool { return g.FreeNoise && (g.FreeScale || g.Power == 0) }

// slide takes a slice step from a shift along a direction.
func slide(rng *rand.Rand, s *slice.Sampler, from, direction shift, logDensity func(shift) float64) (shift, error) {
	distance, err := s.Step(rng, 0, func(distance float64) float64 { return logDensity(from.along(direction, distance)) })
	return from.along(direction, distance), err
}

// A ScaleError is a failure to sample φ or, if Noise is set, σ.
type ScaleError struct {
	Noise bool
	Err   error
}

func (e *ScaleError) Error() string { return e.Err.Error() }
func (e *ScaleError) Unwrap() error { return e.Err }
