package sampler

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/slice"
	"github.com/farrier/farrier/model"
)

// Slice moves any continuous variable, an element at a time, by slice sampling
// (Neal 2003). It works on a log or logit scale where the prior has bounds, and
// tunes a width for each element during warm-up.
//
// A point where the density is NaN is rejected, and counted in the summary's warnings.
type Slice struct{}

// Prepare implements [Kernel].
func (Slice) Prepare(g *model.Graph, variables []model.Node) ([]Update, error) {
	var updates []Update
	for _, v := range variables {
		updates = append(updates, newSlice(g, v, "requested"))
	}
	return updates, nil
}

func newSlice(g *model.Graph, v model.Node, reason string) Update {
	return Update{
		Kernel: "slice", Variables: []model.Node{v}, Reason: reason, Warmup: 1000,
		NewStepper: func(state *model.State, rng *rand.Rand) Stepper {
			return &sliceStepper{state: state, rng: rng, prior: g.Prior(v), samplers: make([]slice.Sampler, v.Len())}
		},
	}
}

type sliceStepper struct {
	state    *model.State
	rng      *rand.Rand
	prior    *model.Factor
	samplers []slice.Sampler

	steps, atEdge, rejected int
}

var errBeyondFloat = errors.New("its posterior reaches beyond what a float64 can hold: " +
	"it is improper, or piles up against a bound; give it a proper or less extreme prior")

func (s *sliceStepper) Step() error {
	for i := range s.samplers {
		if err := s.move(i); err != nil {
			return fmt.Errorf("cannot sample %s: %w", label(s.prior.Value, i), err)
		}
	}
	return nil
}

func (s *sliceStepper) move(i int) error {
	v := s.prior.Value
	lower, upper := s.state.Support(s.prior, i)
	support, current := interval{lower, upper}, s.state.Value(v, i)
	start := support.unconstrain(current)
	point := func(u float64) (x, logJacobian float64) {
		if x, logJacobian = support.constrain(u); u == start {
			x = current // the round trip could round it across a child's bound
		}
		return x, logJacobian
	}
	u, err := s.samplers[i].Step(s.rng, start, func(u float64) float64 {
		x, logJacobian := point(u)
		if !support.contains(x) {
			return math.Inf(-1)
		}
		logDensity := s.state.Conditional(v, i, x)
		if math.IsNaN(logDensity) {
			s.rejected++
		}
		return logDensity + logJacobian
	})
	if err != nil {
		return err
	}
	x, _ := point(u)
	s.state.SetElement(v, i, x)

	// Rounding cuts the support short. That is harmless only while the chain rarely comes near the cut.
	if s.steps++; support.atEdge(x) {
		if s.atEdge++; s.atEdge > 50 && s.atEdge > s.steps/(500*len(s.samplers)) {
			return errBeyondFloat
		}
	}
	return nil
}

func (s *sliceStepper) Adapt(_, _ int) {
	for i := range s.samplers {
		s.samplers[i].Tune()
	}
}

func (s *sliceStepper) nans() int { return s.rejected }
