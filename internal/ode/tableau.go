package ode

// A tableau is a Runge–Kutta method with an embedded one of lower order. A step of length h from (t, y) has the stages
//
//	Yᵢ = y + h Σ aᵢⱼ Kⱼ + h γ Kᵢ, summed over j < i, where Kᵢ = f(t + cᵢ h, Yᵢ).
//
// The first stage is y itself, and the last is the result, so a step's last slope is the first slope of the next.
type tableau struct {
	c        []float64
	a        [][]float64 // below the diagonal
	gamma    float64     // the diagonal, after the first stage; 0 in an explicit method
	embedded []float64   // the weights of the slopes in the result of lower order
}

// dormandPrince is the explicit pair RK5(4)7M of Dormand and Prince (1980), "A family of embedded Runge-Kutta
// formulae". Its orders are 5 and 4.
var dormandPrince = tableau{
	c: []float64{0, 1. / 5, 3. / 10, 4. / 5, 8. / 9, 1, 1},
	a: [][]float64{
		{},
		{1. / 5},
		{3. / 40, 9. / 40},
		{44. / 45, -56. / 15, 32. / 9},
		{19372. / 6561, -25360. / 2187, 64448. / 6561, -212. / 729},
		{9017. / 3168, -355. / 33, 46732. / 5247, 49. / 176, -5103. / 18656},
		{35. / 384, 0, 500. / 1113, 125. / 192, -2187. / 6784, 11. / 84},
	},
	embedded: []float64{5179. / 57600, 0, 7571. / 16695, 393. / 640, -92097. / 339200, 187. / 2100, 1. / 40},
}

// kennedyCarpenter is the implicit half of ARK4(3)6L[2]SA, from Kennedy and Carpenter (2003), "Additive Runge-Kutta
// schemes for convection-diffusion-reaction equations". Its orders are 4 and 3. It is L-stable, so a long step damps
// a fast transient.
var kennedyCarpenter = tableau{
	c: []float64{0, 1. / 2, 83. / 250, 31. / 50, 17. / 20, 1},
	a: [][]float64{
		{},
		{1. / 4},
		{8611. / 62500, -1743. / 31250},
		{5012029. / 34652500, -654441. / 2922500, 174375. / 388108},
		{15267082809. / 155376265600, -71443401. / 120774400, 730878875. / 902184768, 2285395. / 8070912},
		{82889. / 524892, 0, 15625. / 83664, 69875. / 102672, -2260. / 8211},
	},
	gamma: 1. / 4,
	embedded: []float64{
		4586570599. / 29645900160, 0, 178811875. / 945068544, 814220225. / 1159782912, -3700637. / 11593932,
		61727. / 225920,
	},
}

// weights returns those of the slopes in the result.
func (m *tableau) weights() []float64 {
	return append(append([]float64{}, m.a[len(m.a)-1]...), m.gamma)
}

// columns returns the part of each column of a that is below the diagonal.
func (m *tableau) columns() [][]float64 {
	columns := make([][]float64, len(m.a))
	for _, row := range m.a {
		for j, x := range row {
			columns[j] = append(columns[j], x)
		}
	}
	return columns
}
