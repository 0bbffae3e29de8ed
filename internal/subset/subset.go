// Package subset picks elements of a slice.
package subset

// At returns the values at the given indices, in their order.
func At[T any](values []T, indices []int) []T {
	picked := make([]T, len(indices))
	for k, i := range indices {
		picked[k] = values[i]
	}
	return picked
}
