package model

import (
	"math"

	"github.com/farrier/farrier/internal/graph"
)

// SumToZero is the prior of n effects that are Normal(0, sd), given that they sum to zero. Each then has the
// standard deviation sd √(1 − 1/n). The sd is a scalar.
func SumToZero[S Arg](sd S) Family {
	scale := Const(sd)
	return ofLength(graph.KindSumToZero, func(length int) Family {
		switch refuse := (Family{kind: graph.KindSumToZero}).refuse; {
		case length < 2:
			return refuse("SumToZero needs at least 2 elements")
		case scale.size > 1:
			return refuse("SumToZero's sd is %s, not a scalar", scale.describe())
		}
		d := &field{size: length, Stencil: graph.Stencil{Groups: make([][]int, 1)}}
		for i := range length {
			d.Add([]int{i}, []int{0})
			d.Groups[0] = append(d.Groups[0], i)
		}
		return d.family(graph.KindSumToZero, zero, scale, one)
	})
}

// sumsToZero reports whether some elements of x do so, to the digits that a file of draws keeps.
func sumsToZero(x []float64, group []int) bool {
	sum, size := sums(x, group)
	return !(math.Abs(sum) > 1e-5*size)
}

// sums returns the sum of some elements of x, and that of their magnitudes.
func sums(x []float64, group []int) (sum, size float64) {
	for _, i := range group {
		sum, size = sum+x[i], size+math.Abs(x[i])
	}
	return sum, size
}

// reflectIn turns K − 1 coordinates into K numbers that sum to zero. It is a reflection, so it keeps lengths.
func reflectIn(u Node) Node {
	width, sum := float64(u.size+1), u.Sum()
	return Concat(u.Sub(sum.Times(1/(width+math.Sqrt(width)))), sum.Times(-1/math.Sqrt(width)))
}

// reflectOut is the inverse of reflectIn.
func reflectOut(z Node) Node {
	return z.Slice(0, z.size-1).Sub(z.At(z.size - 1).Times(1 / (math.Sqrt(float64(z.size)) + 1)))
}

// zeroSum gives each group in a variable one coordinate fewer than it has elements, and any other element its own.
func (r *rewriter) zeroSum(f *Factor) (value, inverse Node) {
	v, groups := f.Value.Flatten(), graph.Unpack(f.Params[graph.StencilLayout].positions).Groups
	var parts, inverses []Node
	sources, placed := make([]int, v.size), 0 // each element's position among the parts, from 1
	place := func(elements []int, part, coordinates Node) {
		parts, inverses = append(parts, part), append(inverses, coordinates)
		for _, i := range elements {
			placed++
			sources[i] = placed
		}
	}
	for first := 0; first < v.size; first += f.Width {
		for _, group := range groups {
			elements := make([]int, len(group))
			for k, i := range group {
				elements[k] = first + i
			}
			place(elements, reflectIn(extend(r.coordinates, vector(len(group)-1))), reflectOut(v.Index(elements)))
		}
	}
	var others []int
	for i, source := range sources {
		if source == 0 {
			others = append(others, i)
		}
	}
	if others != nil {
		place(others, extend(r.coordinates, vector(len(others))), v.Index(others))
	}
	return Concat(parts...).pick(f.Value.shape, func(i int) int { return sources[i] - 1 }), Concat(inverses...)
}
