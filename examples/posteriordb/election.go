package main

import "github.com/farrier/farrier/model"

// election is a logistic regression of opinion polls, with five crossed sets of group effects.
func election(m *model.Builder, d *data) {
	black, female := d.vector("black"), d.vector("female")
	beta := m.Vec("beta", 5, model.Normal(0, 100))
	logOdds := beta.At(0)
	for k, x := range []model.Node{black, female, d.vector("v_prev_full"), female.Mul(black)} {
		logOdds = logOdds.Add(beta.At(k + 1).Mul(x))
	}
	for k, factor := range []string{"age", "edu", "age_edu", "state", "region_full"} {
		name := "abcde"[k : k+1]
		sd := m.Var("sigma_"+name, model.Uniform(0, 100))
		logOdds = logOdds.Add(m.Vec(name, d.count("n_"+factor), model.Normal(0, sd)).Index(d.positions(factor)))
	}
	m.Observe("y", d.values("y"), model.BernoulliLogit(logOdds))
}
