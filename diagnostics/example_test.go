package diagnostics_test

import (
	"fmt"
	"math/rand/v2"

	"github.com/farrier/farrier/diagnostics"
)

func Example() {
	rng := rand.New(rand.NewPCG(1, 2))
	chains := make([][]float64, 4)
	for c := range chains {
		for range 5000 {
			chains[c] = append(chains[c], 10+2*rng.NormFloat64())
		}
	}

	s := diagnostics.Summarize(chains)
	fmt.Printf("mean %.0f, sd %.0f, R-hat %.2f\n", s.Mean, s.SD, s.RHat)
	fmt.Println("converged:", diagnostics.Criteria{}.Check(s) == nil)

	clear(chains[3])
	fmt.Println(diagnostics.Criteria{}.Check(diagnostics.Summarize(chains)))
	// Output:
	// mean 10, sd 2, R-hat 1.00
	// converged: true
	// a chain is stuck at one value
}

func ExampleCriteria_Check() {
	s := diagnostics.Summary{RHat: 1.004, BulkESS: 850, TailESS: 620}
	fmt.Println(diagnostics.Criteria{}.Check(s))
	fmt.Println(diagnostics.Criteria{MinESS: 800}.Check(s))
	// Output:
	// <nil>
	// tail ESS is 620, below 800
}

func ExampleHDI() {
	skewed := [][]float64{{1, 2, 2, 3, 3}, {4, 5, 7, 12, 40}}
	fmt.Println(diagnostics.HDI(skewed, 0.75))
	// Output: 1 7
}
