// Eightschools pools the effects of coaching on test scores in eight schools
// (Rubin 1981), the classic hierarchical model.
//
//	go run ./examples/eightschools
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// Each school's estimated effect, and its standard error.
var (
	estimates      = []float64{28, 8, -3, 7, -1, 1, 18, 12}
	standardErrors = []float64{15, 10, 16, 11, 9, 11, 10, 18}
)

func main() {
	plan, err := schools()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v\n\n", plan)
	trace, err := plan.Run(context.Background(), sampler.Config{Seed: 1, Keep: []string{"mu", "tau", "theta"}})
	if err != nil { // which includes not converging
		log.Fatal(err)
	}
	fmt.Println(trace.Summary())
}

func schools() (*sampler.Plan, error) {
	var m model.Builder
	mu := m.Var("mu", model.Normal(0, 5))
	tau := m.Var("tau", model.HalfCauchy(5))
	// Declaring theta ~ Normal(mu, tau) gives the same posterior, but mixes slowly
	// when the data are this weak: a small tau and a tight theta hold each other in place.
	z := m.Vec("z", len(estimates), model.Normal(0, 1))
	theta := m.Derive("theta", mu.Add(tau.Mul(z)))
	m.Observe("y", estimates, model.Normal(theta, standardErrors))
	g, err := m.Build()
	if err != nil {
		return nil, err
	}
	return sampler.Assign(g)
}
