package model

import "math"

// This file follows a change to one element of a variable through the graph,
// visiting only the elements that it reaches. That keeps a sweep over a vector
// linear in the size of the model.

// Conditional returns the log density of element i of the variable v at x,
// given everything else and up to a constant. The state is left as it is.
func (s *State) Conditional(v Node, i int, x float64) float64 {
	variable := s.graph.variable(v)
	s.trace(variable, i)
	s.change(variable, i, x)
	sum := 0.0
	for _, f := range variable.factors {
		reached := s.reachedIn(f)
		if reached.all {
			sum += s.FactorLogDensity(f)
			continue
		}
		for _, k := range reached.list {
			sum += f.distribution.LogDensity(s.cells[f.value].values[k], s.paramsAt(f, int(k)))
		}
	}
	s.undo(variable.id)
	for _, id := range variable.feeds {
		s.undo(id)
	}
	s.forget(variable)
	return sum
}

// SetElement sets element i of the variable v to x.
func (s *State) SetElement(v Node, i int, x float64) {
	variable := s.graph.variable(v)
	s.trace(variable, i)
	s.change(variable, i, x)
	s.expire(variable.reach[len(variable.feeds):])
	for _, id := range variable.feeds {
		// Rounding errors gather in a reduction, so it is computed afresh as often as that is cheap.
		if n, c := &s.graph.nodes[id], &s.cells[id]; n.isReduction() {
			if c.increments++; c.increments > n.args[0].size {
				n.evaluate(c.values, s.cells[n.first].values, nil)
				c.increments = 0
			}
		}
	}
	s.forget(variable)
}

// Slope appends the derivatives of a factor's parameter with respect to element
// i of the variable v: the positions of the parameter's elements that depend on
// it, and the derivative at each.
func (s *State) Slope(positions []int32, slopes []float64, param, v Node, i int) ([]int32, []float64) {
	variable := s.graph.variable(v)
	s.trace(variable, i)
	s.slopesOf(variable.id)[i] = 1
	for _, id := range variable.feeds {
		s.differentiate(id)
	}
	target := &s.cells[s.graph.id(param)]
	for k := range target.reached.count(param.size) {
		position := target.reached.at(k)
		positions, slopes = append(positions, int32(position)), append(slopes, target.slopes[position])
	}
	s.cells[variable.id].slopes[i] = 0
	for _, id := range variable.feeds {
		c := &s.cells[id]
		for k := range c.reached.count(len(c.values)) {
			c.slopes[c.reached.at(k)] = 0
		}
	}
	s.forget(variable)
	return positions, slopes
}

// trace marks the elements that element i of the variable reaches. They do not depend on any value.
func (s *State) trace(v *variable, i int) {
	for _, f := range v.factors {
		s.freshen(f)
	}
	s.cells[v.id].reached.add(int32(i), len(s.cells[v.id].values))
	for _, id := range v.feeds {
		n, reached := &s.graph.nodes[id], &s.cells[id].reached
		first := &s.cells[n.first].reached
		switch {
		case n.isReduction(), n.op == OpLookup && !first.empty():
			reached.all = !first.empty()
		case n.op == OpIndex && !first.all:
			for _, position := range first.list {
				for _, k := range n.selectors[position] {
					reached.add(k, n.size)
				}
			}
		default:
			s.spread(reached, n.size, n.first)
			s.spread(reached, n.size, n.last)
		}
	}
}

// spread adds to dst, a set over size elements, those that match a node's reached elements.
func (s *State) spread(dst *elements, size, id int) {
	c := &s.cells[id]
	if c.reached.all || len(c.values) == 1 && !c.reached.empty() {
		dst.all = true
		return
	}
	for _, k := range c.reached.list {
		dst.add(k, size)
	}
}

func (s *State) reachedIn(f *Factor) *elements {
	s.merged.clear()
	s.spread(&s.merged, f.Value.size, f.value)
	for _, id := range f.params {
		s.spread(&s.merged, f.Value.size, id)
	}
	return &s.merged
}

func (s *State) forget(v *variable) {
	s.cells[v.id].reached.clear()
	for _, id := range v.feeds {
		s.cells[id].reached.clear()
	}
}

// change sets the element and recomputes what it reaches, keeping the previous values.
func (s *State) change(v *variable, i int, x float64) {
	s.cells[v.id].remember()
	s.cells[v.id].values[i] = x
	for _, id := range v.feeds {
		n, c := &s.graph.nodes[id], &s.cells[id]
		first, last := &s.cells[n.first], &s.cells[n.last]
		c.remember()
		switch {
		case c.reached.empty():
		case n.isReduction() && first.changedMildly():
			for _, j := range first.reached.list {
				n.accumulate(c.values, int(j), first.values[j]-first.previous[j])
			}
		case c.reached.all:
			n.evaluate(c.values, first.values, last.values)
		default:
			for _, k := range c.reached.list {
				c.values[k] = n.element(int(k), first.values, last.values)
			}
		}
	}
}

// changedMildly reports whether a sum over the cell can be updated by
// differences. Taking away a huge term would leave only its rounding error.
func (c *cell) changedMildly() bool {
	for _, j := range c.reached.list {
		if before := math.Abs(c.previous[j]); !(before <= 1e6*math.Abs(c.values[j]) && finite(before)) {
			return false
		}
	}
	return !c.reached.all
}

func (c *cell) remember() {
	if c.previous == nil {
		c.previous = make([]float64, len(c.values))
	}
	c.reached.copy(c.previous, c.values)
}

func (s *State) undo(id int) {
	c := &s.cells[id]
	c.reached.copy(c.values, c.previous)
}

// differentiate applies the chain rule to a node's reached elements.
func (s *State) differentiate(id int) {
	n, c := &s.graph.nodes[id], &s.cells[id]
	first, last := &s.cells[n.first], &s.cells[n.last]
	slopes, da, db := s.slopesOf(id), s.slopesOf(n.first), s.slopesOf(n.last)
	if n.isReduction() {
		for k := range first.reached.count(len(da)) {
			j := first.reached.at(k)
			n.accumulate(slopes, j, da[j])
		}
		return
	}
	for k := range c.reached.count(n.size) {
		i := c.reached.at(k)
		slopes[i] = n.slope(i, first.values, last.values, da, db)
	}
}

func (s *State) slopesOf(id int) []float64 {
	c := &s.cells[id]
	if c.slopes == nil {
		c.slopes = make([]float64, len(c.values))
	}
	return c.slopes
}
