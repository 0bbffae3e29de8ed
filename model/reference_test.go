package model_test

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/model"
)

// referenceCases are the families of testdata/reference.py. Their real parameters are variables, for the gradient.
var referenceCases = map[string]func(b *bench) model.Family{
	"inflated Poisson": func(b *bench) model.Family {
		return model.ZeroInflated(b.free(0.3), model.Poisson(b.free(2.5)))
	},
	"inflated negative binomial": func(b *bench) model.Family {
		return model.ZeroInflated(b.free(0.05), model.NegativeBinomial(b.free(4), b.free(1.5)))
	},
	"inflated binomial": func(b *bench) model.Family {
		return model.ZeroInflated(0.9, model.Binomial(12, b.free(0.2)))
	},
	"hurdle Poisson": func(b *bench) model.Family { return model.Hurdle(b.free(0.3), model.Poisson(b.free(2.5))) },
	"hurdle rare Poisson": func(b *bench) model.Family {
		return model.Hurdle(b.free(-40).InvLogit(), model.PoissonLog(b.free(-30)))
	},
	"hurdle negative binomial": func(b *bench) model.Family {
		return model.Hurdle(0.6, model.NegativeBinomial(b.free(4), b.free(1.5)))
	},
	"hurdle log-normal": func(b *bench) model.Family {
		return model.Hurdle(b.free(0.2), model.LogNormal(b.free(-1), b.free(0.7)))
	},
	"inflated beta": func(b *bench) model.Family { return model.ZeroInflated(0.2, model.Beta(b.free(0.5), b.free(3))) },

	"Wishart":             func(b *bench) model.Family { return model.Wishart(b.free(7), referenceScale(b)) },
	"Wishart with few df": func(b *bench) model.Family { return model.Wishart(b.free(2.1), referenceScale(b)) },
	"inverse Wishart":     func(b *bench) model.Family { return model.InverseWishart(b.free(4.5), referenceScale(b)) },
	"inverse Wishart with many df": func(b *bench) model.Family {
		return model.InverseWishart(b.free(3000), referenceScale(b))
	},

	"Markov normal": func(b *bench) model.Family {
		return model.HiddenMarkov(8, b.chances(3, 0.2, 0.5, 0.3).Flatten(),
			b.chances(3, 0.8, 0.15, 0.05, 0.1, 0.6, 0.3, 0.25, 0.05, 0.7),
			model.Normal(b.free(-2), b.free(1)), model.Normal(0, b.free(0.5)), model.Normal(b.free(3), 2))
	},
	"Markov counts that change": func(b *bench) model.Family {
		var transitions []float64
		for t := 1.0; t < 7; t++ {
			transitions = append(transitions, 1-t/10, t/10, 0.3, 0.7)
		}
		return model.HiddenMarkov(7, []float64{0.4, 0.6}, b.chances(2, transitions...),
			model.Poisson(b.free(0.5, 1, 1.5, 2, 2.5, 3, 3.5)), model.Binomial(10, b.free(0.4)))
	},
	"Markov vectors": func(b *bench) model.Family {
		return model.HiddenMarkov(4, []float64{0.4, 0.6}, b.chances(2, 0.7, 0.3, 0.2, 0.8),
			model.MultivariateNormal(0, referenceScale(b)),
			model.MultivariateNormal(b.free(1, 1, 1).Repeat(4), model.Identity(3)))
	},
	"Markov one way": func(b *bench) model.Family {
		stay := b.free(0.9, 0.8)
		transitions := model.Diag(model.Concat(stay, model.Const(1))).Add(
			model.Const([][]float64{{0, 1, 0}, {0, 0, 1}, {0, 0, 0}}).Mul(
				model.Concat(stay.Complement(), model.Const(0)).AsColumn()))
		return model.HiddenMarkov(8, []float64{1, 0, 0}, transitions,
			model.Normal(b.free(-2), 1), model.Normal(b.free(0), 1), model.Normal(3, b.free(1)))
	},
}

// referenceScale stays symmetric when one of its variables moves.
func referenceScale(b *bench) node {
	return b.free(2, 0.6, 1, -0.4, 0.3, 5).Index([]int{0, 1, 3, 1, 2, 4, 3, 4, 5}).Reshape(3, 3)
}

// chances returns a matrix whose rows still sum to 1 when one of its variables moves.
func (b *bench) chances(columns int, weights ...float64) node {
	rows := b.free(weights...).Reshape(len(weights)/columns, columns)
	return rows.Div(rows.RowSums().AsColumn())
}

func TestFamiliesAgainstSciPyAndNumPyro(t *testing.T) {
	text, err := os.ReadFile("testdata/reference.json")
	require.NoError(t, err)
	var reference struct {
		Cases map[string]struct{ X, LogDensities, States, Pointwise []float64 }
	}
	require.NoError(t, json.Unmarshal(text, &reference))
	require.ElementsMatch(t, slices.Collect(maps.Keys(referenceCases)), slices.Collect(maps.Keys(reference.Cases)))
	for name, want := range reference.Cases {
		for _, copies := range []int{1, 60} { // many draws are evaluated in blocks
			t.Run(name, func(t *testing.T) {
				var b bench
				b.Observe("x", slices.Repeat(want.X, copies), referenceCases[name](&b))
				g, state := b.start(t)
				f := g.Factors()[len(g.Factors())-1]
				got := make([]float64, f.Count)
				state.LogDensities(got, f)
				requireNear(t, slices.Repeat(want.LogDensities, copies), got, 1e-11, "log densities")
				if want.Pointwise == nil {
					want.Pointwise = want.LogDensities
				}
				requireNear(t, slices.Repeat(want.Pointwise, copies), state.LogLikelihoods(nil, f), 1e-10, "pointwise")
				requireNear(t, slices.Repeat(want.States, copies), state.StateProbabilities(nil, f), 1e-10, "states")
				checkGradient(t, newSource(0), g, state)
			})
		}
	}
}
