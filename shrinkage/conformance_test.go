//go:build conformance

package shrinkage_test

import (
	"testing"

	"github.com/farrier/farrier/shrinkage"
)

// This grid is too slow for the ordinary tests. At small τ, y = 4 gives two distant modes.
func TestConformanceEveryScale(t *testing.T) {
	for _, method := range methods {
		for _, tau := range []float64{0.001, 0.01, 0.1, 1, 10, 100} {
			for _, y := range []*float64{nil, new(1.0), new(4.0)} {
				checkDraws(t, shrinkage.Options{Method: method, Tau: tau, Y: y, Seed: 1})
			}
		}
	}
}
