package regress

import "math"

// warn points out where the prior, and not the data, decides something that a user would take for a finding.
func (r *Result) warn(d *design) {
	switch {
	case r.Trace.Draws() == 0:
	case r.Family == Binomial && r.Prior != Regularized && r.separates(d):
		r.Warnings = append(r.Warnings,
			"the predictors separate the classes, so under this prior the coefficients have no mean; use the regularized prior")
	case r.Family == NegativeBinomial && r.dispersionHeldDown(d):
		r.Warnings = append(r.Warnings,
			"the counts vary less than the dispersion's prior expects, so the intervals may be too wide; for large counts, fit their log with the gaussian family")
	}
}

// separates reports whether the posterior mean puts every 1 above every 0.
func (r *Result) separates(d *design) bool {
	highest0, lowest1 := math.Inf(-1), math.Inf(1)
	for _, row := range d.rows {
		eta := 0.0
		for j, c := range r.Coefficients {
			eta += c.Mean * row[d.places[j]]
		}
		if row[d.response()] == 0 {
			highest0 = max(highest0, eta)
		} else {
			lowest1 = min(lowest1, eta)
		}
	}
	return highest0 < lowest1
}

// dispersionHeldDown reports whether the data have pulled r beyond all but a thousandth of its
// Gamma(2, 0.1) prior, while it still adds a fifth to the Poisson variance of a mean count.
func (r *Result) dispersionHeldDown(d *design) bool {
	const priorTail = 92.3 // where (1 + x/10)·exp(−x/10) = 0.001
	return r.Dispersion.Q50 > priorTail && d.means[d.response()] > r.Dispersion.Q50/5
}
