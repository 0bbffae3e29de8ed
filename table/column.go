package table

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
)

// Kind is what a column holds.
type Kind uint8

// The kinds of column.
const (
	Unread      Kind = iota // not selected
	Empty                   // nothing but missing values
	Number                  // numbers, or TRUE and FALSE
	Identifier              // text with all values distinct, row names, or a column named id
	Date                    // dates or times, all distinct
	Categorical             // text that repeats, or anything that was declared so
	Text                    // text that could be several things, so that the user must decide
	Nested                  // the lists, maps or structures of a Parquet file
)

// String names the kind in lower case.
func (k Kind) String() string {
	return [...]string{"unread", "empty", "number", "identifier", "date", "categorical", "text", "nested"}[k]
}

// A use is what a column has been declared to be.
type use uint8

const (
	asFound      use = iota
	asVariable       // as found, but never an identifier by its name
	asNumber         // any text is an error
	asCategories     // every value is a level
	asLabels         // an identifier, whatever it holds
)

// A sighting is a cell kept for a message. Its line is 0 if there is none.
type sighting struct {
	line int
	cell string
}

func (s *sighting) keepFirst(line int, cell []byte) {
	if s.line == 0 {
		*s = sighting{line, string(cell)}
	}
}

func (s sighting) suchAs() string { return fmt.Sprintf("such as %s on line %d", quote(s.cell), s.line) }

// A column is what is known so far of one column.
type column struct {
	kind     Kind
	use      use
	expected *Type // from an earlier pass
	named    bool  // it is an identifier by its name, whatever it holds
	allText  bool  // the leading rows have text and no number
	numerals bool  // it is stored as text or as categories, so its numbers are codes
	unit     rune
	first    sighting // the first number of a Number column, or the first text of another
	noted    remarks  // the conversions that its cells have needed

	suspects []code    // values that could be codes for a missing value
	codes    []float64 // those that are
	reserved sighting  // the first of [Options.Reserved]

	// The rest is kept while the column is not a Number.
	numbers, texts, nones int             // cells
	missingWords          map[string]*int // the rows with each missing value that could be a level
	look                  Kind            // as lookOf gives it for most of the texts
	levels                levelSet
	totals                occurrences // of cells such as "Total"
	total                 string      // the first of them
	whyText               string      // the reason that its kind is Text
}

// lookOf returns the kind of a column of distinct texts like this one. That is Text for a quantity such as "12 kg".
func lookOf(cell []byte) Kind {
	switch {
	case datePattern.Match(cell):
		return Date
	case quantityPattern.Match(cell):
		return Text
	}
	return Identifier
}

// startText gives its first kind to a column whose texts have a look. It becomes Text only at the end.
func (c *column) startText(look Kind) {
	c.look, c.kind = look, Identifier
	if look == Date {
		c.kind = Date
	}
}

// readCell reads any cell of column j, and checks it against what is known of the column.
func (r *Reader) readCell(j int, cell []byte) (float64, error) {
	c, line := &r.columns[j], r.scanner.line
	switch {
	case len(cell) == 0:
		return math.NaN(), nil
	case c.use == asCategories && c.expected != nil:
		return r.readLevel(j, cell)
	case c.named && r.findsTotals() && isTotalLabel(cell):
		return 0, r.totalsError(j, line, string(cell))
	case c.use == asLabels:
		c.first.keepFirst(line, cell)
		return math.NaN(), r.checkLevel(j, cell)
	case c.named:
		c.first.keepFirst(line, cell)
		return math.NaN(), nil
	}
	if s := c.levels.byCell[string(cell)]; s != nil && s.word && c.kind == Categorical {
		s.rows++
		c.texts++
		return math.NaN(), nil
	}
	if c.kind == Number {
		if signed, bracketed := r.unbracket(cell); bracketed {
			r.remark(c, brackets, cell)
			cell = signed
		}
	}
	got, mark := r.read(cell)
	if c.numerals && got.class == numberCell {
		r.remark(c, numerals, cell)
		got.class = textCell
	}
	switch {
	case got.class == missingCell && c.kind != Number && r.isLevelWord(cell): // a level, if the column has any
		c.nones++
		if isOneOf(cell, "none") {
			r.remark(c, nones, cell)
		}
		r.gather(&c.levels, cell)
		return math.NaN(), r.checkLevelCount(j)
	case got.class == missingCell:
		r.remarkMissing(c, cell)
		r.countMissingWord(c, cell)
		if r.options.Reserved != nil && classOf(cell) == numberCell {
			c.reserved.keepFirst(line, cell)
		}
		return math.NaN(), nil
	case got.class == textCell && !isText(cell):
		return 0, r.checkLevel(j, cell)
	case c.kind == Empty && (got.class == numberCell || c.use == asNumber):
		c.kind = Number
	case c.kind == Empty:
		c.startText(lookOf(cell))
	}
	switch {
	case c.kind != Number:
		return math.NaN(), r.readText(j, cell, got.class)
	case got.class == numberCell:
		return r.readNumber(j, cell, got, mark)
	}
	return 0, r.strayText(j, sighting{line, string(cell)})
}

