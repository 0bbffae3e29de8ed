package mdsfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/farrier/farrier/internal/subset"
	"github.com/farrier/farrier/mds"
	"github.com/farrier/farrier/table"
)

var labelNames = []string{"row names", "unnamed: 0", "id", "label", "name", "object"}

type points struct {
	labels  []string // or nil
	columns []string
	rows    [][]float64
}

// readPoints reads a table of points. If the objects' labels are known, they help to recognise a column of labels.
func (s *source) readPoints(objects ...string) (*points, error) {
	options := s.table()
	options.Header = map[Header]table.Header{
		"": table.HeaderOptional, WithHeader: table.HeaderPresent, NoHeader: table.HeaderAbsent,
	}[s.Header]
	r, err := table.NewReader(bytes.NewReader(s.content), s.name, options)
	if err != nil {
		return nil, err
	}
	defer func() { _ = r.Close() }() // it was only read
	label, selected, err := s.selectColumns(r)
	if err != nil {
		return nil, err
	}
	p, names := &points{}, r.Columns()
	var numeric []int // among the selected
	for k, j := range selected {
		switch kind := r.Kind(j); {
		case kind == table.Number:
			numeric, p.columns = append(numeric, k), append(p.columns, names[j])
		case label < 0 && kind != table.Empty && s.Label != NoLabel:
			label = j
		case j != label && (kind != table.Empty || len(numeric) > 0):
			s.notef("left out the column %q, which holds no coordinates", names[j])
		}
	}
	if len(numeric) == 0 {
		return nil, &table.Error{File: s.name, Err: errors.New("no column holds numbers; " + separatorHint)}
	}
	var texts []string // of the column that has the labels, or else of the first with numbers
	for r.Next() {
		row := subset.At(r.Row(), numeric)
		if k := slices.IndexFunc(row, math.IsNaN); k >= 0 {
			return nil, &table.Error{
				File: s.name, Line: r.Line(), Column: selected[numeric[k]] + 1, Name: p.columns[k],
				Err: errors.New("the value is missing; fill it in, or delete its row or column"),
			}
		}
		p.rows = append(p.rows, row)
		if label >= 0 {
			texts = append(texts, cmp.Or(r.Text(label), strconv.Itoa(len(p.rows))))
		} else {
			texts = append(texts, r.Text(selected[numeric[0]]))
		}
	}
	if err := r.Err(); err != nil {
		return nil, err
	}
	for _, k := range numeric {
		if t, _ := r.Type(selected[k]); t.Codes != nil {
			return nil, &table.Error{File: s.name, Column: selected[k] + 1, Name: t.Name, Err: fmt.Errorf(
				"%v looks like a code for a missing value, which points cannot have; %w",
				t.Codes[0], table.MissingCodeError(t.Codes[0]))}
		}
	}
	s.notes = append(s.notes, r.Notes()...)
	if s.Header == "" && !r.HasHeader() && p.startsWithPlaces() {
		return nil, advise("%s: the first row counts the columns, so it could be a header or a point; "+
			"say which with %v or %v", s.name, withHeader, noHeader)
	}
	switch {
	case label >= 0:
		p.labels = texts
	case objects != nil:
		sorted := func(labels []string) []string { return slices.Sorted(slices.Values(labels)) }
		if len(numeric) > 1 && slices.Equal(sorted(texts), sorted(objects)) {
			p.labels, p.columns = texts, p.columns[1:]
			for i, row := range p.rows {
				p.rows[i] = row[1:]
			}
		}
	case s.Label == "" && p.startsWithSeries():
		return nil, advise("%s: %q rises in whole numbers, so it could be labels or coordinates; "+
			"say which with %v or %v",
			s.name, p.columns[0], setting{"Label", strconv.Quote(p.columns[0])}, setting{"Label", NoLabel})
	}
	return p, nil
}

// selectColumns returns the column that is named as the labels, or −1, and all that are read.
func (s *source) selectColumns(r *table.Reader) (label int, selected []int, err error) {
	names := r.Columns()
	selected = consecutive(0, len(names))
	for _, name := range s.Exclude {
		excluded, err := r.Find(name)
		if err != nil {
			return 0, nil, err
		}
		selected = slices.DeleteFunc(selected, func(j int) bool { return j == excluded })
	}
	label = -1
	for _, j := range selected {
		if label < 0 && s.Label == "" && slices.Contains(labelNames, table.Key(names[j])) {
			label = j
		}
	}
	if s.Label != "" && s.Label != NoLabel {
		label, err = r.Find(s.Label)
		if err != nil {
			return 0, nil, err
		}
	}
	if label >= 0 {
		r.Label(label)
	}
	return label, selected, r.Select(selected)
}

// startsWithSeries reports whether the first of several columns looks like row numbers or codes.
func (p *points) startsWithSeries() bool {
	return len(p.columns) > 1 && len(p.rows) > 3 && table.Key(p.columns[0]) != "x" &&
		isSeries(len(p.rows), func(i int) float64 { return p.rows[i][0] })
}

// startsWithPlaces reports whether the first row is 0, 1, 2 and so on, as pandas names
// columns, or counts from 1, above rows that have fractions.
func (p *points) startsWithPlaces() bool {
	first := p.rows[0]
	counts := len(first) > 1 && (first[0] == 0 || first[0] == 1) &&
		every(len(first), func(j int) bool { return first[j] == first[0]+float64(j) })
	hasFraction := func(row []float64) bool { return slices.ContainsFunc(row, isFraction) }
	return counts && slices.ContainsFunc(p.rows, hasFraction)
}

func (s *source) readCoordinates() (*mds.Dissimilarities, error) {
	s.notes = nil // those so far are about the grid, and points are read afresh
	p, err := s.readPoints()
	if err != nil {
		return nil, err
	}
	// The labels of a matrix may have been moved from its first column.
	columns := newIndex(p.columns)
	namesNoColumn := func(label string) bool { return columns.find(label) < 0 }
	if s.recognised && len(p.labels) > 2 && !slices.ContainsFunc(p.labels, namesNoColumn) {
		return nil, advise("%s: the columns are named like the rows; "+
			"for a matrix move the labels to the first column, and otherwise use %v", s.name, asForm(Points))
	}
	return s.wrap(mds.FromPoints(p.labels, p.rows))
}
