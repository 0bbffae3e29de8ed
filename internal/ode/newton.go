package ode

import (
	"math"

	"github.com/farrier/farrier/internal/num"
)

// A newton holds the matrix I − hγJ of an implicit stage, where J is ∂f/∂y.
type newton struct {
	lu
	jacobian []float64
}

func newNewton(size int) newton { return newton{newLU(size), make([]float64, size*size)} }

// linearise factors I − scale × J, or its transpose, at the point where the system was last evaluated. An element of J
// that is not finite, as that of √y is at 0, is left out.
func (w *newton) linearise(system System, scale float64, transpose bool) {
	system.Jacobian(w.jacobian)
	n := len(w.pivots)
	rowStride, columnStride := n, 1
	if transpose {
		rowStride, columnStride = 1, n
	}
	for i := range n {
		row := w.matrix[i*n:][:n]
		for j := range row {
			row[j] = -scale * w.jacobian[i*rowStride+j*columnStride]
			if !num.Finite(row[j]) {
				row[j] = 0
			}
		}
		row[i]++
	}
	w.factor()
}

// solveStage solves K = f(t, Z + scale × K), and reports whether it could. It is given Z in stage and a guess at K in
// slope, and leaves Z + scale × K and K in them.
//
// This is Newton's method with the Jacobian from the start of the step. If the corrections shrink at the rate θ, the
// error that remains is θ / (1 − θ) times the last of them (Hairer and Wanner 1996, "Solving Ordinary Differential
// Equations II", section IV.8).
func (s *Solver) solveStage(stage, slope []float64, t, scale float64) bool {
	const maxIterations, accuracy = 10, 0.01 // the accuracy is a share of the step's tolerance
	negligible := max(1e-6, 16*epsilon/s.settings.RelTol)
	for e := range stage {
		stage[e] += scale * slope[e]
	}
	correction, previous := s.work, math.NaN()
	for range maxIterations {
		s.system.Slope(correction, t, stage)
		for e := range correction {
			correction[e] -= slope[e]
		}
		s.newton.solve(correction)
		for e, change := range correction {
			slope[e] += change
			stage[e] += scale * change
		}
		size := scale * s.norm(correction, stage)
		switch rate := size / previous; {
		case size <= negligible:
			return true
		case rate >= 1, math.IsInf(size, 1):
			return false
		case size*rate <= accuracy*(1-rate):
			return true
		}
		previous = size
	}
	return false
}
