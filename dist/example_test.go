package dist_test

import (
	"fmt"
	"math"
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

func ExampleBinomialLogit() {
	fmt.Println(dist.BinomialLogit{Trials: 3, LogOdds: 800}.LogDensity(0))
	// Output: -2400
}

func ExampleTruncated() {
	tail := dist.Truncated[dist.Normal]{Of: dist.Normal{Location: 0, Scale: 1}, Lower: 40, Upper: math.Inf(1)}
	fmt.Printf("log probability %.2f, median %.4f\n", tail.LogProbability(), tail.Quantile(0.5))

	nonZero := dist.Truncated[dist.Poisson]{Of: dist.Poisson{Mean: math.Ln2}, Lower: 1, Upper: math.Inf(1)}
	fmt.Printf("P(X = 1) = %.4f\n", math.Exp(nonZero.LogDensity(1)))
	// Output:
	// log probability -804.61, median 40.0173
	// P(X = 1) = 0.6931
}

func ExampleDirichlet() {
	flat := dist.Dirichlet{Concentration: []float64{1, 1, 1}}
	x := make([]float64, 3)
	flat.Rand(rand.New(rand.NewPCG(1, 2)), x)
	fmt.Printf("sum %.3f, density %.3f\n", x[0]+x[1]+x[2], math.Exp(flat.LogDensity(x)))
	// Output: sum 1.000, density 2.000
}

func ExamplePolyaGamma() {
	rng := rand.New(rand.NewPCG(1, 2))
	d := dist.PolyaGamma{Shape: 2.5, Tilt: 1}
	const n = 100_000
	sum := 0.0
	for range n {
		sum += d.Rand(rng)
	}
	fmt.Printf("drawn %.1f, exact %.4f\n", sum/n, d.Mean())
	// Output: drawn 0.6, exact 0.5776
}

// With the scale I, the mean of a draw is DF × I.
func ExampleWishart() {
	rng := rand.New(rand.NewPCG(1, 2))
	d := dist.Wishart{DF: 5, Cholesky: []float64{1, 0, 0, 1}}
	const n = 10_000
	x, sum := make([]float64, 4), 0.0
	for range n {
		d.Rand(rng, x)
		sum += x[0]
	}
	fmt.Printf("%.0f\n", sum/n)
	// Output: 5
}
