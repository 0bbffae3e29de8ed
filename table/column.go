package table

import (
	"hash/maphash"
	"math"
)

// Kind is what a column holds. Only a Number column has values in a row; the others are NaN.
type Kind uint8

// The kinds of column.
const (
	Unread     Kind = iota // not selected
	Empty                  // nothing but missing values
	Number                 // numbers, or TRUE and FALSE
	Identifier             // text with all values distinct, row names, or a column named id
	Date                   // dates or times, all distinct
	Text                   // any other text or dates, and quantities such as "12 kg"
)

// String names the kind in lower case.
func (k Kind) String() string {
	return [...]string{"unread", "empty", "number", "identifier", "date", "text"}[k]
}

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

// A column is what is known so far of one column.
type column struct {
	kind     Kind
	required bool // it must be numeric
	named    bool // it is an identifier by its name, whatever it holds
	allText  bool // the leading rows have text and no number
	unit     rune
	first    sighting // the first number of a Number column, or the first text of another
	noted    remarks
	// Counts of cells, while the column is not a Number.
	numbers, texts int
	copies         int // of the first text
}

// survey judges the selected columns and the decimal mark from the leading rows.
func (r *Reader) survey() error {
	type tally struct{ numbers, texts, dates, quantities, points, commas int }
	const matched = 50 // patterns are slow, so only this many texts in a column meet them
	tallies := make([]tally, len(r.selected))
	err := r.scanner.sample(func(position) {
		cells := r.scanner.cells
		if len(cells) < len(r.names) || r.isHeader(cells) {
			return
		}
		for i, j := range r.selected {
			t := &tallies[i]
			switch got, mark := readAny(cells[j]); {
			case mark == '.':
				t.points++
				t.numbers++
			case mark == ',':
				t.commas++
				t.numbers++
			case got.class == numberCell:
				t.numbers++
			case got.class == textCell:
				if t.texts++; t.texts <= matched {
					switch textKind(cells[j]) {
					case Date:
						t.dates++
					case Text:
						t.quantities++
					}
				}
			}
		}
	})
	points, commas := 0, 0
	for i, j := range r.selected {
		c, t := &r.columns[j], tallies[i]
		c.named = !c.required && (j == 0 && r.hasRowNames || isOneOf([]byte(r.names[j]), "id"))
		c.allText = t.numbers == 0 && t.texts > 1
		switch {
		case c.named:
			c.kind = Identifier
		case t.numbers+t.texts == 0:
			c.kind = Empty
		case t.numbers >= t.texts || c.required:
			c.kind = Number
			points, commas = points+t.points, commas+t.commas
		case 2*t.dates >= min(t.texts, matched):
			c.kind = Date
		case 2*t.quantities >= min(t.texts, matched):
			c.kind = Text
		default:
			c.kind = Identifier
		}
	}
	if commas > points {
		r.mark = ','
	} else if points > 0 {
		r.mark = '.'
	}
	return err
}

// textKind is the kind of a column of distinct texts like this one.
func textKind(cell []byte) Kind {
	switch {
	case datePattern.Match(cell):
		return Date
	case quantityPattern.Match(cell):
		return Text
	}
	return Identifier
}

// readCell reads any cell of column j, and checks it against what is known of the column.
func (r *Reader) readCell(j int, cell []byte) (float64, error) {
	c, line := &r.columns[j], r.scanner.line
	if len(cell) == 0 {
		return math.NaN(), nil
	}
	if c.kind == Identifier && isTotalLabel(cell) {
		return 0, r.errorf(line, j, "%s marks a row of totals; delete the row or, if it is data, leave this column out", quote(cell))
	}
	if c.named {
		c.first.keepFirst(line, cell)
		return math.NaN(), nil
	}
	got, mark := readAny(cell)
	switch {
	case got.class == missingCell:
		if c.kind <= Number && !isOneOf(cell, "na", "nan") {
			r.remark(c, oddMissing, cell)
		}
		return math.NaN(), nil
	case got.class == textCell && !isText(cell):
		return 0, r.errorf(line, j, "%s: %s", quote(cell), notText)
	case c.kind == Empty && (got.class == numberCell || c.required):
		c.kind = Number
	case c.kind == Empty:
		c.kind = textKind(cell)
	}
	switch {
	case c.kind == Number && got.class == numberCell:
		return r.readNumber(j, cell, got, mark)
	case c.kind == Number:
		return 0, r.strayText(j, sighting{line, string(cell)})
	case got.class == numberCell:
		c.numbers++
	default:
		c.texts++
		if c.first.keepFirst(line, cell); c.first.cell == string(cell) {
			c.copies++
		}
	}
	if (c.kind == Identifier || c.kind == Date) && r.seenBefore(j, cell) {
		c.kind = Text
	}
	return math.NaN(), nil
}

// readNumber takes a number from readAny, and holds it to the file's decimal mark and the column's unit.
func (r *Reader) readNumber(j int, cell []byte, got reading, mark byte) (float64, error) {
	c, line := &r.columns[j], r.scanner.line
	if mark == eitherMark {
		if r.mark == 0 {
			r.assumeMark(cell)
		}
		if got = readAs(cell, r.mark); got.grouped && r.markAssumed {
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
	if c.first.line == 0 {
		c.first, c.unit = sighting{line, string(cell)}, got.unit
	}
	switch {
	case got.unit != c.unit:
		return 0, r.errorf(line, j, "%s is not the same kind of value as %s on line %d", quote(cell), quote(c.first.cell), c.first.line)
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

// assumeMark takes the decimal mark that goes with the separator.
func (r *Reader) assumeMark(cell []byte) {
	r.mark, r.markAssumed = '.', true
	if r.scanner.sep == ';' {
		r.mark = ','
	}
	if r.scanner.sep != ',' {
		r.notef("%s on line %d is read as a fraction, not as thousands, and so are numbers like it", quote(cell), r.scanner.line)
	}
}

func (r *Reader) strayText(j int, s sighting) error {
	hint := "correct it, or leave the cell empty if the value is missing"
	switch {
	case r.columns[j].allText:
		hint = "neither are the values below it, and this column must be numeric"
	case isTotalLabel([]byte(s.cell)):
		hint = "delete this row of totals"
	case s.line == r.headerLine+1 && r.rows == 0:
		hint += "; if the row holds units or more names, delete it"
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
