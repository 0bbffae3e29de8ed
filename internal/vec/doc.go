// Package vec holds the vector and matrix routines, or kernels, that the samplers' inner loops spend their time in.
//
// Each kernel has a pure-Go form and, on amd64, assembly forms that the program in gen writes. One form is chosen
// at start-up from the processor's features. The build tag purego leaves the
// assembly out. The forms add in different orders, so their results differ by
// rounding; within one form a result depends on the values and shapes alone,
// never on where the slices lie in memory.
//
// On arm64 the kernels that sweeps spend most time in have NEON forms too.
//
// The matrix kernels take a row-major block a whose row i is
// a[i*stride : i*stride+width]. The width is a multiple of [Pad], which callers
// reach by padding with zeros, and at most the stride. The number of rows is
// arbitrary, zero included.
//
// A [Stream] fills slices with uniform, half-Cauchy and normal draws. A [Matrix32]
// is a matrix in float32. The kernels whose names begin with Packed, Centred and
// Sparse serve the forms in which package column stores a column.
//
// The elementwise kernels ([Add], [Sub], [Mul], [Div], [Max], [MulAdd], [Affine], [Fill],
// [Exp], [Log], [Log1p] and [Softplus]) take slices of any one length, and an output may
// be the very same slice as an input. A result depends on neither the length nor
// the element's position.
//
// No kernel allocates or lets an argument escape. Except as above, an output must
// not overlap an input. Shapes that do not agree are a bug in the caller, and
// panic.
package vec
