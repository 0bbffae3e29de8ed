package nuts

import (
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/persist"
	"github.com/farrier/farrier/internal/vec"
)

// A Target is a differentiable log density on the whole of real space.
type Target interface {
	// Gradient returns the log density at position, up to a constant, and writes
	// its gradient to dst. It must not change or keep either slice. A result that
	// is not finite marks a point that the sampler backs away from.
	Gradient(dst, position []float64) (logDensity float64)
}

// Errors of [Sampler.Step].
var (
	ErrDensity  = errors.New("its log density is not finite at the current point")
	ErrGradient = errors.New("its gradient is not finite at the current point")
	ErrImproper = errors.New("its density does not fall off, so the posterior is improper; give it a proper prior")
	ErrRounding = errors.New("its log density is still too large for float64 to resolve; " +
		"rescale the data or start nearer")
	ErrStepSize = errors.New("its step size fell to zero, so its density is a spike or is not continuous")
)

// A Transition describes one step.
type Transition struct {
	Divergent bool    // the trajectory ended at a point that is not finite, or at an energy error above 1000
	Depth     int     // doublings of the trajectory that were kept
	Leapfrogs int     // leapfrog steps, each of one gradient
	MaxDepth  bool    // the trajectory had not turned after 10 doublings
	Energy    float64 // the Hamiltonian at the draw
	Accept    float64 // the mean Metropolis acceptance probability over the trajectory
}

// A Sampler moves one chain. It is not safe for concurrent use.
//
// Once a step has been adapted to, previous and tree are scratch, and the other
// fields are the whole state.
type Sampler struct {
	target Target
	rng    *rand.Rand

	metric     metric
	stepSize   float64
	depthLimit int  // for the next step
	stalls     int  // well-accepted steps since the position last changed
	started    bool // the first metric has been set
	search     bool // the step size must be found afresh
	cached     bool // current holds the last draw
	current    point
	warmup     warmup

	previous point // where the last step began
	tree     tree
}

// A point is a position with its log density and gradient.
type point struct {
	position, gradient []float64
	logDensity         float64
}

func newPoint(size int) point {
	return point{position: make([]float64, size), gradient: make([]float64, size)}
}

func (p *point) set(from *point) {
	copy(p.position, from.position)
	copy(p.gradient, from.gradient)
	p.logDensity = from.logDensity
}

// evaluate fills in the log density and gradient at the point's position.
func (p *point) evaluate(target Target) error {
	p.logDensity = target.Gradient(p.gradient, p.position)
	if !num.Finite(p.logDensity) {
		return ErrDensity
	}
	if !num.AllFinite(p.gradient) {
		return ErrGradient
	}
	return nil
}

// New returns a sampler for a target of size coordinates, at least one. Its
// warm-up aims at an acceptance of 0.8.
func New(target Target, size int, rng *rand.Rand) *Sampler {
	s := &Sampler{
		target:   target,
		rng:      rng,
		metric:   newMetric(size),
		current:  newPoint(size),
		previous: newPoint(size),
	}
	s.tree = newTree(s, size)
	s.Restart(0.8)
	return s
}

// Step moves position to its successor. The caller sets changed if the target
// or the position was altered since the last step. After an error the position
// is as it was. It does not allocate, except in a warm-up that is still far from
// the bulk of the target.
func (s *Sampler) Step(position []float64, changed bool) (Transition, error) {
	if err := s.prepare(position, changed); err != nil {
		s.cached = false
		return Transition{}, err
	}
	transition := s.transition()
	s.depthLimit = maxDepth
	if !slices.Equal(position, s.current.position) {
		s.stalls = 0
	} else if transition.Accept > 0.9 {
		s.stalls++
	}
	copy(position, s.current.position)
	return transition, nil
}

// prepare makes position the current point, and does the tuning that needs the target, which only Step may evaluate.
func (s *Sampler) prepare(position []float64, changed bool) error {
	if changed || !s.cached {
		copy(s.current.position, position)
		if err := s.current.evaluate(s.target); err != nil {
			return err
		}
	}
	s.cached = true
	s.previous.set(&s.current)
	if !s.started {
		s.metric.guess(s.current.gradient)
		s.started, s.search, s.depthLimit = true, true, firstDepthLimit
	}
	if s.warmup.far {
		s.search = true
		if err := s.climb(); err != nil {
			return err
		}
		if s.unresolvable() {
			s.depthLimit = 0
			return nil
		}
	}
	if s.warmup.frozen && s.unresolvable() {
		return ErrRounding
	}
	if s.search {
		s.search = false
		s.searchStepSize()
	}
	return s.checkStepSize()
}

// StepSize returns the length of a leapfrog step, in the units of the metric.
func (s *Sampler) StepSize() float64 { return s.stepSize }

// Dense reports whether the metric corrects for correlations, in some directions or in all.
func (s *Sampler) Dense() bool { return len(s.metric.stretch) > 0 }

// padded returns a zero vector whose capacity suits the matrix kernels of [vec].
func padded(size int) []float64 { return make([]float64, size, vec.Padded(size)) }

// Persist saves or restores the sampler between iterations, each a step with any call of Adapt.
func (s *Sampler) Persist(a *persist.Archive) {
	m, w, h := &s.metric, &s.warmup, &s.warmup.history
	a.Float(&s.stepSize, &s.current.logDensity, &w.work, &w.tuner.rejection)
	a.Int(&s.depthLimit, &s.stalls)
	a.Int(&w.climbs, &w.settled, &w.fitted, &w.fresh, &w.tuner.largeErrors, &w.tuner.refined)
	a.Bool(&s.started, &s.search, &s.cached, &w.far, &w.frozen)
	a.Floats(s.current.position, s.current.gradient, m.scale)
	a.Resizable(&m.directions, &m.stretch)
	if w.frozen { // nothing reads the history once the metric is final
		return
	}
	a.Int(&h.open.count, &h.closed.count, &h.stored, &h.next)
	a.Floats(h.open.moves, h.open.changes, h.closed.moves, h.closed.changes)
	for age := range h.stored {
		a.Floats(h.secant(age))
	}
}
