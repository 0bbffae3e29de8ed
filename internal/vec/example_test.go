package vec_test

import (
	"fmt"

	"github.com/farrier/farrier/internal/vec"
)

// Two rows of three numbers, padded with zeros, times a vector.
func ExampleRowDots() {
	width := vec.Padded(3)
	a, x := make([]float64, 2*width), make([]float64, width)
	copy(a, []float64{1, 2, 3})
	copy(a[width:], []float64{4, 5, 6})
	copy(x, []float64{1, 0, -2})

	product := make([]float64, 2)
	vec.RowDots(product, a, width, x)
	fmt.Println(product)
	// Output: [-5 -8]
}
