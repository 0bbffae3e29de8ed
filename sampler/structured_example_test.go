package sampler_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// fitStructured prints a model's plan, runs it, and returns a function that gives an element's posterior mean.
func fitStructured(m *model.Builder, keep string) (mean func(name string) float64) {
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	plan, err := sampler.Assign(g)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan)
	trace, err := plan.Run(context.Background(), sampler.Config{Seed: 1, Keep: []string{keep}})
	if err != nil {
		log.Fatal(err)
	}
	return func(name string) float64 {
		draws, err := trace.Column(name)
		if err != nil {
			log.Fatal(err)
		}
		return diagnostics.Summarize(draws).Mean
	}
}

// A random walk with horseshoe steps is flat, apart from a few jumps. These data jump from 0 to 5 at time 31.
func Example_changePoints() {
	rng, y := rand.New(rand.NewPCG(1, 2)), make([]float64, 60)
	for t := range y {
		y[t] = float64(5*(t/30)) + 0.3*rng.NormFloat64()
	}

	var m model.Builder
	steps := m.Vec("local", len(y)-1, model.HalfCauchy(1)).Mul(m.Var("global", model.HalfCauchy(0.1)))
	level := m.Vec("level", len(y), model.RandomWalk(steps, model.Normal(0, 10)))
	m.Observe("y", y, model.Normal(level, m.Var("noise", model.HalfNormal(1))))

	mean := fitStructured(&m, "level")
	fmt.Printf("the level jumps by %.0f\n", mean("level.31")-mean("level.30"))
	// Output:
	// kernel  variables                    why
	// field   local, global, level, noise  the field of level has a sparse Normal conditional
	// the level jumps by 5
}

// Five areas lie along a coast, and the sixth is an island. Each would have 400 cases at the average risk.
func Example_diseaseMap() {
	from, to := []int{0, 1, 2, 3}, []int{1, 2, 3, 4}
	cases := []float64{812, 590, 410, 280, 195, 390}

	var m model.Builder
	sd, share := m.Var("sd", model.HalfNormal(1)), m.Var("share", model.Beta(1, 1))
	logRisk := m.Var("intercept", model.Normal(0, 1)).Add(m.Vec("effect", 6, model.BYM2(from, to, sd, share)))
	m.Derive("risk", logRisk.Exp())
	m.Observe("cases", cases, model.PoissonLog(logRisk.Plus(math.Log(400))))

	mean := fitStructured(&m, "risk")
	fmt.Printf("the risk falls from %.1f to %.1f\n", mean("risk.1"), mean("risk.5"))
	// Output:
	// kernel  variables                                     why
	// field   sd, share, intercept, effect_spatial, effect  the field of effect_spatial has a sparse Normal prior
	// the risk falls from 2.0 to 0.5
}
