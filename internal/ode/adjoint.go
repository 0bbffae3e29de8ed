package ode

import (
	"slices"

	"github.com/farrier/farrier/internal/vec"
)

// Adjoint differentiates the sum of the last solution's elements, each times its weight. It returns the derivatives
// with respect to the initial state, which hold until the solver is next used, and leaves those with respect to the
// parameters in the system's sums. Rows that were not reached are left out.
func (s *Solver) Adjoint(weights []float64) []float64 {
	n, width := s.size, len(s.slopes)
	// Steps after the last weight have no part in the sum, even if their derivatives are infinite.
	rows := len(s.reached)
	for rows > 0 && !slices.ContainsFunc(weights[(rows-1)*n:][:n], func(w float64) bool { return w != 0 }) {
		rows--
	}
	clear(s.y)
	for row := rows - 1; row >= 0; row-- {
		vec.Add(s.y, s.y, weights[row*n:][:n])
		first := 0
		if row > 0 {
			first = s.reached[row-1]
		}
		for k := s.reached[row] - 1; k >= first; k-- {
			s.retrace(&s.steps[k], s.stages[k*width:][:width])
		}
	}
	return s.y
}

// retrace turns s.y from the adjoint λ of a step's result into the adjoint of its start.
//
// The result is y + h Σ bᵢ Kᵢ. Let Jᵢ be ∂f/∂y at stage i, and uᵢ the adjoint of Yᵢ. From the last stage to the first,
//
//	(I − hγ Jᵢᵀ) μᵢ = h (bᵢ λ + Σ aⱼᵢ uⱼ), summed over j > i, and uᵢ = Jᵢᵀ μᵢ.
//
// Then the parameters gain Σ μᵢ · ∂f/∂θ, and the start has the adjoint λ + Σ uᵢ (Hager 2000, "Runge-Kutta methods in
// optimal control and the transformed adjoint system").
func (s *Solver) retrace(at *step, stages []float64) {
	m, n, h := s.method, s.size, at.length
	last := len(m.c) - 1
	// The last row of a is b, so λ is carried as a part of the last stage's u.
	u, mu := s.slopes, s.work
	copy(u[last*n:], s.y)
	if m.gamma != 0 {
		s.system.Slope(mu, at.time(1), stages[last*n:])
		s.newton.linearise(s.system, h*m.gamma, true)
		s.newton.solve(u[last*n:])
		vec.Affine(mu, u[last*n:], h*m.gamma, 0)
		s.system.Adjoint(s.y, mu)
		copy(s.y, u[last*n:])
	}
	for i := last - 1; i >= 0; i-- {
		own := u[i*n:][:n]
		s.system.Slope(own, at.time(m.c[i]), stages[i*n:][:n])
		for e := range mu {
			mu[e] = h * weightedSum(s.columns[i], u[(i+1)*n+e:], n)
		}
		if m.gamma != 0 && i > 0 {
			s.newton.linearise(s.system, h*m.gamma, true)
			s.newton.solve(mu)
		}
		s.system.Adjoint(own, mu)
		for e, x := range own {
			s.y[e] += x
		}
	}
}
