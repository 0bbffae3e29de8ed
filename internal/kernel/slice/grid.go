package slice

// A grid is the points at which one step's intervals can end, numbered so that x lies between points 0 and 1. It
// remembers the first few that were tested, since halving an interval meets them again.
type grid struct {
	x, origin, width float64 // point k is at x + origin + k × width

	tested [8]struct {
		point  float64
		inside bool
	}
	count int
}

// offset returns a point's distance above x. Working with offsets lets an interval narrower than x's precision grow.
func (g *grid) offset(point float64) float64 { return g.origin + point*g.width }

// holds reports whether a point is inside the slice.
func (g *grid) holds(point float64, inside func(float64) bool) bool {
	for _, t := range g.tested[:g.count] {
		if t.point == point {
			return t.inside
		}
	}
	result := inside(g.x + g.offset(point))
	if g.count < len(g.tested) {
		g.tested[g.count].point, g.tested[g.count].inside = point, result
		g.count++
	}
	return result
}

// reachable reports whether doubling from x+offset could have produced the same interval between the points left and
// right, by halving it back toward x+offset (Neal's figure 6).
func (g *grid) reachable(offset, left, right float64, doublings int, inside func(float64) bool) bool {
	parted := false
	for range doublings {
		middle := (left + right) / 2
		below := offset < g.offset(middle)
		parted = parted || (0 < middle) != below
		if below {
			right = middle
		} else {
			left = middle
		}
		if parted && !g.holds(left, inside) && !g.holds(right, inside) {
			return false
		}
	}
	return true
}
