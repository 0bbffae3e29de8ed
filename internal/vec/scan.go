package vec

// Searches of a long vector.

// MarkAbove sets a bit of marks for each element of x: bit i%64 of word i/64 says whether x[i] exceeds the floor.
func MarkAbove(marks []uint64, x []float64, floor float64) {
	check(len(marks) == (len(x)+63)/64, badLength)
	done := 0
	if active >= avx2 {
		done = len(x) / 64
		markAboveAVX2(marks[:done], x, floor)
	}
	for k := done; k < len(marks); k++ {
		var word uint64
		for i, value := range x[64*k : min(64*k+64, len(x))] {
			if value > floor {
				word |= 1 << (i & 63)
			}
		}
		marks[k] = word
	}
}

// MultiplyUpTo multiplies a product by 1 + a·wᵢ·xᵢ² for each i in turn, and stops before a term that would take it
// over the limit or make it NaN. It returns the product and the number of terms that it took. Neither a nor
// any weight may be negative, and nil weights stand for ones.
func MultiplyUpTo(limit, product, a float64, x, weights []float64) (_ float64, taken int) {
	left := len(x)
	if weights != nil {
		checkLength(weights, x)
	}
	term := func(i int) float64 {
		if weights == nil {
			return 1 + a*(x[i]*x[i])
		}
		return 1 + a*(x[i]*x[i]*weights[i])
	}
	switch {
	case active < avx2:
	case weights == nil:
		product, left = multiplyUpToAVX2(x, nil, a, product, limit, 1)
	default:
		product, left = multiplyWeightedUpToAVX2(x, weights, a, product, limit, 1)
	}
	for taken = len(x) - left; taken+4 <= len(x); taken += 4 { // so that the multiplications overlap
		next := product * (term(taken) * term(taken+1) * (term(taken+2) * term(taken+3)))
		if !(next <= limit) {
			break
		}
		product = next
	}
	for ; taken < len(x) && product*term(taken) <= limit; taken++ {
		product *= term(taken)
	}
	return product, taken
}
