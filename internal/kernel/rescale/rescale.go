// Package rescale is the kernel that moves the scale of some group effects together with the effects.
//
// A Gibbs sampler sticks in the neck of a funnel: effects that are near their mean hold their scale near
// zero, which holds them near their mean. This kernel is a second update of the scale. It slice-samples the
// scale while holding fixed the effects' coordinates in a [model.Space] instead of their values, so that the
// effects grow and shrink with it. That is interweaving (Yu and Meng 2011), with the second
// parameterisation tuned to the data.
package rescale

import (
	"fmt"
	"math/rand/v2"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/kernel/slice"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/persist"
	"github.com/farrier/farrier/model"
)

// maxScales bounds the scales in one variable, since each costs passes over all the data.
const maxScales = 16

// NewUpdate returns the rescaling of v, and whether there is one. There is if v is in the scale of the
// Normal priors of some effects, apart from those that must stay where they are.
func NewUpdate(g *model.Graph, v model.Node, mustStay func(effects model.Node) bool) (kernel.Update, bool) {
	variables := []model.Node{v}
	for _, child := range g.Children(v) {
		normal := child.Kind == graph.KindNormal || child.Kind == graph.KindMultivariateNormal
		if normal && child.Role == model.Prior && child.Params[1].DependsOn(v) && !mustStay(child.Value) {
			variables = append(variables, child.Value)
		}
	}
	if len(variables) == 1 || v.Len() > maxScales || g.Prior(v).Domain != model.Reals {
		return kernel.Update{}, false
	}
	space, err := g.Space(variables...)
	if err != nil {
		return kernel.Update{}, false
	}
	return kernel.Update{
		Kernel: "rescale", Variables: variables, Warmup: 500, Memory: space.StateSize(),
		Reason: fmt.Sprintf("%s would stick near 0 unless %s moved with it", v.Name(), kernel.Names(variables[1:])),
		NewStepper: func(state *model.State, rng *rand.Rand) kernel.Stepper {
			return &stepper{
				point: kernel.NewCoordinates(space, state, rng),
				rng:   rng, scale: v, samplers: make([]slice.Sampler, v.Len()),
			}
		},
	}, true
}

type stepper struct {
	point     kernel.Coordinates // the scale's come first, because it is the parent
	rng       *rand.Rand
	scale     model.Node
	samplers  []slice.Sampler
	safeguard bool // it skips the update, since far from the posterior a slice can reach absurd scales
}

func (s *stepper) Step() error {
	if s.safeguard {
		return nil
	}
	s.point.Read()
	position, values := s.point.Position, s.point.Values
	// Where rounding has cost the coordinates their meaning, the other updates do the work.
	current := position.LogDensity(values)
	if !num.Finite(current) {
		return nil
	}
	for i := range s.samplers {
		if i > 0 {
			current = position.LogDensity(values)
		}
		u, err := s.samplers[i].StepFrom(s.rng, values[i], current, func(u float64) float64 {
			values[i] = u
			return position.LogDensity(values)
		})
		if err != nil {
			return kernel.CannotSample(s.scale, i, err)
		}
		values[i] = u
	}
	s.point.Write()
	return nil
}

func (s *stepper) Adapt(done, total int) {
	if s.safeguard {
		return
	}
	s.point.Tune(done, total)
	for i := range s.samplers {
		s.samplers[i].Tune()
	}
}

func (s *stepper) SetSafeguard(on bool) { s.safeguard = on }

func (s *stepper) Persist(a *persist.Archive) {
	s.point.Persist(a)
	for i := range s.samplers {
		s.samplers[i].Persist(a)
	}
}
