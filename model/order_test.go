package model_test

import (
	"fmt"

	"github.com/farrier/farrier/model"
)

func ExampleNode_Order() {
	means, sds := model.Const([]float64{3, -1, 3, 0}), model.Const([]float64{0.1, 0.2, 0.3, 0.4})
	order := means.Order()
	fmt.Println(order.Constant(), means.Lookup(order).Constant(), sds.Lookup(order).Constant())
	// Output: [1 3 0 2] [-1 0 3 3] [0.2 0.4 0.1 0.3]
}
