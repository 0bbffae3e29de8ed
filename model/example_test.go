package model_test

import (
	"fmt"
	"log"
	"math"

	"github.com/farrier/farrier/model"
)

// Each row of the data takes the effect of its group.
func Example() {
	y, group := []float64{1.2, 0.8, -0.5, -1.1}, []int{0, 0, 1, 1}

	var m model.Builder
	sigma := m.Var("sigma", model.HalfNormal(1))
	effect := m.Vec("effect", 2, model.Normal(0, 5))
	m.Observe("y", y, model.Normal(effect.Index(group), sigma))
	m.Derive("difference", effect.At(0).Sub(effect.At(1)))
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	for _, q := range g.Quantities() {
		for i := range q.Node.Len() {
			fmt.Println(q.Label(i))
		}
	}
	// Output:
	// sigma
	// effect.1
	// effect.2
	// difference
}

func ExampleBuilder_Build() {
	var m model.Builder
	p := m.Vec("p", 2, model.Beta(-1, 1))
	m.Observe("y", []float64{1, 2, 3}, model.Normal(p, 1))
	_, err := m.Build()
	fmt.Println(err)
	// Output:
	// example_test.go:38: p: Beta's shape1 is -1; it must be positive and finite
	// example_test.go:39: y: Normal's mean has length 2, not 3
}

// poisson is a likelihood for counts, whose one parameter is the mean.
type poisson struct{}

func (poisson) LogDensity(count float64, p []float64) float64 { return count*math.Log(p[0]) - p[0] }
func (poisson) Support([]float64) (lower, upper float64)      { return 0, math.Inf(1) }

func ExampleCustom() {
	var m model.Builder
	mean := m.Var("mean", model.FlatPositive())
	m.Observe("counts", []float64{2, 0, 1}, model.Custom(poisson{}, mean))
	g, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}
	state := g.NewState()
	state.Set(mean, 1)
	fmt.Println(state.LogDensity())
	// Output: -3
}
