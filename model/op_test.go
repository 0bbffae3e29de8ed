package model_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/model"
)

func TestOperations(t *testing.T) {
	x := mat.NewDense(3, 2, []float64{1, 2, 3, 4, 5, 6})
	for _, c := range []struct {
		apply func(v, s model.Node) model.Node
		want  []float64 // for v = (1, 4) and s = 2
	}{
		{model.Node.Add, []float64{3, 6}},
		{model.Node.Sub, []float64{-1, 2}},
		{model.Node.Mul, []float64{2, 8}},
		{model.Node.Div, []float64{0.5, 2}},
		{func(v, s model.Node) model.Node { return s.Sub(v).Neg() }, []float64{-1, 2}},
		{func(v, _ model.Node) model.Node { return v.Square().Inv() }, []float64{1, 1.0 / 16}},
		{func(v, _ model.Node) model.Node { return v.Sqrt().Exp() }, []float64{math.E, math.E * math.E}},
		{func(v, _ model.Node) model.Node { return v.Log() }, []float64{0, 2 * math.Ln2}},
		{func(v, _ model.Node) model.Node { return v.Sum() }, []float64{5}},
		{func(v, _ model.Node) model.Node { return v.At(1) }, []float64{4}},
		{func(v, _ model.Node) model.Node { return v.Index([]int{1, 1, 0}) }, []float64{4, 4, 1}},
		{func(v, s model.Node) model.Node { return v.Lookup(s.Sqrt()) }, []float64{4}},
		{func(v, _ model.Node) model.Node { return model.MatVec(x, v) }, []float64{9, 19, 29}},
	} {
		var m model.Builder
		v, s := m.Vec("v", 2, model.Flat()), m.Var("s", model.Flat())
		result := m.Derive("result", c.apply(v, s))
		state := build(t, &m).NewState()
		state.Set(v, 1, 4)
		state.Set(s, 2)
		assert.InDeltaSlice(t, c.want, state.Values(result), 1e-14, result.Op().String())
		assert.InDeltaSlice(t, c.want, c.apply(model.Const([]int{1, 4}), model.Const(2)).Constant(), 1e-14, "folded")
	}
}

func TestFixedElements(t *testing.T) {
	var m model.Builder
	v, s := m.Vec("v", 3, model.Flat()), m.Var("s", model.Flat())
	mask := model.Const([]int{1, 0, 2})
	masked := v.Mul(mask)
	for name, c := range map[string]struct {
		node model.Node
		want []bool
	}{
		"variable":          {v, []bool{false, false, false}},
		"constant":          {mask, []bool{true, true, true}},
		"mask":              {masked, []bool{false, true, false}},
		"added mask":        {v.Add(mask), []bool{false, false, false}},
		"function of mask":  {masked.Square().Add(model.Const(1)).Inv(), []bool{false, true, false}},
		"zero numerator":    {mask.Div(s), []bool{false, true, false}},
		"one times":         {masked.Exp().Mul(s), []bool{false, false, false}},
		"zero by way of 1":  {masked.Exp().Log().Mul(s), []bool{false, true, false}},
		"contrast":          {v.Sub(v.At(0)), []bool{true, false, false}},
		"ratio":             {v.Exp().Div(v.At(2).Exp()), []bool{false, false, true}},
		"unlike operations": {v.Add(s).Sub(v.Mul(s)), []bool{false, false, false}},
		"index":             {masked.Index([]int{1, 2}), []bool{true, false}},
		"known lookup":      {masked.Lookup(model.Const([]int{0, 1})), []bool{false, true}},
		"unknown lookup":    {masked.Lookup(s), []bool{false}},
		"sum":               {masked.Sum(), []bool{false}},
		"sum of zeros":      {masked.Index([]int{1, 1}).Sum().Mul(s), []bool{true}},
		"matrix":            {model.MatVec(mat.NewDense(3, 3, []float64{0, 0, 0, 0, 5, 0, 0, 5, 1}), masked), []bool{true, true, false}},
	} {
		assert.Equal(t, c.want, model.Quantity{Node: c.node}.Fixed(), name)
	}
}