// readText takes a value of a column that is not numeric.
func (r *Reader) readText(j int, cell []byte, class class) error {
	c, line := &r.columns[j], r.scanner.line
	if isFormulaError(cell) {
		return r.checkLevel(j, cell)
	}
	if class == numberCell {
		c.numbers++
	} else {
		c.texts++
		c.first.keepFirst(line, cell)
	}
	isTotal := isTotalLabel(cell)
	if isTotal {
		c.totals.add(line)
		c.total = cmp.Or(c.total, string(cell))
	}
	if r.gather(&c.levels, cell) || c.kind != Categorical && r.seenBefore(j, cell) {
		c.kind = Categorical
		if s := c.levels.byCell[string(cell)]; s != nil {
			s.word = class == textCell && !isTotal
		}
	}
	return r.checkLevelCount(j)
}

func (r *Reader) checkLevelCount(j int) error {
	c := &r.columns[j]
	if c.kind != Categorical || !c.levels.full {
		return nil
	}
	if c.use != asCategories && c.numbers >= c.texts {
		return r.strayText(j, c.first)
	}
	return r.errorf(r.scanner.line, j, "the column is past the limit of %d levels "+
		"(or of %d MiB for the levels of all columns); leave it out, or group its values", MaxLevels, MaxLevelBytes>>20)
}

// readNumber takes a number from readAny, and holds it to the file's decimal mark and the column's unit.
func (r *Reader) readNumber(j int, cell []byte, got reading, mark byte) (float64, error) {
	c, line := &r.columns[j], r.scanner.line
	if mark == eitherMark {
		if r.mark == 0 {
			r.assumeMark(cell)
		}
		got = readAs(cell, r.mark)
		if got.grouped && r.markAssumed {
			return 0, r.errorf(line, j, "%s could be a fraction or thousands, and nothing above shows which; "+
				"save the file with commas between columns and numbers written like 1234.5", quote(cell))
		}
	} else if mark != 0 {
		if r.mark != 0 && mark != r.mark {
			return 0, r.errorf(line, j, "%s does not fit the decimal mark %q of the other numbers", quote(cell), r.mark)
		}
		r.mark = mark
	}
	if math.IsInf(got.value, 0) {
		return 0, r.errorf(line, j, "%s is not a finite number", quote(cell))
	}
	if slices.Contains(c.codes, got.value) {
		r.remark(c, oddMissing, cell)
		return math.NaN(), nil
	}
	if slices.Contains(r.options.Reserved, got.value) {
		r.remark(c, unlisted, cell)
	}
	if c.expected != nil {
		if err := r.checkUnit(j, cell, got); err != nil {
			return 0, err
		}
	}
	if c.first.line == 0 {
		c.first, c.unit = sighting{line, string(cell)}, got.unit
	}
	switch {
	case got.unit != c.unit:
		return 0, r.errorf(line, j, "%s is not the same kind of value as %s on line %d",
			quote(cell), quote(c.first.cell), c.first.line)
	case got.unit == truthValue:
		r.remark(c, truthValues, cell)
	case got.unit == '%':
		r.remark(c, percentages, cell)
	case got.unit != 0:
		r.remark(c, currency, cell)
	}
	if got.grouped {
		r.remark(c, thousands, cell)
	}
	return got.value, nil
}

// usualMark is the decimal mark that goes with the separator.
func (r *Reader) usualMark() byte {
	if r.scanner.sep == ';' {
		return ','
	}
	return '.'
}

// decimalMark is the mark that the file has shown, or else the usual one.
func (r *Reader) decimalMark() byte { return cmp.Or(r.mark, r.usualMark()) }

func (r *Reader) assumeMark(cell []byte) {
	r.mark, r.markAssumed = r.usualMark(), true
	if r.scanner.sep != ',' {
		r.notef("%s on line %d is read as a fraction, not as thousands, and so are numbers like it",
			quote(cell), r.scanner.line)
	}
}

// strayText returns the error for text in a column of numbers, with the likeliest remedy.
func (r *Reader) strayText(j int, s sighting) error {
	hint := "correct it, or leave the cell empty if the value is missing"
	switch {
	case isFormulaError([]byte(s.cell)):
		return r.errorf(s.line, j, "%w", formulaError([]byte(s.cell), "a number"))
	case r.columns[j].allText:
		hint = "neither are the values below it, and this column must be numeric"
	case isTotalLabel([]byte(s.cell)):
		hint = "delete this row of totals"
	case s.line == r.headerLine+1 && r.rows == 0:
		hint += "; if the row holds units or more names, delete it"
	case r.columns[j].use != asNumber:
		hint += "; if the numbers are codes, declare the column categorical"
		return r.errorf(s.line, j, "%w", categoricalError(quote(s.cell)+" is not a number; "+hint))
	}
	return r.errorf(s.line, j, "%s is not a number; %s", quote(s.cell), hint)
}

// remembered is how many values, in all columns together, seenBefore keeps.
const remembered = 500_000

// seenBefore reports whether column j has already held this value.
func (r *Reader) seenBefore(j int, cell []byte) bool {
	key := maphash.Bytes(r.seed, cell) + uint64(j)
	_, seen := r.seen[key]
	if !seen && len(r.seen) < remembered {
		r.seen[key] = struct{}{}
	}
	return seen
}
