package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/farrier/farrier/sampler"
)

// Options adjust a fit. The zero value estimates τ and runs until the chains converge.
type Options struct {
	// Names has one name for each column. The default is x1, x2 and so on.
	Names []string

	// Set at most one of the next three. By default τ ~ HalfCauchy(1/√n).

	Tau      float64 // fixes τ
	TauScale float64 // makes τ ~ HalfCauchy(TauScale)

	// ExpectedNonzero is a guess p₀ at how many of the p penalised coefficients
	// are not zero. It sets τ's scale to p₀ / ((p − p₀) √n), following Piironen
	// and Vehtari (2017).
	ExpectedNonzero float64

	// Unpenalized lists the columns, counting from 0, whose coefficients have a
	// flat prior and so are never shrunk.
	Unpenalized []int

	// Sampler sets up the run. Its Keep must be empty.
	Sampler sampler.Config
}

// The range of the ways to set τ, within which the sampler's products of scales stay finite.
const minTau, maxTau = 1e-30, 1e30

// Validate reports what is wrong with the options whatever the data.
func (o Options) Validate() error {
	set := 0
	for _, way := range []struct {
		name  string
		value float64
	}{{"tau", o.Tau}, {"the scale of tau", o.TauScale}, {"the expected number of non-zero coefficients", o.ExpectedNonzero}} {
		if way.value == 0 {
			continue
		}
		if set++; !(way.value >= minTau && way.value <= maxTau) {
			return fmt.Errorf("%s is %v; it must be from %v to %v", way.name, way.value, minTau, maxTau)
		}
	}
	if set > 1 {
		return errors.New("set only one of Tau, TauScale and ExpectedNonzero")
	}
	if len(o.Sampler.Keep) > 0 {
		return errors.New("a regression chooses what to keep, so Sampler.Keep must be empty")
	}
	return nil
}

// forColumns checks the options against a number of columns, and returns a copy with names.
func (o Options) forColumns(columns int) (Options, error) {
	if columns < 1 {
		return o, errors.New("there are no predictors")
	}
	if len(o.Names) != 0 && len(o.Names) != columns {
		return o, fmt.Errorf("there are %d names for %d columns", len(o.Names), columns)
	}
	for _, j := range o.Unpenalized {
		if j < 0 || j >= columns {
			return o, fmt.Errorf("unpenalised column %d is not from 0 to %d", j, columns-1)
		}
	}
	o.Names, o.Unpenalized = slices.Clone(o.Names), slices.Clone(o.Unpenalized)
	for j := len(o.Names); j < columns; j++ {
		o.Names = append(o.Names, fmt.Sprintf("x%d", j+1))
	}
	return o, o.Validate()
}

// tauScale returns the scale of τ's prior, or 0 if τ is fixed.
func (o Options) tauScale(rows, penalized int) (float64, error) {
	root, p := math.Sqrt(float64(rows)), float64(penalized)
	switch {
	case o.Tau > 0:
		return 0, nil
	case o.TauScale > 0:
		return o.TauScale, nil
	case o.ExpectedNonzero >= p:
		return 0, fmt.Errorf("%v coefficients are expected to be non-zero, which must be fewer than the %d penalised predictors",
			o.ExpectedNonzero, penalized)
	case o.ExpectedNonzero > 0:
		return o.ExpectedNonzero / ((p - o.ExpectedNonzero) * root), nil
	}
	return 1 / root, nil
}
