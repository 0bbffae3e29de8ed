package model_test

import (
	"context"
	"fmt"
	"log"

	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// A drug passes from the gut to the blood, and is then eliminated. The amounts in the blood are measured with an error
// of 2%. These data follow the rates 1.2 and 0.2.
func ExampleODE() {
	hours := []float64{0.25, 0.5, 1, 2, 4, 8, 12}
	measured := []float64{25.3, 42.7, 62.1, 69.6, 52.9, 24.2, 10.9}

	var m model.Builder
	absorption := m.Var("absorption", model.LogNormal(0, 1))
	elimination := m.Var("elimination", model.LogNormal(-1, 1))
	amounts := model.ODE(model.Const([]float64{100, 0}), 0, hours, func(_, y model.Node) model.Node {
		absorbed, eliminated := absorption.Mul(y.At(0)), elimination.Mul(y.At(1))
		return model.Concat(absorbed.Neg(), absorbed.Sub(eliminated))
	})
	m.Observe("measured", measured, model.LogNormal(amounts.Column(1).Log(), 0.02))
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := sampler.Assign(g)
	if err != nil {
		log.Fatal(err)
	}
	trace, err := plan.Run(context.Background(), sampler.Config{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range trace.Summary().Parameters {
		fmt.Printf("%s %.1f\n", p.Name, p.Mean)
	}
	// Output:
	// absorption 1.2
	// elimination 0.2
}

// The first substance turns into the second a million times as fast as the second decays. With no unknowns, the
// solution is a constant.
func ExampleODESolver() {
	solver := model.ODESolver{Stiff: true}
	amounts := solver.Solve(model.Const([]float64{1, 0}), 0, []float64{1, 2}, func(_, y model.Node) model.Node {
		converted := y.At(0).Times(1e6)
		return model.Concat(converted.Neg(), converted.Sub(y.At(1)))
	})
	fmt.Printf("%.4f\n", amounts.Column(1).Constant())
	// Output: [0.3679 0.1353]
}
