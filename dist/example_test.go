package dist_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/farrier/farrier/dist"
)

func Example() {
	normal := dist.Normal{Location: 0, Scale: 1}
	fmt.Printf("%.3f\n", normal.Quantile(0.975))
	fmt.Printf("%.4e\n", normal.Survival(9))
	fmt.Printf("%.1f\n", normal.LogSurvival(100))
	// Output:
	// 1.960
	// 1.1286e-19
	// -5005.5
}

func ExampleGamma_Validate() {
	d := dist.Gamma{Shape: -1, Rate: 2}
	fmt.Println(d.LogDensity(1))
	fmt.Println(d.Validate())
	// Output:
	// NaN
	// Gamma: Shape must be positive and finite, got -1
}

func ExampleShrinkage_ComplementQuantile() {
	d := dist.Shrinkage{Tau: 1e-10}
	fmt.Printf("k = %.3g, 1 - k = %.3g\n", d.Quantile(0.5), d.ComplementQuantile(0.5))
	// Output: k = 1, 1 - k = 1e-20
}

// The horseshoe shrinks a small observation to almost nothing and leaves a large
// one almost alone.
func ExampleNormalMeans() {
	for _, y := range []float64{1, 3, 10} {
		posterior := dist.NormalMeans{Tau: 0.1, Y: y}
		fmt.Printf("y = %2.0f: E[k] = %.2f, E[β] = %.2f\n", y, posterior.MeanShrinkage(), posterior.Mean())
	}
	// Output:
	// y =  1: E[k] = 0.93, E[β] = 0.07
	// y =  3: E[k] = 0.63, E[β] = 1.11
	// y = 10: E[k] = 0.02, E[β] = 9.79
}

func ExampleShrinkagePosterior_RandOdds() {
	rng := rand.New(rand.NewPCG(1, 2))
	posterior := dist.ShrinkagePosterior{Tau: 1, Y: 0}
	const n = 100_000
	sum := 0.0
	for range n {
		sum += 1 / (1 + posterior.RandOdds(rng))
	}
	fmt.Printf("drawn %.1f, exact %.4f\n", sum/n, posterior.Mean())
	// Output: drawn 0.7, exact 0.6667
}
