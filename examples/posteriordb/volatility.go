package main

import "github.com/farrier/farrier/model"

// stochasticVolatility has returns whose log variance is a stationary autoregression.
func stochasticVolatility(m *model.Builder, d *data) {
	y := d.values("y")

	mu := m.Var("mu", model.Normal(0, 100))
	phi := m.Derive("phi", m.Var("persistence", model.Beta(5, 1.5)).Times(2).Plus(-1))
	sigma := m.Var("sigma", model.HalfNormal(1))
	h := m.Vec("h", len(y), model.Autoregression(mu, phi, sigma))
	m.Observe("y", y, model.Normal(0, h.Times(0.5).Exp()))
}
