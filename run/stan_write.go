package run

import (
	"context"
	"fmt"
	"io"
	"strconv"
)

const chainSignature = "# model = farrier_regression\n"

// The comments by which chains of different posteriors are told apart.
const dataKey, modelKey = "data_sha256", "model_sha256"

// writeChain writes chain k, counting from 0, as Stan CSV. cmdstanpy needs the
// comments down to the algorithm, lp__ as the first column, and the two comment
// lines at the end.
func (f *Fit) writeChain(ctx context.Context, w io.Writer, k int) error {
	s := f.Manifest.Settings
	line := fmt.Appendf(nil, chainSignature+`# method = sample
# num_samples = %d
# num_warmup = %d
# save_warmup = false
# thin = %d
# algorithm = gibbs
# id = %d
# seed = %d
# %s = %s
# %s = %s
lp__`, s.Draws*s.Thin, s.Warmup, s.Thin, s.FirstChain+k, s.Seed, dataKey, f.Manifest.Data.SHA256, modelKey, f.Manifest.modelDigest())
	for _, p := range f.Summary.Parameters {
		line = append(append(line, ','), p.Name...)
	}
	if _, err := w.Write(append(line, '\n')); err != nil {
		return err
	}
	draw := make([]float64, len(f.Summary.Parameters))
	for i := range s.Draws {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		logDensity, err := f.Trace.Draw(draw, k, i)
		if err != nil {
			return err
		}
		line = strconv.AppendFloat(line[:0], logDensity, 'g', -1, 64)
		for _, x := range draw {
			line = strconv.AppendFloat(append(line, ','), x, 'g', -1, 64)
		}
		line = append(line, '\n')
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	_, err := io.WriteString(w, "#\n#\n")
	return err
}
