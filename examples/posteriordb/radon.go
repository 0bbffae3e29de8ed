package main

import "github.com/farrier/farrier/model"

// radon gives each county its own intercept and slope.
func radon(m *model.Builder, d *data) {
	byCounty := func(name string) model.Node {
		mean, sd := m.Var("mu_"+name, model.Normal(0, 10)), m.Var("sigma_"+name, model.HalfNormal(1))
		return m.Vec(name, d.count("J"), model.Normal(mean, sd)).Index(d.positions("county_idx"))
	}
	mean := byCounty("alpha").Add(byCounty("beta").Mul(d.vector("floor_measure")))
	m.Observe("log_radon", d.values("log_radon"), model.Normal(mean, m.Var("sigma_y", model.HalfNormal(1))))
}
