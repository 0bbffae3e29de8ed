// Package logsum adds up logarithms while taking few of them.
package logsum

import "math"

// A Sum is Σ log xᵢ over positive numbers. It multiplies them, and takes a
// logarithm only when the product nears the end of float64's range.
type Sum struct{ logs, product float64 }

// New returns an empty sum.
func New() Sum { return Sum{product: 1} }

// Add adds log x.
func (s *Sum) Add(x float64) {
	if next := s.product * x; next > 1e-150 && next < 1e150 {
		s.product = next
	} else {
		s.logs, s.product = s.logs+math.Log(s.product), x
	}
}

// Value returns the sum.
func (s Sum) Value() float64 { return s.logs + math.Log(s.product) }
