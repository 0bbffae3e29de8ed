// Package multilevel is the kernel for generalised linear and mixed models. It applies where an observation is linear
// in coefficients with Flat, Normal or row-wise MultivariateNormal priors, whose scales may be other variables.
// The mean of such a prior may be linear in other coefficients.
//
// The coefficients that share their scales form a term, such as the effects of one grouping or the columns of one
// spline. Terms are gathered into blocks, and each block also holds the intercept and the other coefficients whose
// priors are fixed. A step visits each block in turn. It moves the block's scales with its coefficients integrated
// out, and then draws the coefficients jointly. If the likelihood is not Gaussian, both moves work in the coordinates
// that make a Gaussian approximation standard, and use the true density. docs/multilevel-kernel.md has the details.
//
// The files follow that order. Once for each graph:
//
//	match.go        proves that the kernel applies
//	means.go        turns coefficients with unknown prior means into deviations from them
//	problem.go      holds what the chains share
//	merge.go        merges the rows that have the same predictors
//	term.go         reads the design off the graph, and divides it into terms
//	columns.go      multiplies by a term's columns
//	rotation.go     makes a large dense term's columns orthogonal
//	partition.go    gathers the terms into blocks
//	angles.go       measures how far their columns are correlated
//	layout.go       orders a block's coefficients so that its Cholesky factor stays sparse
//	scale.go        finds the coordinates of the scales, and the priors that each affects
//
// And for each chain:
//
//	stepper.go      the order of the moves, and warm-up
//	response.go     the rows' likelihood, and its Gaussian form or approximation
//	prior.go        the coefficients' prior
//	factor.go       the sparse Cholesky factor
//	precise.go      the same factor by QR, for data with almost no noise
//	block.go        the moves of a block
//	hamiltonian.go  the draw of a block's coefficients when the likelihood is not Gaussian
//	stretch.go      a move of the coefficients with their scales, for groups that the data separate
//	hop.go          long steps of each level, for modes under Student-t noise and effects bounded on one side
//	global.go       the move of a scale that many terms share
package multilevel
