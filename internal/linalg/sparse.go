package linalg

import (
	"math"

	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/internal/vec"
)

// A Sparse is the triangular form of a sparse weighted least-squares problem:
//
//	Σ wᵣ ((Ax)ᵣ − yᵣ)² = ‖Rx − Centre‖² + a constant.
//
// So RᵀR = AᵀWA, and R⁻¹ Centre is the solution. R is kept as √D Lᵀ, where L is lower triangular with a unit diagonal.
// A Sparse is not safe for concurrent use.
type Sparse struct {
	*Pattern
	Centre []float64

	pivots []float64 // D during a factorisation, and then √D
	lower  []float64 // L, below its diagonal
	work   []float64 // zero between uses
}

// NewSparse returns a factor that has yet to be computed.
func (p *Pattern) NewSparse() *Sparse {
	n := len(p.Place)
	return &Sparse{p, make([]float64, n), make([]float64, n), make([]float64, len(p.row)), make([]float64, n)}
}

// Factorise takes the values of A's entries, and a weight and a target y for each row. It returns log det R, which is
// not finite if the problem is singular or has a number that is not finite.
func (s *Sparse) Factorise(values, weights, targets []float64) float64 {
	clear(s.pivots)
	clear(s.lower)
	clear(s.Centre)
	if s.left == nil {
		for _, first := range s.sorted {
			s.rotate(first, values, weights[first.row], targets[first.row])
		}
		vec.Sqrt(s.pivots, s.pivots)
		vec.Mul(s.Centre, s.Centre, s.pivots)
	} else {
		s.assemble(values, weights, targets)
		s.eliminate()
		vec.Sqrt(s.pivots, s.pivots)
		s.SolveTransposed(s.Centre)
	}
	sum := num.NewLogSum()
	for _, pivot := range s.pivots {
		sum.Add(pivot)
	}
	return sum.Value()
}

// An entry that would give a negligible pivot is taken to be zero, since the inverse could overflow.
const negligible = 1e-200

// rotate adds a row by Givens rotations without square roots (Gentleman 1973), and returns the number of entries that
// it changed. It never forms AᵀWA, so it stays accurate when the weights differ by many orders of magnitude.
func (s *Sparse) rotate(first firstEntry, values []float64, weight, target float64) (changed int) {
	work, pivots, centre, top, row, lower := s.work, s.pivots, s.Centre, s.top, s.row, s.lower
	for e := s.Start[first.row]; e < s.Start[first.row+1]; e++ {
		work[s.Column[e]] = values[e]
	}
	for j := first.column; j >= 0; {
		x, keep, take := work[j], 1.0, 0.0
		work[j] = 0
		if pivot := pivots[j] + weight*x*x; !(pivot < negligible) {
			inverse := 1 / pivot
			keep, take = pivots[j]*inverse, weight*x*inverse
			pivots[j], weight = pivot, weight*keep
			target, centre[j] = target-x*centre[j], keep*centre[j]+take*target
		}
		from, to := top[j], top[j+1]
		changed += int(to-from) + 1
		j = -1 // becomes the first column in which something is left of the row
		for k := to - 1; k >= from; k-- {
			i := row[k]
			rest := work[i] - x*lower[k]
			lower[k] = keep*lower[k] + take*work[i]
			work[i] = 0
			if weight > 0 && rest != 0 {
				work[i], j = rest, i
			}
		}
	}
	return changed
}

// assemble forms AᵀWA in the place of the factor, and AᵀWy in that of the centre.
func (s *Sparse) assemble(values, weights, targets []float64) {
	slots, lower := s.slots, s.lower
	for r, weight := range weights {
		row := values[s.Start[r]:s.Start[r+1]]
		for k, j := range s.entries(r) {
			weighted := weight * row[k]
			s.pivots[j] += weighted * row[k]
			s.Centre[j] += weighted * targets[r]
			for m, slot := range slots[:k] {
				lower[slot] += weighted * row[m]
			}
			slots = slots[k:]
		}
	}
}

// eliminate is the left-looking Cholesky factorisation: Dⱼ Lᵢⱼ = Qᵢⱼ − Σ Lᵢₖ Dₖ Lⱼₖ over k < j.
// A pivot that has been lost to rounding is raised to the size of that rounding.
func (s *Sparse) eliminate() {
	work, lower := s.work, s.lower
	for j, diagonal := range s.pivots {
		pivot := diagonal
		for _, cross := range s.crosses[s.left[j]:s.left[j+1]] {
			multiple, end := lower[cross.entry]*s.pivots[cross.column], s.top[cross.column+1]
			pivot -= multiple * lower[cross.entry]
			rows := s.row[cross.entry+1 : end]
			for k, value := range lower[cross.entry+1 : end][:len(rows)] {
				work[rows[k]] += multiple * value
			}
		}
		s.pivots[j] = math.Max(pivot, 0x1p-52*diagonal)
		inverse := 1 / s.pivots[j]
		for k := s.top[j]; k < s.top[j+1]; k++ {
			lower[k] = (lower[k] - work[s.row[k]]) * inverse
			work[s.row[k]] = 0
		}
	}
}

// Solve overwrites x with R⁻¹x.
func (s *Sparse) Solve(x []float64) {
	vec.Div(x, x, s.pivots)
	top, row, lower := s.top[:len(x)+1], s.row, s.lower[:len(s.row)]
	for j := len(x) - 1; j >= 0; j-- {
		sum := x[j]
		for k := top[j+1] - 1; k >= top[j]; k-- { // the element that was found last is needed last
			sum -= lower[k] * x[row[k]]
		}
		x[j] = sum
	}
}

// SolveTransposed overwrites x with R⁻ᵀx.
func (s *Sparse) SolveTransposed(x []float64) {
	top, row, lower := s.top[:len(x)+1], s.row, s.lower[:len(s.row)]
	for j := range x {
		known := x[j]
		for k := top[j]; k < top[j+1]; k++ {
			x[row[k]] -= lower[k] * known
		}
	}
	vec.Div(x, x, s.pivots)
}

// Apply overwrites x with Rx.
func (s *Sparse) Apply(x []float64) {
	for j, sum := range x {
		for k := s.top[j]; k < s.top[j+1]; k++ {
			sum += s.lower[k] * x[s.row[k]]
		}
		x[j] = sum
	}
	vec.Mul(x, x, s.pivots)
}

// InverseDiagonal returns the diagonal of Σ = (RᵀR)⁻¹. It finds Σ only where L has entries, from the last column
// back, by Σᵢⱼ = δᵢⱼ/Dⱼ − Σₖ Lₖⱼ Σᵢₖ (Takahashi, Fagan and Chin 1973). It allocates.
func (s *Sparse) InverseDiagonal() []float64 {
	diagonal, below := make([]float64, len(s.pivots)), make([]float64, len(s.lower))
	for j := int32(len(diagonal)) - 1; j >= 0; j-- {
		rows, l, sigma := s.below(j), s.lower[s.top[j]:s.top[j+1]], below[s.top[j]:s.top[j+1]]
		for a, k := range rows {
			sigma[a] -= l[a] * diagonal[k]
			entry := s.top[k]
			for b := a + 1; b < len(rows); b++ {
				for s.row[entry] != rows[b] {
					entry++
				}
				sigma[b] -= l[a] * below[entry]
				sigma[a] -= l[b] * below[entry]
			}
		}
		diagonal[j] = 1/(s.pivots[j]*s.pivots[j]) - vec.Dot(l, sigma)
	}
	return diagonal
}
