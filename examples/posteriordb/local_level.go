package main

import "github.com/farrier/farrier/model"

// localLevel is a random walk that is observed with noise.
func localLevel(m *model.Builder, d *data) {
	y := d.values("y")

	stepSD := m.Var("sigma_level", model.HalfNormal(1))
	noiseSD := m.Var("sigma_obs", model.HalfNormal(5))
	level := m.Vec("level", len(y), model.RandomWalk(stepSD, model.Normal(0, 100)))
	m.Observe("y", y, model.Normal(level, noiseSD))
}
