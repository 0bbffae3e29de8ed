package horseshoe

// sweepFocus updates the columns in focus with the large ones integrated out,
// so that a column can take over the work of those it is correlated with.
func (c *Chain) sweepFocus() {
	if len(c.focus.columns) == 0 {
		return
	}
	c.activateLarge()
	for slot := c.normal; slot < len(c.focus.columns); slot++ {
		c.updateCollapsed(slot)
	}
	c.swapActive()
	c.active.close()
}

// large reports whether column j is integrated out when its local scale is the one given.
func (c *Chain) large(j int, local float64) bool { return local*local*c.squares[j] > c.cut*c.cut }

func (c *Chain) activateLarge() {
	c.active.open(c.noise)
	for slot := c.normal; slot < len(c.focus.columns); slot++ {
		if j := int(c.focus.columns[slot]); c.large(j, c.locals[j]) {
			c.active.joinShrunk(c.active.probe(slot))
		}
	}
}

// updateCollapsed draws (λⱼ, βⱼ, β_A) from their joint conditional. It is a
// Gibbs step because the rest of A depends only on the other local scales.
func (c *Chain) updateCollapsed(slot int) {
	a, j, ratio := &c.active, int(c.focus.columns[slot]), c.ratio()
	if a.has(slot) {
		a.leave(slot)
	}
	p := a.probe(slot)
	e := evidence{p.information, p.gradient + p.information*c.coefficients[j]}
	c.locals[j] = e.drawLocal(c.rng, c.noise, ratio)
	if c.large(j, c.locals[j]) {
		a.joinShrunk(p)
	} else {
		a.set(p, e.drawCoefficient(c.rng, c.noise, ratio*c.locals[j]))
	}
}
