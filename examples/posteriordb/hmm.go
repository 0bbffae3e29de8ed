package main

import (
	"math"

	"github.com/farrier/farrier/model"
)

// hiddenMarkov has two hidden states, which are equally likely at first. The family sums them out.
func hiddenMarkov(m *model.Builder, d *data) {
	y := d.values("y")

	from1 := m.Vec("theta1", 2, model.Dirichlet([]float64{1, 1}))
	from2 := m.Vec("theta2", 2, model.Dirichlet([]float64{1, 1}))
	mu := m.Vec("mu", 2, model.Ordered(model.Truncated(model.Normal([]float64{3, 10}, 1), 0, math.Inf(1))))

	m.Observe("y", y, model.HiddenMarkov(len(y), []float64{0.5, 0.5}, model.Stack(from1, from2),
		model.Normal(mu.At(0), 1), model.Normal(mu.At(1), 1)))
}
