package sampler_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// The mean and spread of some measurements.
func Example() {
	var m model.Builder
	mu := m.Var("mu", model.Flat())
	sigma := m.Var("sigma", model.HalfCauchy(1))
	m.Observe("y", []float64{9.9, 10.2, 10.0, 9.8, 10.1, 10.3, 9.7, 10.0}, model.Normal(mu, sigma))
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := sampler.Assign(g)
	if err != nil {
		log.Fatal(err)
	}
	trace, err := plan.Run(context.Background(), sampler.Config{Seed: 1})
	if err != nil { // which includes not converging
		log.Fatal(err)
	}
	for _, p := range trace.Summary().Parameters {
		fmt.Printf("%s is about %.1f\n", p.Name, p.Q50)
	}
	// Output:
	// mu is about 10.0
	// sigma is about 0.2
}

// The horseshoe kernel is found in the graph. Here τ is taken away from it.
func ExampleUse() {
	x, y := mat.NewDense(4, 2, []float64{1, 0, 2, 1, 3, 0, 4, 1}), []float64{1.1, 1.9, 3.2, 3.9}

	var m model.Builder
	sigma := m.Var("sigma", model.HalfCauchy(1))
	tau := m.Var("tau", model.HalfCauchy(0.5))
	lambda := m.Vec("lambda", 2, model.HalfCauchy(1))
	beta := m.Vec("beta", 2, model.Normal(0, lambda.Mul(tau).Mul(sigma)))
	m.Observe("y", y, model.Normal(model.MatVec(x, beta), sigma))
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := sampler.Assign(g, sampler.Use(sampler.Slice{}, tau))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	// Output:
	// kernel     variables            why
	// slice      tau                  requested
	// horseshoe  beta, lambda, sigma  beta has a horseshoe prior, and y is Normal and linear in it
}

func ExampleTrace_Column() {
	var m model.Builder
	m.Vec("rate", 3, model.Gamma(2, 1))
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := sampler.Assign(g)
	if err != nil {
		log.Fatal(err)
	}
	trace, err := plan.Run(context.Background(), sampler.Config{Chains: 2, Draws: 500})
	if err != nil {
		log.Fatal(err)
	}
	chains, err := trace.Column("rate.2")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(trace.Names(), len(chains), len(chains[0]))
	// Output: [rate.1 rate.2 rate.3] 2 500
}
