package model

// Order returns the positions of a vector's elements from the least to the greatest, with ties in their own order.
// So x.Lookup(x.Order()) is x sorted. It compares every pair, so it suits a short vector such as a mixture's means.
func (x Node) Order() Node {
	positions := make([]float64, x.Len())
	for i := range positions {
		positions[i] = float64(i)
	}
	places := Const(positions)
	tied := x.T().Equal(x.AsColumn()).Mul(places.T().Less(places.AsColumn()))
	ranks := x.T().Less(x.AsColumn()).Add(tied).RowSums()
	return ranks.T().Equal(places.AsColumn()).MatMul(places)
}
