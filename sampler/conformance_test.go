//go:build conformance

package sampler

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"math"
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/farrier/farrier/model"
)

const sharedRegress = "../../shared/regress/"

func TestConformanceHandWrittenGraphOnDiabetes(t *testing.T) {
	data := readNumbers(t, sharedRegress+"data/diabetes64.csv")
	n, p := data.RawMatrix().Rows, data.RawMatrix().Cols-1
	z, centres, scales := mat.NewDense(n, p, nil), make([]float64, p), make([]float64, p)
	for j := range p {
		centres[j], scales[j] = stat.PopMeanStdDev(mat.Col(nil, j+1, data), nil)
	}
	z.Apply(func(i, j int, _ float64) float64 { return (data.At(i, j+1) - centres[j]) / scales[j] }, z)

	plan := assign(t, func(m *model.Builder) []Override {
		a := m.Var("a", model.Flat())
		sigma := m.Var("sigma", model.LogFlat())
		tau := m.Var("tau", model.HalfCauchy(1/math.Sqrt(float64(n))))
		sd := m.Vec("lambda", p, model.HalfCauchy(1)).Mul(tau)
		b := m.Vec("b", p, model.Normal(0, sd.Mul(sigma)))
		m.Observe("y", mat.Col(nil, 0, data), model.Normal(a.Add(model.MatVec(z, b)), sigma))

		beta := m.Derive("beta", b.Div(model.Const(scales)))
		m.Derive("intercept", a.Sub(beta.Mul(model.Const(centres)).Sum()))
		m.Derive("log_tau", tau.Log())
		m.Derive("kappa", sd.Square().Mul(model.Const(n)).Add(model.Const(1)).Inv())
		return nil
	})
	require.Equal(t, "horseshoe(b, lambda, tau, sigma, a)", outline(plan))
	trace, err := plan.Run(t.Context(), Config{Seed: *seed, ESS: 2000})
	require.NoError(t, err)

	var reference struct {
		Parameters map[string]struct {
			Mean, SD float64
			MCSE     float64 `json:"mcse_mean"`
		}
	}
	text, err := os.ReadFile(sharedRegress + "reference/diabetes64.json")
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &reference))
	require.Len(t, reference.Parameters, 3+2*p)
	for name, want := range reference.Parameters {
		got, ok := trace.Summary().Lookup(name)
		require.True(t, ok, name)
		assert.InDelta(t, want.Mean, got.Mean, 5*math.Hypot(want.MCSE, got.MCSEMean)+0.03*want.SD, name)
		assert.InEpsilon(t, want.SD, got.SD, 0.25, "the sd of %s", name)
	}
}

// readNumbers returns a CSV file's rows after its header.
func readNumbers(t *testing.T, path string) *mat.Dense {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	records, err := csv.NewReader(bytes.NewReader(text)).ReadAll()
	require.NoError(t, err)
	data := mat.NewDense(len(records)-1, len(records[0]), nil)
	data.Apply(func(i, j int, _ float64) float64 {
		x, err := strconv.ParseFloat(records[i+1][j], 64)
		require.NoError(t, err)
		return x
	}, data)
	return data
}
