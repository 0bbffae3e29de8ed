package model

import (
	"fmt"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/graph"
)

// ICAR is the intrinsic conditional autoregression, a prior for the areas of a map. Areas from[k] and to[k] are
// neighbours, and the log density is −Σ (xᵢ − xⱼ)² / (2 sd²) over such pairs. A pair that is listed twice, in either
// order, counts once. The sd is a scalar.
//
// Each connected part of the map sums to zero. An island, which has no neighbours, is Normal(0, sd).
func ICAR[S Arg](from, to []int, sd S) Family { return icar(from, to, Const(sd), false) }

// BYM2 is the sum of a spatial and an independent effect for each area of a map (Riebler et al. 2016):
//
//	x = sd (√share · spatial + √(1 − share) · noise), with noise ~ Normal(0, 1).
//
// It also declares the spatial effect, with the variable's name and "_spatial". That is an [ICAR] in which each
// connected part is scaled so that its variances have a geometric mean of 1 (Freni-Sterrantino et al. 2018). So sd is
// the typical sd of x on any map, and share, which is between 0 and 1, is the spatial part of the variance.
func BYM2[S, R Arg](from, to []int, sd S, share R) Family {
	prior, scale, spatialShare := icar(from, to, one, true), Const(sd), Const(share)
	f := Family{kind: "BYM2"}.refuse("BYM2 can only be the prior of a vector or a matrix")
	refused := f
	f.expand = func(b *Builder, name string, s shape) Family {
		if s.rank == 0 {
			return refused
		}
		if slices.ContainsFunc(spatialShare.values, func(x float64) bool { return !(x >= 0 && x < 1) }) {
			return Family{kind: f.kind}.refuse("BYM2's share must be at least 0 and below 1; for 1, use ICAR")
		}
		spatial := b.variable(name+"_spatial", s, prior)
		return Normal(spatial.Mul(scale.Mul(spatialShare.Sqrt())), scale.Mul(spatialShare.Complement().Sqrt()))
	}
	return f
}

func icar(from, to []int, sd Node, scaled bool) Family {
	from, to = slices.Clone(from), slices.Clone(to)
	return ofLength(graph.KindICAR, func(areas int) Family {
		neighbours, err := neighboursOf(areas, from, to)
		switch refuse := (Family{kind: graph.KindICAR}).refuse; {
		case err != nil:
			return refuse("%w", err)
		case sd.size > 1:
			return refuse("ICAR's sd is %s, not a scalar", sd.describe())
		}
		// The weights are 1 for the islands, and then a positive and a negative one for each group.
		d, weights := &field{size: areas}, []float64{1}
		for _, part := range connectedParts(neighbours) {
			if len(part) == 1 {
				d.Add(part, []int{0})
				continue
			}
			for _, i := range part {
				for _, j := range neighbours[i] {
					if i < j {
						d.Add([]int{i, j}, []int{len(weights), len(weights) + 1})
					}
				}
			}
			d.Groups, d.anchors, weights = append(d.Groups, part), append(d.anchors, part[0]), append(weights, 1, -1)
		}
		// By the matrix-tree theorem, the product of a part's positive eigenvalues
		// is its size times its determinant with an anchor.
		factor := d.newFactor(d.pattern())
		d.logConstant = factor.factorise(fieldPoint{mean: zero.values, sd: one.values, weights: weights})
		scales := slices.Repeat([]float64{1}, len(d.Groups))
		if scaled {
			scales = factor.typicalSDs()
		}
		for k, scale := range scales {
			size := float64(len(d.Groups[k]))
			d.logConstant += math.Log(size)/2 + (size-1)*math.Log(scale)
			weights[1+2*k], weights[2+2*k] = scale, -scale
		}
		return d.family(graph.KindICAR, zero, sd, Const(weights))
	})
}

// neighboursOf checks some pairs, and returns each area's neighbours in order.
func neighboursOf(areas int, from, to []int) ([][]int, error) {
	if len(from) != len(to) || len(from) == 0 {
		const format = "the two lists of neighbours have lengths %d and %d; they need an element for each pair"
		return nil, fmt.Errorf(format, len(from), len(to))
	}
	neighbours := make([][]int, areas)
	for k, i := range from {
		switch j := to[k]; {
		case min(i, j) < 0 || max(i, j) >= areas:
			const format = "the neighbours at position %d are %d and %d, outside 0 to %d; areas count from 0"
			return nil, fmt.Errorf(format, k, i, j, areas-1)
		case i == j:
			return nil, fmt.Errorf("the neighbours at position %d are both %d; an area is not its own neighbour", k, i)
		default:
			neighbours[i], neighbours[j] = append(neighbours[i], j), append(neighbours[j], i)
		}
	}
	for i, list := range neighbours {
		slices.Sort(list)
		neighbours[i] = slices.Compact(list)
	}
	return neighbours, nil
}

// connectedParts finds the components of a graph by breadth-first search.
func connectedParts(neighbours [][]int) (parts [][]int) {
	seen := make([]bool, len(neighbours))
	for first := range neighbours {
		if seen[first] {
			continue
		}
		part := []int{first}
		seen[first] = true
		for next := 0; next < len(part); next++ {
			for _, j := range neighbours[part[next]] {
				if !seen[j] {
					part, seen[j] = append(part, j), true
				}
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// typicalSDs returns the geometric mean of the sds in each group, once it is centred. If Σ is the covariance with the
// anchors held and m = Σ1/n, a centred element has the variance Σᵢᵢ − 2mᵢ + mean(m).
func (f *fieldFactor) typicalSDs() (sds []float64) {
	variances, products := f.InverseDiagonal(), slices.Repeat([]float64{1}, len(f.Place))
	f.SolveTransposed(products)
	f.Solve(products)
	for _, group := range f.field.Groups {
		size, total, logs := float64(len(group)), 0.0, 0.0
		for _, i := range group {
			total += products[f.Place[i]]
		}
		for _, i := range group {
			logs += math.Log(variances[f.Place[i]] - 2*products[f.Place[i]]/size + total/(size*size))
		}
		sds = append(sds, math.Exp(logs/(2*size)))
	}
	return sds
}
