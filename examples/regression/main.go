// Regression finds the 3 predictors that matter among 200, from only 100 rows.
//
//	go run ./examples/regression
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/regress"
)

const rows, columns, noise = 100, 200, 0.5

func main() {
	fit, err := learn()
	if err != nil { // which includes not converging
		log.Fatal(err)
	}
	fmt.Printf("The truth is y = 10 + 3 x1 − 2 x50 + x200, with noise of sd %g.\n\n%v\n\n", noise, fit)

	newX, newY := simulate(3, 2)
	predictions, err := fit.Predict(newX, 0.9)
	if err != nil {
		log.Fatal(err)
	}
	for i, p := range predictions {
		fmt.Printf("New row %d: predicted %.1f (90%% from %.1f to %.1f), observed %.1f\n",
			i+1, p.Mean, p.Predictive.Lower, p.Predictive.Upper, newY[i])
	}
}

func learn() (*regress.Result, error) {
	x, y := simulate(rows, 1)
	return regress.Fit(context.Background(), x, y, regress.Options{})
}

func simulate(n int, seed uint64) (*mat.Dense, []float64) {
	rng := rand.New(rand.NewPCG(seed, 0))
	x, y := mat.NewDense(n, columns, nil), make([]float64, n)
	x.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, x)
	for i := range y {
		y[i] = 10 + 3*x.At(i, 0) - 2*x.At(i, 49) + x.At(i, 199) + noise*rng.NormFloat64()
	}
	return x, y
}
