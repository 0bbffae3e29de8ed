package sampler

import (
	"fmt"
	"slices"

	"github.com/farrier/farrier/internal/markov"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/model"
)

// Predict simulates the named observations again, once from each draw: their
// posterior predictive distribution. Each observation's values are laid out as
// [Trace.Column]'s are. The same trace and seed give the same values.
//
// The variables that the observations depend on must have been kept. To predict
// at new inputs, declare the new responses as a variable of the model.
func (t *Trace) Predict(name string, seed uint64) ([][][]float64, error) {
	f, err := t.observation(name)
	if err != nil {
		return nil, err
	}
	if f.Role == model.Term {
		return nil, fmt.Errorf("%s is an added log density, so it cannot be simulated", name)
	}
	rng := markov.NewRand(seed, 0) // no chain has this number
	values, err := t.eachDraw(f, f.Value.Len(), func(dst []float64, state *model.State) { state.Draw(dst, rng, f) })
	if err == nil && t.Draws() > 0 && !num.Finite(values[0][0][0]) {
		return nil, fmt.Errorf("%s cannot be simulated from its %s likelihood", name, f.Kind)
	}
	return values, err
}

// LogLikelihood returns the log likelihood of each of the named observations
// at each draw, laid out as [Trace.Predict]'s values are. A vector drawn from a
// multivariate family is one observation. Each time in a [model.HiddenMarkov]
// series is one too, and its likelihood is given the rest of the series.
//
// The name may also be that of a term from [model.Builder.AddLogDensity], whose
// elements are then the observations.
func (t *Trace) LogLikelihood(name string) ([][][]float64, error) {
	f, err := t.observation(name)
	if err != nil {
		return nil, err
	}
	imputed := func(v model.Node) bool { return v.Name() == name+"_missing" }
	if f.Role == model.Term && slices.ContainsFunc(f.Parents(), imputed) {
		return nil, fmt.Errorf("%s cannot be cross-validated: its likelihood includes its imputed values", name)
	}
	return t.describe(f, (*model.State).LogLikelihoods)
}

// StateProbabilities returns the probability that each of the named observations
// came from each state of its [model.HiddenMarkov] family, or each component of
// its [model.Mixture], at each draw. With K states, those of observation i and
// state k are at position i×K + k, and are laid out as [Trace.Column]'s values
// are. Their mean is the posterior probability of that state.
func (t *Trace) StateProbabilities(name string) ([][][]float64, error) {
	f, err := t.observation(name)
	if err != nil {
		return nil, err
	}
	values, err := t.describe(f, (*model.State).StateProbabilities)
	if err == nil && len(values) == 0 {
		return nil, fmt.Errorf("%s has no hidden states: it is %s, not HiddenMarkov or Mixture", name, f.Kind)
	}
	return values, err
}

func (t *Trace) observation(name string) (*model.Factor, error) {
	for _, f := range t.graph.Factors() {
		switch {
		case f.Name != name:
		case f.Role == model.Observation, f.Role == model.Term:
			return f, nil
		case f.Role == model.Statistics:
			return nil, fmt.Errorf("only the sufficient statistics of %s are known, not its rows", name)
		}
	}
	return nil, fmt.Errorf("the model has no observations called %q", name)
}

// describe is eachDraw for a method that appends its values, and as many at any state.
func (t *Trace) describe(
	f *model.Factor, method func(*model.State, []float64, *model.Factor) []float64,
) ([][][]float64, error) {
	width := len(method(t.graph.NewState(), nil, f))
	return t.eachDraw(f, width, func(dst []float64, state *model.State) { method(state, dst[:0], f) })
}

// eachDraw computes some values at each draw, and returns them by position, chain and draw.
func (t *Trace) eachDraw(f *model.Factor, width int, compute func([]float64, *model.State)) ([][][]float64, error) {
	if pooled := t.Chains() * t.Draws(); int64(width)*int64(pooled) > maxPooled {
		return nil, fmt.Errorf("%d values for each of %d draws are too many for memory; keep fewer draws",
			width, pooled)
	}
	parents := f.Parents()
	for _, v := range parents {
		if _, ok := t.starts[v]; !ok {
			return nil, fmt.Errorf("%s depends on %s, which the run did not keep", f.Name, v.Name())
		}
	}
	state := t.graph.NewState()
	draw, row := make([]float64, len(t.names)), make([]float64, width)
	results := newBlock(width, t.Chains(), t.Draws())
	for chain := range t.Chains() {
		for i := range t.Draws() {
			if _, err := t.Draw(draw, chain, i); err != nil {
				return nil, err
			}
			t.setState(state, parents, draw)
			compute(row, state)
			for j, x := range row {
				results[j][chain][i] = x
			}
		}
	}
	return results, nil
}

// setState gives some kept variables their values in a draw.
func (t *Trace) setState(state *model.State, variables []model.Node, draw []float64) {
	for _, v := range variables {
		state.Set(v, draw[t.starts[v]:][:v.Len()]...)
	}
}
