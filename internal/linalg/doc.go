// Package linalg holds the factorisations that the samplers repeat: a dense Cholesky factorisation with its
// triangular solves, a QR factorisation that reads its rows as a stream, and the factor of a sparse least-squares
// problem whose pattern is analysed once.
//
// Dense matrices are row-major: element (i, j) is a[i*stride+j]. Rows need no
// padding. Nothing allocates after construction, unless it says so. Shapes that do
// not agree are a bug in the caller, and panic.
package linalg
