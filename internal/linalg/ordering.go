package linalg

import (
	"container/heap"
	"math"
	"slices"
)

// minimumDegree returns an order in which to eliminate the vertices of a graph so that few edges are added. It always
// takes a vertex with the fewest neighbours, and then joins those to each other (Tinney and Walker 1967). Ties go to
// the earliest, so a band keeps its order. Vertices with very many neighbours, such as an intercept, go last.
//
// The lists of neighbours must be sorted, and are overwritten. It returns nil if the sum of the squared degrees, which
// is about twice the work of a factorisation, would pass a limit.
func minimumDegree(neighbours [][]int32, limit float64) []int32 {
	crowded := max(16, int(4*math.Sqrt(float64(len(neighbours)))))
	var order, last, merged []int32
	removed := make([]bool, len(neighbours))
	for v, list := range neighbours {
		if len(list) > crowded {
			last, removed[v] = append(last, int32(v)), true
		}
	}
	var queue vertexQueue
	for v := range neighbours {
		if !removed[v] {
			neighbours[v] = slices.DeleteFunc(neighbours[v], func(w int32) bool { return removed[w] })
			queue = append(queue, rank(neighbours, int32(v)))
		}
	}
	for heap.Init(&queue); len(queue) > 0; {
		key := heap.Pop(&queue).(uint64)
		v := int32(uint32(key))
		if removed[v] || key != rank(neighbours, v) { // a later entry has replaced this one
			continue
		}
		order, removed[v] = append(order, v), true
		limit -= float64(len(neighbours[v]) * len(neighbours[v]))
		if limit < 0 {
			return nil
		}
		for _, w := range neighbours[v] {
			merged = union(merged[:0], neighbours[w], neighbours[v])
			merged = slices.DeleteFunc(merged, func(u int32) bool { return u == v || u == w })
			neighbours[w] = append(neighbours[w][:0], merged...)
			heap.Push(&queue, rank(neighbours, w))
		}
	}
	return append(order, last...)
}

// rank packs a vertex's degree above its number.
func rank(neighbours [][]int32, v int32) uint64 { return uint64(len(neighbours[v]))<<32 | uint64(v) }

// union appends the elements of two sorted sets to dst, in order.
func union(dst, a, b []int32) []int32 {
	for len(a) > 0 && len(b) > 0 {
		least := min(a[0], b[0])
		dst = append(dst, least)
		if a[0] == least {
			a = a[1:]
		}
		if b[0] == least {
			b = b[1:]
		}
	}
	return append(append(dst, a...), b...)
}

// A vertexQueue is a heap of ranks.
type vertexQueue []uint64

func (q vertexQueue) Len() int           { return len(q) }
func (q vertexQueue) Less(i, j int) bool { return q[i] < q[j] }
func (q vertexQueue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *vertexQueue) Push(x any)        { *q = append(*q, x.(uint64)) }

func (q *vertexQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
