package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/farrier/farrier/compact"
	"github.com/farrier/farrier/internal/subset"
	"github.com/farrier/farrier/svmlight"
)

// labelColumn names the labels of an svmlight file.
const labelColumn = "y"

var svmlightName = regexp.MustCompile(`(?i)\.(svm|libsvm|svmlight)(\.gz|\.bz2)?$`)

// isSVMLight goes by a file's name, or else by the first of the bytes that [Input.Scan] gives.
func isSVMLight(name string, content io.Reader) bool {
	start, _ := content.(interface{ Peek(int) ([]byte, error) }).Peek(1 << 16) // reading meets any error again
	return svmlightName.MatchString(name) || svmlight.Recognize(start)
}

// readSVMLight reads a file as a block, with a table in which each label is on the line that it has in the file.
func readSVMLight(content io.Reader, name string) (*block, error) {
	data, err := svmlight.Read(content, name)
	if err != nil {
		return nil, err
	} else if len(data.Indices) == 0 {
		return nil, fmt.Errorf("%s has no predictors: no line has an index:value", name)
	}
	b := &block{
		Block: Block{Format: SVMLight, Base: data.Base}, file: name, noun: "column",
		names: data.Names(), lines: data.Lines, rows: subset.All(len(data.Lines)),
		bytes: func(int, int) int64 { return 0 }, // the file has been read already, and took more
		read: func(_ context.Context, rows, columns []int) (*compact.Matrix, error) {
			return data.Matrix(rows, subset.At(data.Indices, columns))
		},
	}
	last := 0
	for i, line := range data.Lines {
		b.labels = append(b.labels, strings.Repeat("\n", line-last-1)...)
		b.labels, last = append(strconv.AppendFloat(b.labels, data.Labels[i], 'g', -1, 64), '\n'), line
	}
	if b.Base == svmlight.ZeroBased {
		b.notes = append(b.notes, "the indices count from 0, so the first column is x0")
	}
	if data.HasQueries {
		b.notes = append(b.notes, "the query identifiers (qid) are ignored")
	}
	return b, nil
}

// readSVMLight is [NewData.Read] for an svmlight file.
func (n *NewData) readSVMLight(content io.Reader, use func(NewRow) error) error {
	fitted := n.Coding.block
	if fitted.Format != SVMLight {
		return fmt.Errorf("%s is an svmlight file, but the run was not fitted to one; "+
			"give new rows in the same form", n.file)
	}
	if slices.ContainsFunc(n.Keep, func(name string) bool { return !strings.EqualFold(name, labelColumn) }) {
		return Advise("[Keep] can name only the labels of an svmlight file, which are called %s", labelColumn)
	}
	data, err := svmlight.Read(content, n.file)
	if err != nil {
		return err
	}
	indices, err := n.fittedIndices(data.Base)
	if err != nil {
		return err
	}
	n.Block, err = data.Matrix(nil, indices)
	for _, index := range data.Indices {
		if _, known := slices.BinarySearch(indices, index); !known {
			n.NewColumns++
		}
	}
	if n.NewColumns > 0 {
		n.warn("ignored %d of the file's %d columns, which are not in the fit", n.NewColumns, len(data.Indices))
	}
	n.Kept = slices.Repeat([]string{labelColumn}, len(n.Keep))
	for i := 0; i < len(data.Lines) && err == nil; i++ {
		row := NewRow{Line: data.Lines[i]}
		row.X, row.Kept = []float64{}, slices.Repeat([]string{fmt.Sprint(data.Labels[i])}, len(n.Keep))
		err = use(row)
	}
	return err
}

// fittedIndices returns those that the fit's columns have in a file with the given base.
func (n *NewData) fittedIndices(base svmlight.Base) ([]int, error) {
	const zero, one, unknown = svmlight.ZeroBased, svmlight.OneBased, svmlight.UnknownBase
	fitted, shift := n.Coding.block, 0
	switch {
	case fitted.Base == zero && base == one:
		shift = 1
	case fitted.Base == one && base == zero:
		shift = -1
	case fitted.Base == zero && base == unknown:
		n.warn("%s does not say where its indices start, so they count from 0 as the fit's do; "+
			"if they count from 1, start it with the line %q", n.file, one.Comment())
	case fitted.Base == unknown && base == zero:
		return nil, fmt.Errorf("the indices of %s count from 0, but the fitted file had no index 0, "+
			"so its own probably count from 1; write this file from 1 too, or start the fitted file "+
			"with the line %q or %q and fit it again", n.file, one.Comment(), zero.Comment())
	}
	indices := make([]int, len(fitted.names))
	for k, name := range fitted.names {
		index, err := strconv.Atoi(strings.TrimPrefix(name, "x"))
		if err != nil {
			return nil, errors.New("the run's folder is damaged: its predictor is not that of an svmlight file")
		}
		indices[k] = index + shift
	}
	return indices, nil
}
