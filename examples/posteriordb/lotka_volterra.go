package main

import (
	"math"

	"github.com/farrier/farrier/model"
)

// lotkaVolterra follows the numbers of hares and of the lynx that eat them, which are counted with log-normal error.
func lotkaVolterra(m *model.Builder, d *data) {
	theta := m.Vec("theta", 4, model.Truncated(
		model.Normal([]float64{1, 0.05, 1, 0.05}, []float64{0.5, 0.05, 0.5, 0.05}), 0, math.Inf(1)))
	initial := m.Vec("z_init", 2, model.LogNormal(math.Log(10), 1))
	sigma := m.Vec("sigma", 2, model.LogNormal(-1, 1))

	times := d.values("ts")
	populations := model.ODE(initial, 0, times, func(_, z model.Node) model.Node {
		hares, lynx := z.At(0), z.At(1)
		return model.Concat(
			theta.At(0).Sub(theta.At(1).Mul(lynx)).Mul(hares),
			theta.At(3).Mul(hares).Sub(theta.At(2)).Mul(lynx),
		)
	})
	m.Observe("y_init", d.values("y_init"), model.LogNormal(initial.Log(), sigma))
	m.Observe("y", d.matrix("y").Constant(), model.LogNormal(populations.Log(), sigma.Repeat(len(times))))
}
