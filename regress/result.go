package regress

import (
	"fmt"
	"slices"

	"github.com/farrier/farrier/diagnostics"
	"github.com/farrier/farrier/sampler"
)

// A Result is a fitted regression, in the data's own units.
type Result struct {
	Observations    int
	Coefficients    []Coefficient // in column order; Coefficients[0] is the parameter beta.1
	ConstantColumns []int         // the columns that were left out, counting from 0
	TauScale        float64       // of τ's prior; 0 if τ was fixed

	Intercept, Sigma, Tau diagnostics.Summary

	// Summary has the verdict on convergence, and the parameters intercept,
	// sigma, tau, every beta.J and every kappa.J, in that order.
	Summary *sampler.Summary

	Plan *sampler.Plan

	// Trace has the draws of the same parameters, with one exception. If some
	// predictors are unpenalised, it has only the others' shrinkage factors, as
	// penalized_kappa. [Result.Draw] always gives them all.
	Trace *sampler.Trace
}

// A Coefficient is one predictor's effect on the response, per unit of the predictor.
type Coefficient struct {
	Name        string
	Column      int     // in the data, counting from 0
	ColumnSD    float64 // the predictor's population standard deviation
	Unpenalized bool

	diagnostics.Summary         // of the posterior; Q5 to Q95 is the 90% credible interval
	Shrinkage           float64 // the posterior mean of κ: 0 is untouched and 1 is shrunk to zero
}

// ExcludesZero reports whether zero lies outside the 90% credible interval.
func (c Coefficient) ExcludesZero() bool { return c.Q5 > 0 || c.Q95 < 0 }

// The places of the parameters in a draw.
const (
	interceptAt = iota
	sigmaAt
	tauAt
	betaAt
)

// summarize fills in the posterior from the trace.
func (r *Result) summarize() {
	traced := r.Trace.Summary()
	kappaAt := betaAt + len(r.Coefficients)
	parameters, kappas := slices.Clone(traced.Parameters[:kappaAt]), traced.Parameters[kappaAt:]
	zero := diagnostics.Summarize([][]float64{make([]float64, 100)})
	for j := range r.Coefficients {
		c, kappa := &r.Coefficients[j], sampler.Parameter{Summary: zero}
		if !c.Unpenalized {
			kappa, kappas = kappas[0], kappas[1:]
		}
		kappa.Name = fmt.Sprintf("kappa.%d", j+1)
		parameters = append(parameters, kappa)
		c.Summary, c.Shrinkage = parameters[betaAt+j].Summary, kappa.Mean
	}
	r.Intercept, r.Sigma, r.Tau = parameters[interceptAt].Summary, parameters[sigmaAt].Summary, parameters[tauAt].Summary
	r.Summary = &sampler.Summary{Parameters: parameters, Warnings: slices.Clone(traced.Warnings)}
}

// Draw fills dst with one draw of all the Summary's parameters, and returns its
// log density. Chains and draws count from 0. It is safe for concurrent use.
func (r *Result) Draw(dst []float64, chain, draw int) (logDensity float64, err error) {
	if len(dst) != len(r.Summary.Parameters) {
		return 0, fmt.Errorf("a draw has %d values, not %d", len(r.Summary.Parameters), len(dst))
	}
	if logDensity, err = r.Trace.Draw(dst, chain, draw); err != nil {
		return 0, err
	}
	kappas := dst[betaAt+len(r.Coefficients):]
	traced := len(r.Trace.Summary().Parameters) - betaAt - len(kappas)
	for j := len(kappas) - 1; j >= traced; j-- {
		if r.Coefficients[j].Unpenalized {
			kappas[j] = 0
		} else {
			traced--
			kappas[j] = kappas[traced]
		}
	}
	return logDensity, nil
}

// Close frees the draws, which for a large fit are in temporary files. The summaries remain.
func (r *Result) Close() error { return r.Trace.Close() }
