package regress

import (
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

	Plan  *sampler.Plan
	Trace *sampler.Trace // the draws of the same parameters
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
	r.Summary = r.Trace.Summary()
	parameters := r.Summary.Parameters
	r.Intercept, r.Sigma, r.Tau = parameters[interceptAt].Summary, parameters[sigmaAt].Summary, parameters[tauAt].Summary
	betas, kappas := parameters[betaAt:], parameters[betaAt+len(r.Coefficients):]
	for j := range r.Coefficients {
		r.Coefficients[j].Summary, r.Coefficients[j].Shrinkage = betas[j].Summary, kappas[j].Mean
	}
}

// Close frees the draws, which for a large fit are in temporary files. The summaries remain.
func (r *Result) Close() error { return r.Trace.Close() }
