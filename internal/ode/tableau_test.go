package ode

import (
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/assert"
	"gonum.org/v1/gonum/floats"
)

// A tree is a rooted tree of Butcher's theory. A method has order p if Σ bᵢ Φᵢ = 1 / density for every tree with at
// most p vertices.
type tree struct {
	phi     []float64
	density float64
}

// times returns the full matrix of the method, with its diagonal, times x.
func (m *tableau) times(x []float64) []float64 {
	product := make([]float64, len(x))
	for i := 1; i < len(x); i++ {
		product[i] = floats.Dot(m.a[i], x[:i]) + m.gamma*x[i]
	}
	return product
}

// trees returns those with the given number of vertices, some more than once. Each is a smaller tree with one more
// branch at its root.
func (m *tableau) trees(vertices int) (all []tree) {
	if vertices == 1 {
		ones := make([]float64, len(m.c))
		floats.AddConst(1, ones)
		return []tree{{ones, 1}}
	}
	for size := 1; size < vertices; size++ {
		for _, trunk := range m.trees(size) {
			for _, branch := range m.trees(vertices - size) {
				phi := m.times(branch.phi)
				floats.Mul(phi, trunk.phi)
				all = append(all, tree{phi, trunk.density * branch.density * float64(vertices) / float64(size)})
			}
		}
	}
	return all
}

func (m *tableau) order(weights []float64) int {
	for vertices := 1; ; vertices++ {
		for _, t := range m.trees(vertices) {
			if math.Abs(floats.Dot(weights, t.phi)-1/t.density) > 1e-14 {
				return vertices - 1
			}
		}
	}
}

func TestTheMethodsMeetTheirOrderConditions(t *testing.T) {
	for m, order := range map[*tableau]int{&dormandPrince: 5, &kennedyCarpenter: 4} {
		assert.Equal(t, order, m.order(m.weights()))
		assert.Equal(t, order-1, m.order(m.embedded))
		assert.InDeltaSlice(t, m.c, m.times(m.trees(1)[0].phi), 1e-14)
	}
}

func TestTheImplicitMethodIsLStable(t *testing.T) {
	m := &kennedyCarpenter
	growth := func(z complex128) float64 { // of y′ = z y, in a step of length 1
		stages := []complex128{1}
		for _, row := range m.a[1:] {
			sum := complex(1, 0)
			for j, a := range row {
				sum += z * complex(a, 0) * stages[j]
			}
			stages = append(stages, sum/(1-z*complex(m.gamma, 0)))
		}
		return cmplx.Abs(stages[len(stages)-1])
	}
	// The only pole is at 1/γ, so the largest growth in the left half-plane is on the imaginary axis.
	for y := 0.01; y < 1e6; y *= 1.1 {
		assert.LessOrEqual(t, growth(complex(0, y)), 1+1e-14)
	}
	assert.Less(t, growth(-1e10), 1e-8)
}
