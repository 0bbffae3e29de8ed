package horseshoe

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A rescaling of group effects changes coefficients that the chain also samples.
func TestAChainTakesUpCoefficientsChangedBetweenSteps(t *testing.T) {
	c, p := chainAt(t, world{rows: 7, shrunk: 6, normal: 2, held: 1, globals: bothFree}.withColumns(), newRand())
	for range refreshInterval + 1 { // past the steps that read everything afresh
		require.NoError(t, c.Step(p))
	}
	for j := range c.coefficients {
		p.Coefficients[j]++
	}
	c.load(p)
	for j, coefficient := range c.coefficients {
		assert.InDelta(t, p.Coefficients[j], coefficient*c.units[j], 1e-9)
	}
	updated := slices.Clone(c.residual)
	c.refreshResidual()
	assert.InDeltaSlice(t, c.residual, updated, 1e-9)
}
