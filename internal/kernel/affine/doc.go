// Package affine writes the nodes of a graph as sparse affine forms in some variables, while all the others vary.
//
// A [Form] has a [Coefficient] for each unknown that it involves. Coefficients depend on the other variables, and a
// [Program] computes them from a state. At first the unknowns are the elements of the variables. But each element of a
// CumSum or a Recur depends on all the earlier steps, so its forms would be dense. An [Expander] therefore makes each
// such element an unknown in the place of its step, and the step becomes a short form in the series.
package affine
