package model

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/num"
)

// maxRejections bounds rejection sampling, such as that of an increasing vector.
const maxRejections = 100_000

// Draw fills dst with a simulation of the factor's value, given its parameters,
// and leaves the state as it is. It gives NaN where it cannot: for an improper
// family, or an invalid parameter.
func (s *State) Draw(dst []float64, rng *rand.Rand, f *Factor) {
	density := s.density(f)
	if !f.family.simulable {
		num.Fill(dst, math.NaN())
		return
	}
	density.draw(rng, dst)
	if f.Domain != Increasing {
		return
	}
	if f.exchangeable() {
		slices.Sort(dst)
		return
	}
	for try := 0; try < maxRejections && !increasing(dst) && !slices.ContainsFunc(dst, math.IsNaN); try++ {
		density.draw(rng, dst)
	}
	if !increasing(dst) {
		num.Fill(dst, math.NaN())
	}
}

// exchangeable reports whether all of a factor's draws have the same parameters.
func (f *Factor) exchangeable() bool {
	return !slices.ContainsFunc(f.Params, func(param Node) bool { return param.size > 1 })
}

// Simulate draws once from the prior and the prior predictive distribution. It
// returns the value of every variable, derived quantity and observation, by name.
// Censored observations come back exact, and weights play no part.
func (g *Graph) Simulate(rng *rand.Rand) (map[string][]float64, error) {
	state, values := g.NewState(), map[string][]float64{}
	for _, f := range g.all { // parents come first
		if err := f.checkSimulable(); err != nil {
			return nil, fmt.Errorf("cannot simulate %s: %w", f.Name, err)
		}
		x := make([]float64, f.Value.size)
		state.Draw(x, rng, f)
		if slices.ContainsFunc(x, math.IsNaN) {
			return nil, fmt.Errorf("cannot simulate %s: a draw from the prior put its parameters out of range", f.Name)
		}
		values[f.Name] = x
		if f.Role == Prior {
			state.Set(f.Value, x...)
		}
	}
	for _, q := range g.quantities {
		values[q.Name] = slices.Clone(state.Values(q.Node))
	}
	return values, nil
}

func (f *Factor) checkSimulable() error {
	switch {
	case f.Role == Term:
		return errors.New("it is an added log density")
	case f.Role == Statistics:
		return errors.New("only its sufficient statistics are known")
	case !f.family.simulable && f.Base == graph.KindCustom:
		return errors.New("its distribution is not a Simulator")
	case !f.family.simulable:
		return errors.New("it is improper, or cannot be drawn from")
	case f.Domain == Increasing && !f.exchangeable() && len(f.Parents()) > 0:
		return errors.New("its elements have different and unknown parameters")
	}
	return nil
}

// WithData returns the same model with other values for its observations, by name. It ignores names that are not those
// of observations, so it accepts what [Graph.Simulate] returns. The new values of censored observations are exact.
//
// Only the observed values change. Data that also serve as a predictor, such as the node that [Builder.Impute] returns,
// keep their old values in that role.
func (g *Graph) WithData(data map[string][]float64) (*Graph, error) {
	b := g.source.clone()
	for k := range b.declarations {
		d := &b.declarations[k]
		values, ok := data[d.name]
		switch {
		case !ok || d.role != Observation:
			continue
		case len(values) != d.value.size:
			return nil, fmt.Errorf("%s has %d observations, not %d", d.name, d.value.size, len(values))
		}
		d.value = constant(slices.Clone(values), d.value.shape)
		if d.family.kind == graph.KindCensored {
			exact := *d.family
			exact.params = append(slices.Clone(exact.params[:len(exact.params)-2]), d.value, d.value)
			d.family = &exact
		}
	}
	return b.Build()
}

// WithoutPredictive splits off the predictive variables: those that no data depend on, such as predictions and
// missing responses. A sampler can ignore them while it moves the rest, and then simulate them from their priors in
// the order returned. Variables listed in keep are never split off.
//
// In the returned graph their priors are not part of the density, and are not the children of any variable.
func (g *Graph) WithoutPredictive(keep ...Node) (rest *Graph, predictive []Node) {
	isPredictive := map[Node]bool{}
	informs := func(child *Factor) bool { return !isPredictive[child.Value] }
	for _, v := range slices.Backward(g.source.variables) { // children before their parents
		prior := g.Prior(v)
		simulable := prior.checkSimulable() == nil && (prior.Domain != Increasing || prior.exchangeable())
		isPredictive[v] = simulable && !slices.Contains(keep, v) && !slices.ContainsFunc(g.Children(v), informs)
	}
	b := g.source.clone()
	for k, d := range b.declarations {
		if d.role == Prior && isPredictive[d.value] {
			b.declarations[k].predictive, predictive = true, append(predictive, d.value)
		}
	}
	if predictive == nil {
		return g, nil
	}
	return b.graph(), predictive
}
