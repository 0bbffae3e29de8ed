package regress_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/regress"
)

func ExampleFit() {
	// Of 50 predictors, only the third and the eighth matter.
	rng := rand.New(rand.NewPCG(1, 2))
	x, y := mat.NewDense(100, 50, nil), make([]float64, 100)
	x.Apply(func(_, _ int, _ float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = 10 + 3*x.At(i, 2) - 2*x.At(i, 7) + 0.5*rng.NormFloat64()
	}

	fit, err := regress.Fit(context.Background(), x, y, regress.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, c := range fit.Ranked()[:2] {
		fmt.Printf("%s: %.0f, shrinkage %.1f\n", c.Name, c.Mean, c.Shrinkage)
	}
	predictions, err := fit.Predict(mat.NewDense(1, 50, nil), 0.9)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("at zero: %.0f to %.0f\n", predictions[0].Predictive.Lower, predictions[0].Predictive.Upper)
	// Output:
	// x3: 3, shrinkage 0.0
	// x8: -2, shrinkage 0.0
	// at zero: 9 to 11
}

func ExampleStream() {
	stream, err := regress.NewStream(2, regress.Options{Names: []string{"dose", "noise"}})
	if err != nil {
		log.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		dose, noise := rng.Float64(), rng.Float64()
		if err := stream.Add([]float64{dose, noise}, 1.5*dose+rng.NormFloat64()); err != nil {
			log.Fatal(err)
		}
	}
	fit, err := stream.Fit(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %.1f\n", fit.Coefficients[0].Name, fit.Coefficients[0].Mean)
	// Output: dose: 1.5
}
