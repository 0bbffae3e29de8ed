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
	trace, err := plan.Run(context.Background(), sampler.Config{Seed: 1})
	if err != nil { // which includes not converging
		log.Fatal(err)
	}
	fmt.Println(trace.Summary())
}

func schools() (*sampler.Plan, error) {
	var m model.Builder
	mu := m.Var("mu", model.Normal(0, 5))
	tau := m.Var("tau", model.HalfCauchy(5))
	// With data this weak the posterior is a funnel: when tau is small, theta can hardly move. The default plan
	// integrates theta out to move tau, so there is no need to write the non-centred form mu + tau × z.
	theta := m.Vec("theta", len(estimates), model.Normal(mu, tau))
	m.Observe("y", estimates, model.Normal(theta, standardErrors))
	g, err := m.Build()
	if err != nil {
		return nil, err
	}
	return sampler.Assign(g)
}
