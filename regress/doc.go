// Package regress fits a sparse linear regression with the horseshoe prior.
//
// [Fit] takes a matrix and a response, and a [Stream] takes one row at a time.
// Both give a [Result] in the data's own units, so nothing needs to be centred
// or scaled first.
//
// With n rows, and sⱼ the population standard deviation of column j, the model is
//
//	y  ~ Normal(intercept + Xβ, σ)    intercept flat, p(σ) ∝ 1/σ
//	βⱼ ~ Normal(0, λⱼ τ σ / sⱼ)       λⱼ ~ HalfCauchy(1), τ ~ HalfCauchy(1/√n)
//
// (Carvalho, Polson and Scott 2010). The shrinkage factor κⱼ = 1 / (1 + n τ² λⱼ²)
// is near 1 for a coefficient that is pulled to zero, and near 0 for one that
// is left as the data have it.
//
// The package only builds this graph with package model and runs it with
// package sampler. The same graph written by hand is as fast.
package regress
