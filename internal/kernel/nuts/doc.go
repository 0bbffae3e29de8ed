// Package nuts is the No-U-Turn sampler (Hoffman and Gelman 2014), a form of Hamiltonian Monte Carlo
// that chooses the length of each trajectory by itself.
//
// [Sampler] is the algorithm on any differentiable target, and its transition is in tree.go.
// Where the curvature is high, refine.go cuts a step into shorter ones.
// [NewUpdate] is the kernel that applies it to the variables of a model.
//
// A caller alternates [Sampler.Step] and [Sampler.Adapt] through a warm-up, and
// then calls Step alone. Steps within a warm-up need not leave the target
// invariant, so their draws must be discarded.
//
// # Warm-up
//
// While the chain is far from the bulk of the target, each step begins with a
// search uphill, and with a Newton step if the target has at most 500 coordinates.
//
// The first two thirds of the warm-up learn the metric by minimising the Fisher
// divergence, which uses gradients as well as draws. The metric is a diagonal with
// corrections along any number of directions, from none to all. A direction is
// corrected if held-out steps show that it saves more than it costs. A fully dense
// metric needs about three warm-up steps for each coordinate, and above 32,768
// coordinates the metric stays diagonal.
//
// The last third tunes the step size. On a target that shows large energy errors it
// aims at a higher acceptance than was asked for, up to 0.98, to avoid divergences.
package nuts
