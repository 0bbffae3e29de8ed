package regress

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/model"
)

// graph returns the model. τ is fixed at fixedTau if tauScale is 0.
func (d *design) graph(fixedTau, tauScale float64) (*model.Graph, error) {
	var sds []float64
	for _, c := range d.predictors {
		if !c.Unpenalized {
			sds = append(sds, c.ColumnSD)
		}
	}

	var m model.Builder
	intercept := m.Var("intercept", model.Flat())
	sigma := m.Var("sigma", model.LogFlat())
	var tau model.Node
	if tauScale == 0 {
		tau = m.Derive("tau", model.Const(fixedTau))
	} else {
		tau = m.Var("tau", model.HalfCauchy(tauScale))
	}
	scales := m.Vec("lambda", d.penalized, model.HalfCauchy(1)).Mul(tau)
	prior := model.Normal(0, scales.Mul(sigma).Div(model.Const(sds)))
	kappa := scales.Square().Mul(model.Const(d.observations)).Add(model.Const(1)).Inv()

	var beta model.Node
	if flat := len(d.predictors) - d.penalized; flat == 0 {
		beta = m.Vec("beta", d.penalized, prior)
	} else {
		shrunk := d.place(m.Vec("penalized_beta", d.penalized, prior), false)
		beta = m.Derive("beta", shrunk.Add(d.place(m.Vec("unpenalized_beta", flat, model.Flat()), true)))
		kappa = d.place(kappa, false)
	}
	m.Derive("kappa", kappa)
	d.observe(&m, intercept, beta, sigma)
	return m.Build()
}

// place spreads the values for the unpenalised predictors, or for the
// penalised ones, over a vector in column order that is zero elsewhere.
func (d *design) place(values model.Node, unpenalized bool) model.Node {
	positions, mask := make([]int, len(d.predictors)), make([]float64, len(d.predictors))
	next := 0
	for j, c := range d.predictors {
		if c.Unpenalized == unpenalized {
			positions[j], mask[j] = next, 1
			next++
		}
	}
	return values.Index(positions).Mul(model.Const(mask))
}

func (d *design) observe(m *model.Builder, intercept, beta, sigma model.Node) {
	columns := make([]int, len(d.predictors))
	for j, c := range d.predictors {
		columns[j] = 1 + c.Column
	}
	response := []int{len(d.rows[0]) - 1}
	if d.factored {
		factor := mat.DenseCopyOf(selection{d.rows, slices.Concat([]int{0}, columns, response)})
		m.ObserveLinear("y", d.observations, factor, intercept, beta, sigma)
		return
	}
	y := mat.Col(nil, 0, selection{d.rows, response})
	m.Observe("y", y, model.Normal(intercept.Add(model.MatVec(selection{d.rows, columns}, beta)), sigma))
}
