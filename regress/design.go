package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/sampler"
)

// ErrExactFit is the error for a response with no noise in it, for which the
// posterior does not exist.
var ErrExactFit = fmt.Errorf("%w; leave out any predictor that was computed from it", sampler.ErrExactFit)

// A design is the data of a stream, found fit for a regression.
type design struct {
	observations int
	rows         [][]float64 // of [1 X y] or, if factored, of its triangular factor
	factored     bool

	predictors []Coefficient // the columns that vary, as yet without a posterior
	constant   []int         // the others
	penalized  int
}

func (s *Stream) design() (*design, error) {
	if s.count < 3 {
		return nil, fmt.Errorf("a regression needs at least 3 rows, and there are %d", s.count)
	}
	d := &design{observations: s.count, rows: s.held, factored: s.triangle != nil}
	var means, sds []float64
	if d.factored {
		d.rows = s.factor()
		means, sds = momentsOfFactor(d.rows, s.count)
	} else {
		means, sds = momentsOfRows(d.rows, s.origin)
	}

	// Values that differ only in their last few bits, as 0.3 and 0.1 + 0.2 do, are the same value.
	constant := func(k int) bool { return sds[k] <= 1e-14*math.Abs(means[k]) }
	for k := 1; k < len(sds); k++ {
		if !constant(k) && sds[k] < minSpread {
			return nil, fmt.Errorf("%s varies by less than %v; measure it in smaller units", s.describe(k), minSpread)
		}
	}
	response := s.columns + 1
	if constant(response) {
		return nil, fmt.Errorf("the response is constant: it is %.12g in every row", means[response])
	}
	unpenalized := make([]bool, s.columns)
	for _, j := range s.options.Unpenalized {
		unpenalized[j] = true
	}
	for j, name := range s.options.Names {
		if constant(1 + j) {
			d.constant = append(d.constant, j)
			continue
		}
		d.predictors = append(d.predictors, Coefficient{Name: name, Column: j, ColumnSD: sds[1+j], Unpenalized: unpenalized[j]})
		if !unpenalized[j] {
			d.penalized++
		}
	}
	switch flat := len(d.predictors) - d.penalized; {
	case len(d.predictors) == 0:
		return nil, errors.New("there are no predictors left: every column is constant")
	case d.penalized == 0:
		return nil, errors.New("there are no predictors left to shrink: every one is unpenalised")
	case s.count < flat+3:
		return nil, fmt.Errorf("%d unpenalised predictors need at least %d rows, and there are %d", flat, flat+3, s.count)
	}

	// The factor's last element is the length of the least-squares residual.
	rounding := max(1e-12*sds[response], 1e-15*math.Abs(means[response]))
	if d.factored && d.rows[response][response] <= rounding*math.Sqrt(float64(s.count)) {
		return nil, ErrExactFit
	}
	return d, nil
}

// factor returns the triangular factor of [1 X y]. Adding the origin back adds
// a multiple of the first column to each other one, which changes only the first row.
func (s *Stream) factor() [][]float64 {
	rows := make([][]float64, len(s.origin))
	for i := range rows {
		rows[i] = s.triangle.Row(i)
	}
	rows[0] = slices.Clone(rows[0])
	for k, origin := range s.origin {
		rows[0][k] += rows[0][0] * origin
	}
	return rows
}

// momentsOfFactor returns each column's mean and population standard deviation.
// The factor's first row holds √n times the means, and the rest is the factor
// of the centred columns.
func momentsOfFactor(rows [][]float64, n int) (means, sds []float64) {
	means, sds = make([]float64, len(rows)), make([]float64, len(rows))
	for _, row := range rows[1:] {
		for k, value := range row {
			sds[k] = math.Hypot(sds[k], value)
		}
	}
	root := math.Sqrt(float64(n))
	for k := range means {
		means[k], sds[k] = rows[0][k]/root, sds[k]/root
	}
	return means, sds
}

// momentsOfRows returns each column's mean and population standard deviation,
// in two passes about an origin that makes a constant column's exactly 0.
func momentsOfRows(rows [][]float64, origin []float64) (means, sds []float64) {
	means, sds = make([]float64, len(origin)), make([]float64, len(origin))
	n := float64(len(rows))
	for _, row := range rows {
		for k, value := range row {
			means[k] += (value - origin[k]) / n
		}
	}
	for _, row := range rows {
		for k, value := range row {
			sds[k] = math.Hypot(sds[k], value-origin[k]-means[k])
		}
	}
	for k := range means {
		means[k], sds[k] = means[k]+origin[k], sds[k]/math.Sqrt(n)
	}
	return means, sds
}

// A selection is some columns of a list of rows, seen as a matrix without a copy.
type selection struct {
	rows    [][]float64
	columns []int
}

func (s selection) Dims() (rows, columns int) { return len(s.rows), len(s.columns) }
func (s selection) At(i, j int) float64       { return s.rows[i][s.columns[j]] }
func (s selection) T() mat.Matrix             { return mat.Transpose{Matrix: s} }
