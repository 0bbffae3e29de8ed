package table

import (
	"cmp"
	"errors"
	"hash/maphash"
	"io"
	"math"
	"slices"

	"github.com/farrier/farrier/internal/decimal"
)

// Reader reads a table in one pass. Choose columns with [Reader.Select] or
// [Reader.Expect], call [Reader.Next] until it is false, and check [Reader.Err]:
// only then is it certain that the rows were what they seemed.
type Reader struct {
	file    string
	options Options
	sheet   *sheet       // nil for a text file
	parquet *parquetText // likewise
	opened  io.Closer    // the file of Open
	scanner scanner
	err     error // errEnd after a complete pass
	ragged  bool  // it is reading a Grid

	header      []string // as in the file; nil if it has none
	headerLine  int
	widest      int // the most cells in a row, with the empty ones at the right
	hasRowNames bool
	names       []string
	byName      map[string][]int

	columns     []column
	mark        byte // the decimal mark; 0 until a number shows it
	markAssumed bool
	seen        map[uint64]struct{} // hashes of the values in Identifier columns
	seed        maphash.Seed
	levelBytes  int  // of all columns, as MaxLevelBytes counts them
	expecting   bool // the columns were chosen by Expect

	admitsLevels      bool
	hasNumbers        bool      // the leading records hold some number
	hasProse          bool      // most of the leading records start like a footnote
	startsWithNumbers bool      // the first row starts with a number
	writesNA          bool      // some numeric column has NA for a missing value
	missingNumbers    []float64 // among the options' missing values
	totals            totals
	passed            []int // the lines of the rows without values just above the current one

	// These have an element for each selected column.
	selected []int
	plain    []bool // the column's numbers need no conversion or check beyond decimal.ParsePlain
	row      []float64
	sums     []float64
	spans    []span

	rows, line int

	notes                                           []string
	omitsEmptyRowsNote                              bool
	examples                                        [len(remarkTexts)]sighting
	emptyRows, repeatedHeaders, longRows, totalRows occurrences
}

// Require says, before Select, that these columns are wanted as numbers, as a
// response is. Any text in them is an error, and none is an identifier by its name.
func (r *Reader) Require(columns ...int) { r.declare(asNumber, columns) }

// Categorize says, before Select, that these columns are categorical whatever they
// hold: numbers, TRUE and FALSE, dates, or text that never repeats.
func (r *Reader) Categorize(columns ...int) { r.declare(asCategories, columns) }

// Group is [Reader.Categorize] for columns that say which group a row is in. They may have more than
// [MaxLevels], and case tells them apart by default if two are codes such as aB3x and Ab3x.
// If a column has both 1.1 and 1.10, those are two groups.
func (r *Reader) Group(columns ...int) {
	r.Categorize(columns...)
	for _, j := range columns {
		r.columns[j].levels.groups = true
	}
}

// Include says, before Select, that these columns were asked for by name. Their
// values decide their kind, so that none is an identifier by its name.
func (r *Reader) Include(columns ...int) { r.declare(asVariable, columns) }

// Label says, before Select, that these columns name the rows, and are to be read with
// [Reader.Text]. They are identifiers even if they hold numbers or repeat.
func (r *Reader) Label(columns ...int) { r.declare(asLabels, columns) }

func (r *Reader) declare(u use, columns []int) {
	for _, j := range columns {
		if c := &r.columns[j]; u != asVariable || c.use == asFound {
			c.use = u
		}
	}
}

var errSelected = errors.New("table: the columns have already been selected")

// Select chooses the columns of [Reader.Row], by index and in order. The others
// are not read and may hold anything. It may be called once, before Next; without
// it every column is read. It fails if two of the columns have the same name.
func (r *Reader) Select(columns []int) error {
	if r.selected != nil {
		return errSelected
	} else if r.err != nil {
		return r.err
	}
	n := len(columns)
	r.selected = append(make([]int, 0, n), columns...)
	r.plain, r.row, r.sums = make([]bool, n), make([]float64, n), make([]float64, n)
	r.spans, r.totals.starts = slices.Repeat([]span{{math.Inf(1), math.Inf(-1)}}, n), []tally{r.tally()}
	if r.options.MissingValues != nil { // no value is outside these, so none is taken for a code
		r.spans = slices.Repeat([]span{{math.Inf(-1), math.Inf(1)}}, n)
	}
	taken := make(map[string]int, n)
	for _, j := range columns {
		if other, ok := taken[r.names[j]]; ok {
			r.err = r.errorf(r.headerLine, j, "column %d has the same name; rename one of them", other+1)
			return r.err
		}
		taken[r.names[j]] = j
	}
	r.err = r.survey()
	r.scanner.keep = false
	return r.err
}

// Next moves to the next row. It is false at the end of the file or after an error.
func (r *Reader) Next() bool {
	if r.selected == nil {
		all := make([]int, len(r.names))
		for j := range all {
			all[j] = j
		}
		r.err = r.Select(all)
	}
	if r.err != nil {
		return false
	}
	r.err = r.nextRecord()
	if r.err == nil {
		r.err = r.readRow()
	} else if errors.Is(r.err, errEnd) {
		r.err = r.finish()
	}
	return r.err == nil
}

// Row returns the selected columns of the current row, with NaN for a missing
// value. A column that is not numeric is NaN too, unless [Reader.Expect] gave its levels.
// The next call of Next overwrites it, and the caller must not change it.
func (r *Reader) Row() []float64 { return r.row }

