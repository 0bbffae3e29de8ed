// Package slice implements the methods of Neal (2003), "Slice sampling", Annals of Statistics 31(3).
// A [Sampler] moves one real number under any log density, and [NewUpdate] is the kernel that
// applies one to each element of a model's variable.
//
// The slice is the set of points whose density exceeds a level drawn uniformly
// below the current point's. A point whose log density is NaN is outside it.
package slice

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/persist"
)

// Every loop is bounded.
const (
	maxDoublings = 200
	maxShrinks   = 2000 // enough to narrow any interval to one float64
	maxGridSteps = 64
	maxStalls    = 20 // steps in a row that cannot leave the current point
)

// Errors of [Sampler.Step].
var (
	ErrImproper = errors.New("its density does not fall off, so the posterior is improper; give it a proper prior")
	ErrSpike    = errors.New("its density is a spike narrower than float64 can resolve")
)

// A Sampler holds the tuning for one variable. The zero value is ready to use.
type Sampler struct {
	logWidth float64
	tuned    int
	stalls   int
	jump     float64 // the length of the last step
}

// Tune moves the width toward four times the geometric mean of recent steps,
// about three standard deviations of a normal density. Call it in warm-up only.
func (s *Sampler) Tune() {
	if s.jump > 0 {
		s.tuned = min(s.tuned+1, 50)
		s.logWidth += (math.Log(4*s.jump) - s.logWidth) / float64(s.tuned+1)
		s.jump = 0
	}
}

// Step returns the successor of x. It finds an interval by doubling and draws
// from it by shrinking (Neal's figures 4 to 6), so its cost grows only with the
// logarithm of any error in the width.
func (s *Sampler) Step(rng *rand.Rand, x float64, logDensity func(float64) float64) (float64, error) {
	return s.StepFrom(rng, x, logDensity(x), logDensity)
}

// StepFrom is Step for a caller that already has the log density at x.
func (s *Sampler) StepFrom(rng *rand.Rand, x, atX float64, logDensity func(float64) float64) (float64, error) {
	level, err := drawLevel(rng, atX)
	if err != nil {
		return x, err
	}
	width := math.Exp(s.logWidth)
	if !(width > 0 && width <= math.MaxFloat64) {
		return x, fmt.Errorf("its step size is %v", width)
	}
	inside := func(x float64) bool { return logDensity(x) > level }

	g := grid{x: x, origin: -width * rng.Float64(), width: width}
	left, right := 0.0, 1.0
	leftInside, rightInside := g.holds(left, inside), g.holds(right, inside)
	doublings := 0
	for ; leftInside || rightInside; doublings++ {
		if doublings == maxDoublings {
			return x, ErrImproper
		}
		if rng.Uint64()&1 == 0 {
			left -= right - left
			leftInside = g.holds(left, inside)
		} else {
			right += right - left
			rightInside = g.holds(right, inside)
		}
	}

	low, high := g.offset(left), g.offset(right)
	for range maxShrinks {
		offset := low + (high-low)*rng.Float64()
		if x+offset == x {
			break
		}
		if inside(x+offset) && g.reachable(offset, left, right, doublings, inside) {
			s.stalls, s.jump = 0, math.Abs(offset)
			return x + offset, nil
		}
		if offset < 0 {
			low = offset
		} else {
			high = offset
		}
	}
	s.stalls++
	if s.stalls >= maxStalls {
		return x, ErrSpike
	}
	return x, nil
}

func drawLevel(rng *rand.Rand, logDensity float64) (float64, error) {
	if !num.Finite(logDensity) {
		return 0, fmt.Errorf("its log density is %v at the current point", logDensity)
	}
	// Far from the mode the subtraction can round away, leaving x outside its own slice.
	return min(logDensity-rng.ExpFloat64(), math.Nextafter(logDensity, math.Inf(-1))), nil
}

// Reflect is an over-relaxed step: it moves x to its mirror image in the slice,
// which suppresses the random walk of a variable that others hold back. It
// barely changes the density, so it must be mixed with ordinary steps.
//
// It follows Neal's section 6, but locates the slice's ends by interpolating on
// the stepping-out grid instead of by bisection. Every point between the grid's
// outer points finds the same ends, so the move is its own inverse.
func (s *Sampler) Reflect(rng *rand.Rand, x float64, logDensity func(float64) float64) (float64, error) {
	level, err := drawLevel(rng, logDensity(x))
	if err != nil {
		return x, err
	}
	spacing := math.Exp(s.logWidth) / 2.5 // a little over one standard deviation
	left := x - spacing*rng.Float64()
	right := left + spacing
	// An excess is the log density minus the level. Each end's inner neighbour starts as the other end.
	leftExcess, rightExcess := logDensity(left)-level, logDensity(right)-level
	leftInner, rightInner := rightExcess, leftExcess
	steps := 0
	for ; leftExcess > 0 && steps <= maxGridSteps; steps++ {
		left -= spacing
		leftInner, leftExcess = leftExcess, logDensity(left)-level
	}
	for ; rightExcess > 0 && steps <= maxGridSteps; steps++ {
		right += spacing
		rightInner, rightExcess = rightExcess, logDensity(right)-level
	}
	if steps > maxGridSteps {
		return x, nil
	}
	mirror := left + right - x + spacing*(crossing(leftExcess, leftInner)-crossing(rightExcess, rightInner))
	if left < mirror && mirror < right && logDensity(mirror) > level {
		return mirror, nil
	}
	return x, nil
}

// crossing returns where the line from an outer excess to an inner one reaches
// zero, as a fraction of the way in.
func crossing(outer, inner float64) float64 {
	if fraction := outer / (outer - inner); inner > 0 && fraction >= 0 {
		return fraction
	}
	return 0.5
}

// Persist saves or restores the sampler.
func (s *Sampler) Persist(a *persist.Archive) {
	a.Float(&s.logWidth, &s.jump)
	a.Int(&s.tuned, &s.stalls)
}
