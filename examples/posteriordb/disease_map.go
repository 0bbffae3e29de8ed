package main

import "github.com/farrier/farrier/model"

// diseaseMap is the BYM2 model of counts in areas. It is written out, and does not use [model.BYM2], because
// posteriordb supplies the scaling factor and reports the spatial effect without it.
func diseaseMap(m *model.Builder, d *data) {
	y, from, to := d.values("y"), d.positions("node1"), d.positions("node2")

	beta0 := m.Var("beta0", model.Normal(0, 1))
	sigma := m.Var("sigma", model.HalfNormal(1))
	rho := m.Var("rho", model.Beta(0.5, 0.5))
	theta := m.Vec("theta", len(y), model.Normal(0, 1))
	phi := m.Vec("phi", len(y), model.ICAR(from, to, 1))
	effect := theta.Mul(rho.Complement().Sqrt()).Add(phi.Mul(rho.Div(d.scalar("scaling_factor")).Sqrt()))
	m.Observe("y", y, model.PoissonLog(d.vector("E").Log().Add(beta0).Add(sigma.Mul(effect))))
}
