// Package svmlight reads the sparse text format of SVMlight and LIBSVM into a [compact.Matrix].
//
// Each line is a row. It has a label, and then index:value for each value that is not zero, with spaces between:
//
//	+1 qid:3 2:0.5 17:1 # a comment
//
// The indices may be in any order, and may count from 0 or from 1; see [Base]. A query's identifier,
// qid, is ignored. A line may lack its label, as rows to be predicted do. The text may be compressed by gzip or bzip2.
//
// These are errors: an index that is twice in a line or is past [MaxIndex], a value that
// is not a finite number, a line of over [MaxLineBytes], and several labels on one line.
package svmlight

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/farrier/farrier/compact"
	"github.com/farrier/farrier/internal/subset"
)

// The limits on a file.
const (
	MaxIndex     = 1 << 26
	MaxLineBytes = 64 << 20
)

// A Base says where a file's indices start. The index 0 shows that, and so does scikit-learn's comment
// "# Column indices are zero-based" or "one-based". Without either, the first column may merely be empty.
type Base string

// The bases of a file.
const (
	UnknownBase Base = ""
	ZeroBased   Base = "zero-based"
	OneBased    Base = "one-based"
)

// Comment returns the line with which a file states a known base.
func (b Base) Comment() string { return "# Column indices are " + string(b) }

// Data are the rows of a file.
type Data struct {
	Labels []float64 // NaN for a line without one
	Lines  []int     // of each row, from 1

	// Indices lists those that occur, in order and as they are written.
	// Memory grows with their number, and not with the largest.
	Indices []int
	Base    Base
	// HasQueries says that some line had a qid.
	HasQueries bool

	ends    []int     // of each row's entries
	entries []int32   // the indices, in order within each row
	values  []float64 // nil while all are 1
}

// Read reads all of src. The name stands for the file in errors.
func Read(src io.Reader, name string) (*Data, error) {
	lines, err := newScanner(src)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	d, number := &Data{}, 1
	for ; lines.Scan(); number++ {
		if err := d.addLine(lines.Bytes(), number); err != nil {
			if lines.Err() != nil { // the line is cut short, and the cause is below
				break
			}
			return nil, fmt.Errorf("%s, line %d: %w", name, number, err)
		}
	}
	switch err := lines.Err(); {
	case err == bufio.ErrTooLong: //nolint:errorlint // the scanner does not wrap it
		return nil, fmt.Errorf("%s, line %d: it is longer than the limit of %d MiB", name, number, MaxLineBytes>>20)
	case err != nil:
		return nil, fmt.Errorf("%s, line %d: the file is cut short or cannot be read: %w", name, number, err)
	case len(d.Lines) == 0:
		return nil, fmt.Errorf("%s has no rows", name)
	}
	d.Indices = setOf(d.entries).members()
	return d, nil
}

// newScanner returns the lines of a text that may be compressed.
func newScanner(src io.Reader) (_ *bufio.Scanner, err error) {
	buffered := bufio.NewReader(src)
	src = buffered
	switch start, _ := buffered.Peek(3); { // the scanner meets any error again
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		src, err = gzip.NewReader(src)
		if err != nil {
			return nil, fmt.Errorf("the compressed file is damaged: %w", err)
		}
	case string(start) == "BZh":
		src = bzip2.NewReader(src)
	}
	lines := bufio.NewScanner(transform.NewReader(src, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<16), MaxLineBytes)
	lines.Split(splitLines)
	return lines, nil
}

// splitLines is [bufio.ScanLines] that also ends a line at a lone carriage return.
func splitLines(text []byte, atEnd bool) (advance int, line []byte, err error) {
	advance, line, err = bufio.ScanLines(text, atEnd)
	if advance == 0 {
		line = bytes.TrimSuffix(text, []byte{'\r'})
	}
	if end := bytes.IndexByte(line, '\r'); end >= 0 {
		return end + 1, line[:end], nil
	} else if advance == 0 {
		return 0, nil, nil
	}
	return advance, line, err
}

