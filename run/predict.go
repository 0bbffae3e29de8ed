package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/farrier/farrier/internal/subset"
	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/table"
)

// PredictOptions adjust [Model.PredictTable].
type PredictOptions struct {
	Sheet string   // of a workbook
	Keep  []string // columns to copy beside the predictions, such as an identifier
}

// PredictTable predicts each row of a table, in order, with 90% intervals. Columns
// and levels match by name, and columns that the fit does not use may hold anything.
// A level that the fit has not seen is an error.
//
// A row that lacks a value gets an empty prediction, and so does an empty row
// above the last, so that none is shifted. Only a blank line is no row, unless the table has one column.
func (m *Model) PredictTable(ctx context.Context, data Input, options PredictOptions) (*Predictions, error) {
	src, err := openSource(data, options.Sheet)
	if err != nil {
		return nil, err
	}
	defer src.close()
	src.lastPass()
	p := &predicting{Model: m, file: data.Path, out: &Predictions{}}
	err = src.scan(ctx, func(text io.Reader) error {
		reader, err := table.NewReader(io.TeeReader(text, p.blanks.watch()), data.Path, table.Options{Sheet: options.Sheet})
		if err != nil {
			return nameFlag(err)
		}
		defer func() { _ = reader.Close() }() // it was only read
		return p.read(ctx, reader, options.Keep)
	})
	if err != nil {
		return nil, err
	}
	return p.out, nil
}

// predicting is one pass of a model over a table.
type predicting struct {
	*Model
	file   string
	out    *Predictions
	blanks blankLines

	x, offsets  []float64 // of the rows that wait
	rows, lines []int     // their places in out, and in the file

	firstEmpty, filled int // the line of the first empty prediction; the values that were filled in
}

func (p *predicting) read(ctx context.Context, reader *table.Reader, keep []string) error {
	var types []table.Type
	for _, in := range p.inputs {
		types = append(types, in.tableType())
	}
	if p.offset != nil {
		types = append(types, p.offset.tableType())
	}
	names, kept := reader.Columns(), make([]int, len(keep))
	for k, name := range keep {
		var err error
		if kept[k], err = reader.Find(name); err != nil {
			return err
		}
	}
	p.out.Kept = subset.At(names, kept)
	next := reader.HeaderLine() + 1 + lineBreaks(names...) // the line on which a row is due
	if err := reader.Expect(types); err != nil {
		return err
	}
	for reader.Next() {
		for ; next < reader.Line(); next++ {
			if len(names) == 1 || !p.blanks.has(next) {
				p.skip(next, make([]string, len(kept)))
			}
		}
		next = reader.Line() + 1
		for j := range names {
			next += lineBreaks(reader.Text(j))
		}
		cells := make([]string, len(kept))
		for k, j := range kept {
			cells[k] = reader.Text(j)
		}
		if err := p.take(reader, cells); err != nil {
			return err
		}
		if len(p.rows) == 256 || len(p.x) >= batchValues {
			if err := cmp.Or(context.Cause(ctx), p.flush()); err != nil {
				return err
			}
		}
	}
	if err := reader.Err(); err != nil {
		return err
	}
	p.warn(reader.Notes())
	return p.flush()
}

func lineBreaks(cells ...string) (count int) {
	for _, cell := range cells {
		count += strings.Count(cell, "\n")
	}
	return count
}

func (p *predicting) skip(line int, cells []string) {
	p.out.Rows, p.out.Empty = append(p.out.Rows, Prediction{Empty: true, Kept: cells}), p.out.Empty+1
	p.firstEmpty = cmp.Or(p.firstEmpty, line)
}

func (p *predicting) take(reader *table.Reader, cells []string) error {
	values, row, offset := reader.Row(), make([]float64, p.width), 0.0
	if p.offset != nil {
		offset = values[len(p.inputs)]
	}
	complete, filled := !math.IsNaN(offset), 0
	for k, in := range p.inputs {
		switch row[in.place] = values[k]; {
		case math.IsNaN(values[k]) && in.Fill != nil:
			row[in.place], filled = *in.Fill, filled+1
		case math.IsNaN(values[k]):
			complete = false
		case in.Levels != nil && !in.seen[int(values[k])]:
			j, _ := reader.Find(in.Name) // Expect found it
			return &table.Error{File: p.file, Line: reader.Line(), Column: j + 1, Name: in.Name,
				Err: fmt.Errorf("%w %s: only rows that the fit left out had it", table.ErrLevel, quote(in.Levels[int(values[k])]))}
		}
	}
	if !complete {
		p.skip(reader.Line(), cells)
		return nil
	}
	p.x, p.offsets, p.filled = append(p.x, row...), append(p.offsets, offset), p.filled+filled
	p.rows, p.lines = append(p.rows, len(p.out.Rows)), append(p.lines, reader.Line())
	p.out.Rows = append(p.out.Rows, Prediction{Kept: cells})
	return nil
}

func (p *predicting) flush() error {
	if len(p.rows) == 0 {
		return nil
	}
	predict := func(from, to int) ([]regress.Prediction, error) {
		return p.Predict(mat.NewDense(to-from, p.width, p.x[from*p.width:to*p.width]), p.offsets[from:to], 0.9)
	}
	predictions, err := predict(0, len(p.rows))
	if err != nil {
		for i, line := range p.lines { // to find the line at fault
			if _, err := predict(i, i+1); err != nil {
				return &table.Error{File: p.file, Line: line, Err: cmp.Or(errors.Unwrap(err), err)}
			}
		}
		return err
	}
	for i, row := range p.rows {
		p.out.Rows[row].Prediction = predictions[i]
	}
	p.x, p.offsets, p.rows, p.lines = p.x[:0], p.offsets[:0], p.rows[:0], p.lines[:0]
	return nil
}

func (p *predicting) warn(notes []string) {
	warnings := slices.DeleteFunc(notes, func(note string) bool {
		return strings.HasPrefix(note, "skipped") && strings.Contains(note, "empty row")
	})
	if p.out.Empty > 0 {
		warnings = append(warnings, fmt.Sprintf("%d of %d rows lack a value, so their predictions are empty; the first is on line %d",
			p.out.Empty, len(p.out.Rows), p.firstEmpty))
	}
	if p.filled > 0 {
		warnings = append(warnings, fmt.Sprintf("missing values replaced by their column's mean in the fit: %d", p.filled))
	}
	if !p.Manifest.Converged {
		warnings = append(warnings, "the run has not converged, so these predictions cannot be trusted")
	}
	p.out.Warnings, p.out.Positive = warnings, p.Manifest.Settings.Positive
}
