package linalg_test

import (
	"fmt"

	"github.com/farrier/farrier/internal/linalg"
)

// Solve 4x + 2y = 8 and 2x + 10y = 22.
func ExampleCholesky() {
	a := []float64{
		4, 0,
		2, 10,
	}
	x := []float64{8, 22}
	ratio := linalg.Cholesky(a, 2, 2)
	linalg.SolveLower(a, 2, x)
	linalg.SolveLowerTransposed(a, 2, x)
	fmt.Println(ratio, x)
	// Output: 0.9 [1 2]
}

// With a column of ones first, R holds the mean of the second column and the root
// of its sum of squared deviations.
func ExampleTriangle() {
	triangle := linalg.NewTriangle(2)
	for _, y := range []float64{2, 4, 6, 8} {
		triangle.AddRow([]float64{1, y})
	}
	top, root := triangle.Row(0), triangle.Row(1)[1]
	fmt.Printf("mean %.1f, sum of squares %.1f\n", top[1]/top[0], root*root)
	// Output: mean 5.0, sum of squares 20.0
}
