package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/farrier/farrier/model"
)

func TestADetachedLikelihoodIsAFunctionOfItsPredictor(t *testing.T) {
	var m model.Builder
	x, offset := m.Vec("x", 2, model.Normal(0, 1)), m.Var("offset", model.Normal(0, 1))
	predictor := x.CumSum()
	m.Observe("y", []float64{0, 1}, model.PoissonLog(predictor.Add(offset)))
	g := build(t, &m)

	detached, variables := g.Detach(g.Children(x), []node{predictor})
	state, slopes := detached.NewState(), make([]float64, 2)
	state.Set(offset, 1)
	state.Set(variables[0], -1, 1)
	assert.InDelta(t, -1+2-math.Exp(2), state.NewGradient(variables...).Eval(slopes), 1e-12)
	assert.InDeltaSlice(t, []float64{-1, 1 - math.Exp(2)}, slopes, 1e-12)
}
