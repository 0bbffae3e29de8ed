package ode

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// A System is the right side f(t, y) of the equations, at some values of its parameters.
type System interface {
	// Slope sets dst to f(t, y). The other methods apply to the point of the last call.
	Slope(dst []float64, t float64, y []float64)
	// Jacobian sets dst to ∂f/∂y, row by row.
	Jacobian(dst []float64)
	// Adjoint sets dst to weights · ∂f/∂y, and adds weights · ∂f/∂θ to the system's own sum for each parameter θ.
	Adjoint(dst, weights []float64)
	// UntilJump returns the time until f is next known to have a jump or a corner in t, or +Inf.
	UntilJump() float64
}

// Settings choose the method and its accuracy.
type Settings struct {
	Stiff bool
	// A step is accepted if the estimated error of each element yᵢ is at most RelTol × |yᵢ| + AbsTol. If AbsTol is 0,
	// it is taken to be RelTol / 10⁴, times the largest initial |yᵢ| if that is between 0 and 1.
	RelTol, AbsTol float64
	// MaxSteps limits the steps that are tried, besides one for each time.
	MaxSteps int
	// LongestStep limits their length, unless it is 0.
	LongestStep float64
}

// The errors of [Solver.Solve].
var (
	ErrTooManySteps = errors.New("too many steps")
	ErrSingular     = errors.New("the solution or its slope is not finite, or changes too fast for any step")
)

const epsilon = 0x1p-52

// A Solver solves one system again and again. It allocates only when a solution takes more steps than any before.
// It is not safe for concurrent use.
type Solver struct {
	system   System
	settings Settings
	method   *tableau
	size     int         // of y
	errors   []float64   // the weights of the slopes in the estimate of a step's error
	columns  [][]float64 // of the method's a, below the diagonal

	absTol   float64
	proposal float64   // the length that the next step should have
	budget   int       // the steps that may still be tried
	y        []float64 // the solution so far
	slopes   []float64 // Kᵢ of one step, or their adjoints, end to end
	work     []float64 // as long as y
	newton   newton

	// This is the record that the adjoint retraces.
	steps   []step
	stages  []float64 // Yᵢ of each step, end to end
	reached []int     // for each time that was reached, the number of steps before it
}

// A span is an interval of time within which f has no jump.
type span struct {
	from float64
	// f is evaluated only between these times, a few roundings inside the ends, so that a jump at either end is seen
	// from the proper side.
	earliest, latest float64
}

// margin returns a few roundings of the time t.
func margin(t float64) float64 { return 16*epsilon*math.Abs(t) + 1e-290 }

// A step starts when some time has elapsed in a span. Counting from there keeps short steps exact at large times.
type step struct {
	span
	elapsed, length float64
}

// time returns the time at a fraction of the step.
func (s *step) time(fraction float64) float64 {
	t := s.from + (s.elapsed + fraction*s.length)
	switch {
	case t < s.earliest:
		return s.earliest
	case t > s.latest:
		return s.latest
	}
	return t
}

// NewSolver returns a solver for a system in which y has the given size.
func NewSolver(system System, size int, settings Settings) *Solver {
	settings.LongestStep = cmp.Or(settings.LongestStep, math.Inf(1))
	settings.MaxSteps = min(settings.MaxSteps, math.MaxInt/2) // so that the budget can grow
	s := &Solver{system: system, settings: settings, method: &dormandPrince, size: size}
	if settings.Stiff {
		s.method, s.newton = &kennedyCarpenter, newNewton(size)
	}
	s.errors, s.columns = s.method.weights(), s.method.columns()
	vec.Sub(s.errors, s.errors, s.method.embedded)
	s.y, s.work, s.slopes = make([]float64, size), make([]float64, size), make([]float64, len(s.errors)*size)
	return s
}

// Solve fills dst with a row y(t) for each of the times, given y(start). The times must be in order, and not before
// start. After an error, the rows that were not reached are NaN.
func (s *Solver) Solve(dst, initial []float64, start float64, times []float64) error {
	const firstStep = 1e-4 // of the whole time; a few steps correct it
	s.steps, s.stages, s.reached = s.steps[:0], s.stages[:0], s.reached[:0]
	s.absTol, s.budget = s.settings.absTol(initial), s.settings.MaxSteps
	s.proposal = firstStep * (times[len(times)-1] - start)
	copy(s.y, initial)
	now := start
	for _, t := range times {
		for now < t {
			next, err := s.advance(now, t)
			if err != nil {
				num.Fill(dst, math.NaN())
				return err
			}
			now = next
		}
		dst = dst[copy(dst, s.y):]
		s.reached = append(s.reached, len(s.steps))
	}
	return nil
}

