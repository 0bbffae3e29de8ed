package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/linalg"
)

// The range of the data, within which a coefficient's variance stays finite.
const minSpread, maxValue = 1e-60, 1e60

// A Stream takes a regression's rows one at a time, and then fits them.
//
// With p columns it holds at most p + 1 rows. From then on it folds them into
// the triangular factor of [1 X y], so that neither its memory nor the cost of
// sampling grows with the rows. It is not safe for concurrent use.
type Stream struct {
	options Options
	columns int
	count   int
	row     []float64 // scratch for [1 x y]

	held [][]float64 // the rows [1 x y], until there is a triangle

	// The triangle is that of the rows less their origin, so that a column far
	// from zero loses no digits.
	triangle *linalg.Triangle
	origin   []float64 // the first row, but 0 in place of its 1
}

// NewStream returns an empty Stream for rows with the given number of predictors.
func NewStream(columns int, options Options) (*Stream, error) {
	options, err := options.forColumns(columns)
	if err != nil {
		return nil, err
	}
	return &Stream{options: options, columns: columns, row: make([]float64, columns+2)}, nil
}

// Add appends one observation. It does not keep x. A row that it refuses, such
// as one with a NaN, leaves the stream as it was.
func (s *Stream) Add(x []float64, y float64) error {
	if len(x) != s.columns {
		return fmt.Errorf("the row has %d predictors, not %d", len(x), s.columns)
	}
	s.row[0], s.row[s.columns+1] = 1, y
	copy(s.row[1:], x)
	for k, value := range s.row {
		if !(math.Abs(value) <= maxValue) {
			return fmt.Errorf("%s is %v: %w", s.describe(k), value, errValue)
		}
	}
	if s.count++; s.count == 1 {
		s.origin = append([]float64{0}, s.row[1:]...)
	}
	if s.triangle != nil {
		s.fold(s.row)
		return nil
	}
	if s.held = append(s.held, slices.Clone(s.row)); s.count > s.columns+1 {
		s.triangle = linalg.NewTriangle(len(s.row))
		for _, row := range s.held {
			s.fold(row)
		}
		s.held = nil
	}
	return nil
}

var errValue = errors.New("values must be numbers between -1e60 and 1e60")

// fold adds a row to the triangle, overwriting it.
func (s *Stream) fold(row []float64) {
	for k, origin := range s.origin {
		row[k] -= origin
	}
	s.triangle.AddRow(row)
}

// describe names element k of [1 x y].
func (s *Stream) describe(k int) string {
	if k > s.columns {
		return "the response"
	}
	return fmt.Sprintf("predictor %q", s.options.Names[k-1])
}
