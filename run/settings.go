package run

import (
	"errors"
	"fmt"

	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/sampler"
)

// ErrConflict is wrapped by the error for settings that contradict each other.
var ErrConflict = errors.New("contradictory settings")

// Settings say which regression to fit to a table. Column names match
// regardless of case and surrounding spaces, unless that is ambiguous.
type Settings struct {
	Response    string
	Predictors  []string // by default every other column; they are taken in the table's order
	Exclude     []string
	Unpenalized []string // predictors with a flat prior, whether or not Predictors lists them
	Missing     Missing

	// These are as in [regress.Options].
	Tau, TauScale, ExpectedNonzero float64
	Sampler                        sampler.Config
}

// Missing says what to do with a row that lacks a value. A row without a response is always left out.
type Missing string

// The treatments of missing values.
const (
	DropFew Missing = ""     // leave such rows out, but fail if they are over a fifth of all
	Drop    Missing = "drop" // leave them out, however many
	Mean    Missing = "mean" // use the mean of the predictor's values in the fitted rows
)

func (s Settings) options() regress.Options {
	return regress.Options{Tau: s.Tau, TauScale: s.TauScale, ExpectedNonzero: s.ExpectedNonzero, Sampler: s.Sampler}
}

func (s Settings) validate() error {
	if s.Missing != DropFew && s.Missing != Drop && s.Missing != Mean {
		return fmt.Errorf("the treatment of missing values is %q; it must be %q or %q", s.Missing, Drop, Mean)
	}
	return s.options().Validate()
}
