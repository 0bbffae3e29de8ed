package model_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/stat"

	"github.com/farrier/farrier/model"
	"github.com/farrier/farrier/sampler"
)

// A column of scores and a row of difficulties give a table of every difference.
func ExampleNode_AsColumn() {
	score, difficulty := model.Const([]int{10, 20}), model.Const([]int{1, 2, 3})
	table := score.AsColumn().Sub(difficulty.T())
	fmt.Println(table.At(0).Constant(), table.At(1).Constant())
	// Output: [9 8 7] [19 18 17]
}

func ExampleNode_RowSoftmax() {
	logits := model.Const([][]float64{{1, 3}, {4, 1}}).Log()
	fmt.Printf("%.2f\n", logits.RowSoftmax().Constant())
	// Output: [0.25 0.75 0.80 0.20]
}

// The zeros of the Poisson count add to the extra ones.
func ExampleZeroInflated() {
	counts := model.Const([]int{0, 1, 2})
	fmt.Printf("%.3f\n", model.ZeroInflated(0.5, model.Poisson(1)).LogDensity(counts).Exp().Constant())
	// Output: [0.684 0.184 0.092]
}

// The probability of a zero is p alone, and the other counts share the rest.
func ExampleHurdle() {
	counts := model.Const([]int{0, 1, 2})
	fmt.Printf("%.3f\n", model.Hurdle(0.5, model.Poisson(1)).LogDensity(counts).Exp().Constant())
	// Output: [0.500 0.291 0.145]
}

// The covariance of four pairs. Its posterior is InverseWishart(8 + 4, I + YᵀY), whose mean is that matrix over 9.
func ExampleInverseWishart() {
	var m model.Builder
	sigma := m.Mat("Sigma", 2, 2, model.InverseWishart(8, model.Identity(2)))
	m.Observe("y", []float64{1, 2, -2, -1, 0, 2, 2, 3}, model.MultivariateNormal(0, sigma))

	draws, err := run(&m).Column("Sigma.1.1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.0f\n", stat.Mean(draws[0], nil))
	// Output: 1
}

// Counts come from a quiet state or a busy one, and each tends to last.
func ExampleHiddenMarkov() {
	y := []float64{1, 0, 2, 1, 11, 14, 9, 12, 0, 1}

	var m model.Builder
	transitions := m.Mat("transitions", 2, 2, model.Dirichlet([][]float64{{4, 1}, {1, 4}}))
	means := m.Vec("means", 2, model.Ordered(model.LogNormal(1, 1)))
	m.Observe("y", y, model.HiddenMarkov(len(y), []float64{0.5, 0.5}, transitions,
		model.Poisson(means.At(0)), model.Poisson(means.At(1))))

	states, err := run(&m).StateProbabilities("y")
	if err != nil {
		log.Fatal(err)
	}
	busy := make([]float64, len(y))
	for t := range busy {
		busy[t] = stat.Mean(states[2*t+1][0], nil)
	}
	fmt.Printf("%.0f\n", busy)
	// Output: [0 0 0 0 1 1 1 1 0 0]
}

// run builds a model, and samples it by the default plan.
func run(m *model.Builder) *sampler.Trace {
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
	return trace
}
