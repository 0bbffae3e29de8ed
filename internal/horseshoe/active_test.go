package horseshoe

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// chainAt returns a chain at an exact draw from the world, with every column in focus.
func chainAt(t *testing.T, w world, rng *rand.Rand) (*Chain, *Point) {
	p, y, globals := w.simulate(rng)
	design, err := NewDesign(w.problem(y))
	require.NoError(t, err)
	c := design.NewChain(rng, globals)
	c.setFocus(upTo(w.shrunk))
	c.load(p)
	return c, p
}

// denseEvidence finds S and Q for column j by least squares on the members,
// whose priors enter as further rows.
func denseEvidence(t *testing.T, c *Chain, j int) evidence {
	a := &c.active
	members := len(a.slots)
	design, targets := mat.NewDense(c.rows+members, members, nil), mat.NewDense(c.rows+members, 2, nil)
	for i := range c.rows {
		targets.SetRow(i, []float64{c.column(j)[i], c.residual[i] + c.coefficients[j]*c.column(j)[i]})
	}
	for k := range members {
		for i, x := range c.column(a.column(k)) {
			design.Set(i, k, x)
		}
		design.Set(c.rows+k, k, math.Sqrt(a.precisions[k]))
		targets.Set(c.rows+k, 1, -math.Sqrt(a.precisions[k])*a.gaps[k])
	}
	var solution, fitted mat.Dense
	require.NoError(t, solution.Solve(design, targets))
	fitted.Mul(design, &solution)
	targets.Sub(targets, &fitted)
	column := targets.ColView(0)
	return evidence{mat.Dot(column, column), mat.Dot(column, targets.ColView(1))}
}

func TestActiveSetFollowsLeastSquaresThroughManyChanges(t *testing.T) {
	rng := newRand()
	c, _ := chainAt(t, world{rows: 60, shrunk: 120, normal: 2, globals: bothFree}.withColumns(), rng)
	a := &c.active
	a.open(c.noise)
	for step := range 3000 {
		slot := c.normal + rng.IntN(c.shrunk)
		if a.has(slot) {
			a.leave(slot)
		}
		p, j := a.probe(slot), int(c.focus.columns[slot])
		if step%100 == 0 {
			want := denseEvidence(t, c, j)
			require.InEpsilon(t, want.information, p.information, 1e-8)
			require.InDelta(t, want.score, p.gradient+p.information*c.coefficients[j], 1e-8*c.noise)
		}
		if rng.IntN(4) > 0 {
			a.joinShrunk(p)
		} else {
			a.set(p, c.noise*rng.NormFloat64())
		}
	}
	assert.Greater(t, a.stride, 72, "the set should have outgrown its first storage")
}

// With a member's own copy, S = ‖x‖² / (1 + s²‖x‖²), which subtraction would lose.
func TestProbeOfACopyOfAHugeMember(t *testing.T) {
	w := world{rows: 20, shrunk: 3, globals: bothFree}.withColumns()
	w.columns[2] = w.columns[0]
	c, _ := chainAt(t, w, newRand())
	const sd = 1e9
	c.locals[0] = sd / c.ratio()
	c.active.joinShrunk(c.active.probe(0))
	c.active.joinShrunk(c.active.probe(1))
	assert.InEpsilon(t, 1/(sd*sd), c.active.probe(2).information, 1e-6)
}

func TestStepsKeepTheResidualAndDoNotAllocate(t *testing.T) {
	w := world{rows: 30, shrunk: 300, normal: 1, held: 1, flat: 1, logScale: -1, globals: bothFree}.withColumns()
	c, p := chainAt(t, w, newRand())
	for done := 1; done <= 100; done++ {
		require.NoError(t, c.Step(p))
		c.Adapt(p, done, 100)
	}
	c.marginalInterval, c.denseAbove, c.rounds = 1, 0, 3
	assert.Zero(t, testing.AllocsPerRun(50, func() {
		if err := c.Step(p); err != nil {
			t.Fatal(err)
		}
	}))
	kept := append([]float64(nil), c.residual...)
	c.refreshResidual()
	assert.Less(t, floats.Distance(kept, c.residual, 2), 1e-9*c.noise)
}
