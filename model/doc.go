// Package model describes a Bayesian model as a graph, which package sampler can then run.
//
//	var m model.Builder
//	mu := m.Var("mu", model.Normal(0, 10))
//	sigma := m.Var("sigma", model.HalfNormal(1))
//	m.Observe("y", y, model.Normal(mu, sigma))
//	g, err := m.Build()
//
// # Declaring a model
//
// A [Builder] collects the declarations. [Builder.Var], [Builder.Vec] and [Builder.Mat] declare unknowns, which are
// called variables, with their priors. [Builder.Observe] declares data with their likelihood, and
// [Builder.ObserveCensored], [Builder.ObserveLinear] and [Builder.Impute] do so for data that are censored, reduced to
// sufficient statistics, or partly missing. [Builder.Derive] names a function of the variables for results to report,
// and [Builder.AddLogDensity] adds any other term to the log density.
//
// None of these calls returns an error. [Builder.Build] checks the whole model and reports every mistake at once, each
// with the file and line that made it.
//
// # Nodes
//
// A [Node] is a scalar, a vector or a matrix in the model: a constant, a variable, or an expression in other nodes.
// Its methods build expressions from element-wise functions, selections, sums and matrix algebra, and [Recur] builds a
// sequence step by step. Wherever a vector is expected, a scalar stands for every element. In an element-wise
// operation, a matrix of one row or one column stands for every row or column; see [Node.AsColumn]. Positions and
// categories count from 0, and the elements of a matrix run row by row.
//
// # Families
//
// A [Family] is a distribution with its parameters, such as [Normal], [PoissonLog], [Dirichlet] or [LKJ]. Each
// parameter may be a number, a slice, a matrix or a node. If the variables put a parameter out of its range, the
// density is NaN and samplers reject the point.
//
// [Truncated], [Mixture], [HiddenMarkov], [ZeroInflated], [Hurdle], [Ordered] and [Weighted] make one family from
// others. [Horseshoe] is a sparse prior that declares its own scale variables. [Family.LogDensity] gives a family's log
// density as a node.
//
// [Custom] makes a family of your own, and [Map] and [Call] apply a function of your own. Derivatives are optional.
// With them the default plan can use NUTS.
//
// # Using a graph
//
// A [Graph] is immutable, so goroutines may share it. [Graph.Simulate] draws from the prior, [Graph.WithData] replaces
// the observations, and [Graph.DOT] draws the structure for Graphviz.
//
// # Writing a kernel
//
// A kernel is an MCMC update for some of the variables; see sampler.Kernel. It inspects the graph once, to check that
// it applies. The joint density is a product of terms, each of which is a [Factor]: [Graph.Prior] and [Graph.Children]
// return those that involve a variable, and [Node.Op] and [Node.Args] take their parameters apart.
//
// The kernel then works on a [State], which holds one chain's values, without allocating.
//
//   - [State.Conditional] and [State.SetElement] try and set one element of a variable. They recompute only what that
//     element affects.
//   - A [Gradient] differentiates the log density in reverse mode.
//   - A [Space] gives constrained variables coordinates that range over all the reals, and a [Position] moves a state
//     through those coordinates. During warm-up a Position also learns how far to centre each variable whose prior has
//     an unknown location or scale.
package model
