// Package diagnostics summarises Markov chain draws and says whether they can
// be trusted.
//
// The draws of one quantity are a [][]float64 with a slice per chain, which no
// function modifies. [Summarize] computes the usual row of a results table and
// [Criteria.Check] judges it. A statistic that the draws do not define is NaN,
// and [Summary.Problem] gives the reason.
//
// The estimators are those of Vehtari, Gelman, Simpson, Carpenter and Bürkner
// (2021), "Rank-normalization, folding, and localization: an improved R-hat for
// assessing convergence of MCMC". They agree with the R package posterior 1.6.1
// except in three cases:
//
//   - Draws are constant only if they are all equal, so results do not depend on
//     the unit of measurement. posterior takes any range below 2⁻⁵² as constant.
//   - Draws split evenly between two values get the bulk R-hat, where posterior
//     gives NA because their folded R-hat is undefined.
//   - Chains of two or three draws have no R-hat or effective sample size.
package diagnostics
