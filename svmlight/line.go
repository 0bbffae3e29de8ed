package svmlight

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/farrier/farrier/internal/decimal"
	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/internal/num"
)

// addLine adds the row on a line, unless that is blank or only a comment.
func (d *Data) addLine(line []byte, number int) error {
	row, _, _ := bytes.Cut(line, []byte{'#'})
	field, rest := nextField(row)
	if len(field) == 0 {
		return d.addComment(line)
	}
	label := math.NaN()
	if bytes.IndexByte(field, ':') < 0 {
		value, err := decimal.ParseFloat(field)
		if err != nil && bytes.IndexByte(field, ',') >= 0 {
			return fmt.Errorf("%s is not one label; give each line one number, with a decimal point", quote(field))
		} else if err != nil || math.IsInf(value, 0) {
			return fmt.Errorf("the label %s is not a finite number; a line is like 1 3:0.5 17:1", quote(field))
		}
		label = value
		field, rest = nextField(rest)
	}
	start := len(d.entries)
	for ; len(field) > 0; field, rest = nextField(rest) {
		if err := d.addEntry(field); err != nil {
			return err
		}
	}
	d.Labels, d.Lines, d.ends = append(d.Labels, label), append(d.Lines, number), append(d.ends, len(d.entries))
	return d.sortRow(start)
}

// addComment takes the base from a comment that states it.
func (d *Data) addComment(line []byte) error {
	for _, base := range []Base{ZeroBased, OneBased} {
		if string(bytes.TrimSpace(line)) == base.Comment() {
			return d.setBase(base)
		}
	}
	return nil
}

func (d *Data) setBase(base Base) error {
	if d.Base != UnknownBase && d.Base != base {
		return fmt.Errorf("this line shows that the indices are %s, but an earlier one that they are %s; "+
			"write all the rows in one way, and correct the comment", base, d.Base)
	}
	d.Base = base
	return nil
}

func nextField(text []byte) (field, rest []byte) {
	start := 0
	for start < len(text) && (text[start] == ' ' || text[start] == '\t') {
		start++
	}
	end := start
	for end < len(text) && text[end] != ' ' && text[end] != '\t' {
		end++
	}
	return text[start:end], text[end:]
}

func quote(field []byte) string { return names.Quote(string(field)) }

func (d *Data) addEntry(field []byte) error {
	const mostDigits = 18 // that cannot overflow
	index, colon := decimal.AppendDigits(0, field, 0)
	switch {
	case colon == 0 && bytes.HasPrefix(field, []byte("qid:")):
		d.HasQueries = true
		return nil
	case colon == 0 || colon == len(field) || field[colon] != ':':
		return fmt.Errorf("%s is not index:value, with a whole number that is not negative for the index", quote(field))
	case index > MaxIndex || colon > mostDigits:
		return fmt.Errorf("the index in %s is past the limit of %d; number the columns from 1", quote(field), MaxIndex)
	}
	value, err := decimal.ParseFloat(field[colon+1:])
	if err != nil || !num.Finite(value) {
		return fmt.Errorf("the value in %s is not a finite number", quote(field))
	}
	if value != 1 && d.values == nil {
		d.values = slices.Repeat([]float64{1}, len(d.entries))
	}
	d.entries = append(d.entries, int32(index))
	if d.values != nil {
		d.values = append(d.values, value)
	}
	if index == 0 {
		return d.setBase(ZeroBased)
	}
	return nil
}

// sortRow puts the entries from start on in order, and refuses an index that repeats.
func (d *Data) sortRow(start int) error {
	row := sparseRow{indices: d.entries[start:]}
	if d.values != nil {
		row.values = d.values[start:]
	}
	if !slices.IsSorted(row.indices) {
		sort.Sort(row)
	}
	for k := 1; k < len(row.indices); k++ {
		if row.indices[k] == row.indices[k-1] {
			return fmt.Errorf("the index %d is given twice; keep one value, or their sum", row.indices[k])
		}
	}
	return nil
}

// A sparseRow sorts by index. Its values are nil if all are 1.
type sparseRow struct {
	indices []int32
	values  []float64
}

func (r sparseRow) Len() int           { return len(r.indices) }
func (r sparseRow) Less(a, b int) bool { return r.indices[a] < r.indices[b] }

func (r sparseRow) Swap(a, b int) {
	r.indices[a], r.indices[b] = r.indices[b], r.indices[a]
	if r.values != nil {
		r.values[a], r.values[b] = r.values[b], r.values[a]
	}
}