var (
	rowStart = regexp.MustCompile(`^\s*[-+]?[\d.]+([eE][-+]?\d+)?\s+(qid|\d+):[-+]?[\d.]+([eE][-+]?\d+)?(\s|$)`)
	noValues = regexp.MustCompile(`^\s*([-+]?[\d.]+\s*)?(#|$)`)
)

// Recognize reports whether the first bytes of a file are in this format, for a file whose name does not say so.
func Recognize(start []byte) bool {
	lines, err := newScanner(bytes.NewReader(start))
	for err == nil && lines.Scan() {
		if !noValues.Match(lines.Bytes()) {
			return rowStart.Match(lines.Bytes())
		}
	}
	return false
}

// Names returns a name for each of the Indices, such as x7 for the index 7.
func (d *Data) Names() []string {
	names := make([]string, len(d.Indices))
	for j, index := range d.Indices {
		names[j] = "x" + strconv.Itoa(index)
	}
	return names
}

// Matrix returns some rows, or all if rows is nil, with a column for each of some indices, which must be in increasing
// order. Nil stands for all the Indices. To predict, give it the Indices of the fitted data, moved
// by one if the two have different bases: it leaves any others out.
func (d *Data) Matrix(rows, indices []int) (*compact.Matrix, error) {
	if indices == nil {
		indices = d.Indices
	}
	if len(indices) == 0 {
		return nil, errors.New("svmlight: there are no indices, so the matrix would have no columns")
	}
	for j, index := range indices {
		if index < 0 || index > MaxIndex || j > 0 && index <= indices[j-1] {
			return nil, fmt.Errorf("svmlight: the indices must increase, from 0 to %d, and one is %d", MaxIndex, index)
		}
	}
	if rows == nil {
		rows = subset.All(len(d.ends))
	}
	builder, set := compact.NewRowBuilder(len(indices)), setOf(indices)
	var columns []int32
	var values []float64
	for _, i := range rows {
		if i < 0 || i >= len(d.ends) {
			return nil, fmt.Errorf("svmlight: row %d is not from 0 to %d", i, len(d.ends)-1)
		}
		columns, values = columns[:0], values[:0]
		for k := d.start(i); k < d.ends[i]; k++ {
			if j, wanted := set.rank(d.entries[k]); wanted {
				columns, values = append(columns, j), append(values, d.value(k))
			}
		}
		builder.SparseRow(columns, values)
	}
	return builder.Matrix()
}

func (d *Data) start(row int) int {
	if row == 0 {
		return 0
	}
	return d.ends[row-1]
}

func (d *Data) value(entry int) float64 {
	if d.values == nil {
		return 1
	}
	return d.values[entry]
}

// An indexSet is a set of indices, as bits, that can tell each one's place among them.
type indexSet struct {
	words  []uint64
	before []int32 // the members in earlier words
}

func setOf[T int | int32](indices []T) (s indexSet) {
	for _, index := range indices {
		if w := int(index / 64); w >= len(s.words) {
			s.words = append(s.words, make([]uint64, w+1-len(s.words))...)
		}
		s.words[index/64] |= 1 << (index % 64)
	}
	s.before = make([]int32, len(s.words)+1)
	for w, word := range s.words {
		s.before[w+1] = s.before[w] + int32(bits.OnesCount64(word))
	}
	return s
}

func (s indexSet) rank(index int32) (place int32, isMember bool) {
	w, bit := int(index/64), uint64(1)<<(index%64)
	if w >= len(s.words) {
		return 0, false
	}
	return s.before[w] + int32(bits.OnesCount64(s.words[w]&(bit-1))), s.words[w]&bit != 0
}

func (s indexSet) members() (indices []int) {
	for w, word := range s.words {
		for ; word != 0; word &= word - 1 {
			indices = append(indices, 64*w+bits.TrailingZeros64(word))
		}
	}
	return indices
}
