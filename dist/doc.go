// Package dist provides probability distributions that stay accurate in the far tails.
//
// A distribution is a small struct of its parameters, used by value:
//
//	dist.Gamma{Shape: 2, Rate: 3}.Quantile(0.95)
//
// The package has no state of its own. Every draw comes from the generator that is passed in.
//
// # Kinds of distribution
//
// A distribution of single numbers satisfies [Univariate], which has the density, the CDF, quantiles and draws. A
// distribution of counts is also [Discrete], and holds its whole numbers in float64. [Truncated] restricts either kind
// to an interval. [OrderedLogistic] and [ProportionalHazards] are those of ordinal and survival regression.
//
// [Dirichlet], [Multinomial], [MultivariateNormal], [LKJ], [LKJCholesky], [Wishart] and [InverseWishart] are
// distributions of vectors and matrices. They work on plain slices, with matrices stored row by row. [PolyaGamma] has
// only draws and moments.
//
// Four types describe the horseshoe prior. [Horseshoe] is the prior of a coefficient, and [Shrinkage] that of its
// shrinkage factor. [NormalMeans] and [ShrinkagePosterior] are their exact posteriors after one normal observation.
//
// # Bad and extreme numbers
//
// Nothing panics on a bad number. If a parameter is out of range, every density, probability, quantile, moment and
// draw is NaN, which a sampler can treat as a rejected point, and Validate says what is wrong. A NaN argument, a
// probability outside [0, 1] or a slice of the wrong length also gives NaN.
//
// A result that float64 cannot hold is rounded like any other. For example, about half the draws of
// Gamma{Shape: 0.001, Rate: 1} underflow to 0. LogCDF, LogSurvival, [Gamma.LogRand] and [Shrinkage.RandOdds] return
// such results on a scale where they survive.
package dist
