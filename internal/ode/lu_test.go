package ode

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/mat"
)

func TestLUSolvesEquationsThatNeedPivoting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for n := 2; n <= 12; n++ {
		a, want := mat.NewDense(n, n, nil), make([]float64, n)
		for i := range n {
			want[i] = rng.NormFloat64()
			for j := range n {
				if i != j { // the diagonal is zero
					a.Set(i, j, rng.NormFloat64())
				}
			}
		}
		got := make([]float64, n)
		mat.NewVecDense(n, got).MulVec(a, mat.NewVecDense(n, want))
		d := newLU(n)
		copy(d.matrix, a.RawMatrix().Data)
		d.factor()
		d.solve(got)
		assert.InDeltaSlice(t, want, got, 1e-13*mat.Cond(a, 2))
	}
}
