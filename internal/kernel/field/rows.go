package field

import (
	"math"
	"slices"

	"github.com/farrier/farrier/internal/graph"
	"github.com/farrier/farrier/internal/kernel"
	"github.com/farrier/farrier/internal/kernel/affine"
	"github.com/farrier/farrier/model"
)

// anchorSD is the sd, relative to that of its prior's rows, with which one element of each zero-sum group is held.
// Without it the precision matrix of an ICAR and an intercept would be singular until the constraint is applied.
const anchorSD = 1e3

// A rowWriter writes a field's Normal factors as rows, each of which is a form that is Normal about zero.
type rowWriter struct {
	*affine.Expander
	variables []model.Node

	forms       []affine.Form
	sds         []affine.Coefficient
	magnitudes  []float64             // of the data in each row, which its offset may have cancelled
	constraints []affine.Form         // each is exactly zero
	first       map[*model.Factor]int // the row at which each factor starts
}

func (w *rowWriter) add(form affine.Form, sd affine.Coefficient, datum float64) {
	w.forms, w.sds, w.magnitudes = append(w.forms, form), append(w.sds, sd), append(w.magnitudes, math.Abs(datum))
}

func (w *rowWriter) addFactor(f *model.Factor) {
	w.first[f] = len(w.forms)
	values, means, sds := w.Forms(f.Value), w.Forms(f.Params[0]), w.Load(f.Params[1])
	if graph.HasStencil(f.Kind) {
		w.addStencil(f, values, means, sds)
		return
	}
	weights, data := kernel.LikelihoodOf(f).Weights, append(f.Value.Constant(), 0)
	for i, value := range values {
		sd := kernel.At(sds, i).Times(1 / math.Sqrt(kernel.At(weights, i)))
		w.add(w.Difference(value, kernel.At(means, i)), sd, kernel.At(data, i))
	}
}

func (w *rowWriter) addStencil(f *model.Factor, values, means []affine.Form, sds []affine.Coefficient) {
	stencil := graph.Unpack(f.Params[graph.StencilLayout].Positions())
	weights := w.Load(f.Params[graph.StencilWeights])
	var parts []affine.Form
	for x := range slices.Chunk(values, f.Width) {
		for r := range stencil.Rows() {
			parts = append(parts[:0], w.Scale(kernel.At(means, r), affine.Constant(-1)))
			for e := stencil.Start[r]; e < stencil.Start[r+1]; e++ {
				parts = append(parts, w.Scale(x[stencil.Column[e]], weights[stencil.Weight[e]]))
			}
			w.add(w.Sum(parts...), kernel.At(sds, r), 0)
		}
		for _, group := range stencil.Groups {
			parts = parts[:0]
			for _, i := range group {
				parts = append(parts, x[i])
			}
			w.add(parts[0], sds[0].Times(anchorSD), 0)
			if slices.Contains(w.variables, f.Value) {
				w.constraints = append(w.constraints, w.Sum(parts...))
			}
		}
	}
}
