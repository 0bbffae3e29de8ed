package svmlight_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/farrier/farrier/svmlight"
)

// The matrix, the labels and the names are ready for package regress.
func Example() {
	data, err := svmlight.Read(strings.NewReader("1 2:0.5 9:1\n0 9:3\n"), "example")
	if err != nil {
		log.Fatal(err)
	}
	x, err := data.Matrix(nil, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(data.Labels, data.Names(), x.Col(nil, 1))
	// Output: [1 0] [x2 x9] [1 3]
}
