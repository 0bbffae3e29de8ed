// Package linalg holds the dense factorisations that the samplers repeat: a
// Cholesky factorisation with its triangular solves, and a QR factorisation that
// reads its rows as a stream.
//
// Matrices are row-major: element (i, j) is a[i*stride+j]. Rows need no padding.
// Nothing allocates after construction. Shapes that do not agree are a bug in
// the caller, and panic.
package linalg
