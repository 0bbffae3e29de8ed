// Package model composes distributions into a graph that package sampler can run.
//
// A [Builder] declares variables, each with its prior, and observations, each
// with its likelihood. Parameters are numbers, slices or [Node] values, which
// combine by element-wise arithmetic, indexing and matrix-vector products. A
// scalar stands for every element wherever a vector is expected.
//
// Nothing fails until [Builder.Build], which reports every mistake at once,
// each with the file and line that made it.
//
// A [Graph] is immutable and may be shared. A [State] holds one chain's values.
// Only authors of kernels need State, [Factor] and the inspecting methods of Node.
package model