// absTol follows the scale of a small initial state, so that equations in small units do not lose their accuracy.
func (s Settings) absTol(initial []float64) float64 {
	if s.AbsTol > 0 {
		return s.AbsTol
	}
	scale := max(slices.Max(initial), -slices.Min(initial))
	if !(scale > 1e-200 && scale < 1) {
		scale = 1
	}
	return 1e-4 * s.RelTol * scale
}

// advance takes the solution from one time to another, or to a jump between them, and returns the time that it reached.
func (s *Solver) advance(from, to float64) (float64, error) {
	next, width := step{span: span{from: from, earliest: from + margin(from)}}, len(s.slopes)
	first, last := s.slopes[:s.size], s.slopes[width-s.size:]
	s.system.Slope(first, next.earliest, s.y)
	if !num.AllFinite(first) || !num.AllFinite(s.y) {
		return from, ErrSingular
	}
	if jump := next.earliest + s.system.UntilJump(); jump < to-margin(to) {
		to = jump
	} else {
		s.budget++
	}
	next.latest = to - margin(to)
	for s.budget > 0 {
		s.budget--
		// Equal steps to the end of the span are as few as the proposed ones would be, and more accurate.
		remaining := to - from - next.elapsed
		count := math.Ceil(remaining / s.proposal)
		next.length = remaining / max(1, count)
		if count > 1 && !(next.length > 4*epsilon*next.elapsed) {
			return from, ErrSingular
		}
		s.stages = slices.Grow(s.stages, width)
		stages := s.stages[len(s.stages):][:width]
		ratio := s.try(&next, stages)
		s.propose(next.length, ratio)
		if ratio > 1 {
			continue
		}
		s.steps, s.stages = append(s.steps, next), s.stages[:len(s.stages)+width]
		copy(s.y, stages[width-s.size:])
		if count <= 1 {
			return to, nil
		}
		copy(first, last)
		next.elapsed += next.length
	}
	return from, ErrTooManySteps
}

// try computes the stages of a step whose first slope is known. It returns the largest ratio of an element's estimated
// error to its tolerance, which is +Inf if the step failed.
func (s *Solver) try(at *step, stages []float64) (ratio float64) {
	m, n, h := s.method, s.size, at.length
	y, slopes := s.y, s.slopes
	copy(stages, y)
	if m.gamma != 0 {
		s.system.Slope(s.work, at.time(0), y)
		s.newton.linearise(s.system, h*m.gamma, false)
	}
	for i := 1; i < len(m.c); i++ {
		stage, slope, weights := stages[i*n:][:n], slopes[i*n:][:n], m.a[i]
		for e := range stage {
			stage[e] = y[e] + h*weightedSum(weights, slopes[e:], n)
		}
		if m.gamma == 0 {
			s.system.Slope(slope, at.time(m.c[i]), stage)
			continue
		}
		copy(slope, slopes[(i-1)*n:])
		if !s.solveStage(stage, slope, at.time(m.c[i]), h*m.gamma) {
			return math.Inf(1)
		}
	}
	for e := range s.work {
		s.work[e] = h * weightedSum(s.errors, slopes[e:], n)
	}
	return s.norm(s.work, stages[len(stages)-n:])
}

// weightedSum returns Σ weights[j] × x[j × stride].
func weightedSum(weights, x []float64, stride int) (sum float64) {
	for j, weight := range weights {
		sum += weight * x[j*stride]
	}
	return sum
}

// norm returns the largest ratio of an element of change to its tolerance, in a step from the current y to another.
// It is +Inf if anything is not finite.
func (s *Solver) norm(change, other []float64) (largest float64) {
	for e, y := range s.y {
		tolerance := s.absTol + s.settings.RelTol*max(math.Abs(y), math.Abs(other[e]))
		ratio := math.Abs(change[e]) / tolerance
		if !num.Finite(ratio + tolerance) {
			return math.Inf(1)
		}
		largest = max(largest, ratio)
	}
	return largest
}

// propose chooses the next step's length from the last one's, whose error was ratio times its tolerance. The
// estimate grows as the fourth or fifth power of the length. The fourth root serves for both, and is far quicker.
func (s *Solver) propose(length, ratio float64) {
	const safety, leastFactor, mostFactor = 0.9, 0.2, 5
	factor := min(max(safety/math.Sqrt(math.Sqrt(ratio)), leastFactor), mostFactor)
	// A step that the end of a span cut short is no reason to shorten the next.
	if factor < 1 || length*factor > s.proposal || length > s.proposal/2 {
		s.proposal = min(length*factor, s.settings.LongestStep)
	}
}