// Text returns the current row's cell in any column, selected or not, without
// quotes and surrounding spaces. It is empty if there is no current row.
func (r *Reader) Text(column int) string {
	if r.rows == 0 || r.err != nil {
		return ""
	}
	return unescape(r.scanner.cells[column])
}

// Line returns the line on which the current row starts, or its row in a sheet or a Parquet file, from 1.
func (r *Reader) Line() int { return r.line }

// Passed returns, after [Reader.Expect], the lines of the rows that were skipped between the current
// row and the one before. A blank line in a text is no row, unless the table has one column.
func (r *Reader) Passed() []int { return r.passed }

// Err returns the [*Error] that stopped Next, or nil. A file without rows is an error.
func (r *Reader) Err() error {
	if errors.Is(r.err, errEnd) {
		return nil
	}
	return r.err
}

// Kind returns what a column holds. It is known from the leading rows after Select
// and final after the last row. In between, Number never changes; Empty can become any
// kind; and text is Identifier or Date until a value repeats, and Categorical from then
// on. At the end, Identifier or Categorical can become Text.
func (r *Reader) Kind(column int) Kind { return r.columns[column].kind }

// IsConstantText reports whether every row so far has had one and the same text in a column.
func (r *Reader) IsConstantText(column int) bool {
	c := &r.columns[column]
	return c.texts > 0 && c.texts == r.rows && len(c.levels.byKey) == 1
}

// nextRecord moves to the next record that is a row of data.
func (r *Reader) nextRecord() error {
	s, n := &r.scanner, len(r.names)
	empty := r.emptyRows // those after the last row are not worth a note
	for r.passed = r.passed[:0]; ; {
		if err := s.next(); err != nil {
			return err
		}
		switch {
		case extent(s.cells) == 0:
			empty.add(s.line)
		case r.isHeader(s.cells):
			r.repeatedHeaders.add(s.line)
		default:
			skip, err := r.checkRecord(empty != r.emptyRows)
			if err != nil {
				return err
			}
			r.emptyRows = empty
			if !skip {
				r.line = s.line
				return nil
			}
		}
		if r.expecting && (len(s.cells) > 1 || n == 1 || r.sheet != nil) {
			r.passed = append(r.passed, s.line)
		}
	}
}

// checkRecord reports whether a record with values is a row of totals, and returns errEnd at footnotes.
func (r *Reader) checkRecord(afterGap bool) (skip bool, err error) {
	s, n := &r.scanner, len(r.names)
	if r.rows > 0 {
		if found, err := r.skipFootnotes(n, afterGap); found || err != nil {
			return false, cmp.Or(err, errEnd)
		}
	}
	switch used := extent(s.cells); {
	case r.header == nil && (len(s.cells) < n || used > n || len(s.cells) > r.widest):
		return false, r.errorf(s.line, noColumn, "the row has %s, where the leading rows have %d",
			count(len(s.cells), "cell"), n)
	case len(s.cells) < n:
		return false, r.errorf(s.line, len(s.cells),
			"the row ends before this column: it has %s, starting with %s, and the header on line %d has %d",
			count(len(s.cells), "cell"), quote(s.cells[0]), r.headerLine, n)
	case used > n && r.sheet != nil:
		return false, r.errorf(s.line, used-1, "%s is in a column that the header on line %d does not name",
			quote(s.cells[used-1]), r.headerLine)
	case used > n || len(s.cells) > r.widest:
		return false, r.errorf(s.line, n,
			"the row has %d cells and the header on line %d has %s; "+
				"is a name missing, or is there an unquoted %q in a value?",
			len(s.cells), r.headerLine, count(n, "name"), s.sep)
	}
	if _, known := slices.BinarySearch(r.totals.lines, s.line); known {
		return true, nil
	}
	if skip, err := r.skipTotals(); skip || err != nil {
		return skip, err
	}
	if s.at.lines > s.line {
		r.longRows.add(s.line)
	}
	if r.columns[0].kind == Unread && isTotalLabel(s.cells[0]) {
		r.totalRows.add(s.line)
	}
	return false, nil
}

func (r *Reader) readRow() error {
	n := len(r.selected)
	cells, row, sums, spans, plain := r.scanner.cells, r.row[:n], r.sums[:n], r.spans[:n], r.plain[:n]
	for i, j := range r.selected {
		value, ok := decimal.ParsePlain(cells[j], r.mark)
		if !ok || !plain[i] {
			var err error
			value, err = r.readCell(j, cells[j])
			if err != nil {
				return err
			}
			c := &r.columns[j]
			plain[i] = c.kind == Number && c.first.line > 0 && c.unit == 0 && r.options.Reserved == nil &&
				c.codes == nil && r.missingNumbers == nil && (c.expected == nil || c.expected.Unit != Truth)
		}
		row[i] = value
		if !math.IsNaN(value) {
			sums[i] += value
		}
		if s := &spans[i]; value < s.low || value > s.high {
			r.extend(i, value)
		}
	}
	r.rows++
	return r.checkBareTotals()
}

// finish makes the checks that need the whole file, and returns errEnd if they pass.
func (r *Reader) finish() error {
	if r.rows == 0 {
		return r.errorf(r.headerLine, noColumn, "there are no rows below the header")
	}
	for i, j := range r.selected {
		if err := cmp.Or(r.settle(j), r.checkReserved(i), r.settleCodes(i)); err != nil {
			return err
		}
	}
	r.noteCodes()
	return cmp.Or(r.checkTotals(), errEnd)
}
