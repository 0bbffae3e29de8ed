package dataset

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/farrier/farrier/internal/names"
	"github.com/farrier/farrier/table"
)

// settleColumns decides after the last row which columns are fitted, and as what.
func (d *Dataset) settleColumns(reader *table.Reader, numbering *numbering, weights *weightEvidence) error {
	var misspelt []string
	for _, j := range slices.Concat(d.required, d.candidates) {
		column, kind := &d.columns[j], reader.Kind(j)
		distinct := kind == table.Identifier || kind == table.Date
		switch {
		case column.Role == Predictor && reader.IsConstantText(j) && !d.inFormula[j]:
			column.leaveOut(Constant)
			continue
		case column.Role == Predictor && (distinct || kind == table.Empty || kind == table.Nested) && !d.named[j]:
			column.leaveOut(kind.String())
			continue
		}
		t, err := reader.Type(j)
		if err != nil && distinct {
			return &DistinctValuesError{Column: column.Name, Err: err}
		} else if err != nil {
			return err
		}
		column.Coding, column.Levels, column.Unit, column.Codes = "numeric", t.Levels, t.Unit, t.Codes
		if t.Levels != nil {
			column.Coding = "categorical"
		}
		if column.Role == Predictor && !column.Grouping || column.Role == Response && d.settings.family().Classes {
			misspelt = append(misspelt, misspellings(t)...)
		}
	}
	if err := weights.check(); err != nil {
		return d.columnError(weights.column, err)
	}
	numbering.leaveOut(d.columns)
	d.totals, d.notes = reader.Totals(), reader.Notes()
	if len(misspelt) > 0 {
		d.notes = append(d.notes, "levels that only one row has, so check their spelling: "+names.List(misspelt))
	}
	leftOut := func(j int) bool { return d.columns[j].Role == LeftOut }
	d.fitted = slices.DeleteFunc(slices.Clone(d.selected), leftOut)
	if len(d.fitted) == len(d.required) && d.settings.Formula == "" && d.block == nil {
		return d.tableError(errors.New(
			"there are no predictors left: no column of numbers or categories remains beside the response"))
	}
	d.settleCases()
	d.settleSex()
	if err := cmp.Or(d.checkLabels(), d.settleResponse(reader)); err != nil {
		return err
	}
	return d.findReferences(reader)
}

// findReferences gives each column the reference level that the settings ask for, as the table spells it.
func (d *Dataset) findReferences(reader *table.Reader) error {
	for _, name := range slices.Sorted(maps.Keys(d.settings.References)) {
		j, err := reader.Find(name)
		if err != nil {
			return err
		}
		c, asked := &d.columns[j], d.settings.References[name]
		level := findLevel(c.Levels, asked)
		switch {
		case c.Role == Response && !d.settings.family().PerClass:
			err = Advise("[References] can name the response only for [Family] multinomial; " +
				"binomial takes [Positive], and ordinal takes [Order]")
		case c.Role != Response && !c.Predicts() || c.Grouping:
			err = Advise("[References] names this column, which is not a categorical predictor")
		case c.Levels == nil:
			err = Advise("[References] names this column, which holds numbers; if they are codes, use [Categorical] %s",
				names.Quote(c.Name))
		case level < 0:
			err = Advise("[References] names the level %s, but the levels are %s",
				names.Quote(asked), names.List(c.Levels))
		case c.Reference != "":
			err = Advise("[References] names this column twice")
		}
		if err != nil {
			return d.columnError(j, err)
		}
		c.Reference = c.Levels[level]
	}
	return nil
}

func (d *Dataset) columnError(j int, err error) error {
	return &table.Error{File: d.source.Name, Column: j + 1, Name: d.columns[j].Name, Err: err}
}

// misspellings returns, as column=level, the levels that only one row has and that look like typing mistakes.
// In a column of a few levels, every such level is suspect. In one of many, rare levels are ordinary,
// so a level is suspect only if it nearly matches a commoner one.
func misspellings(t table.Type) (found []string) {
	const few, most = 5, 1000 // levels; the search takes the square of their number
	if len(t.Levels) > most {
		return nil
	}
	var common [][]rune
	for k, rows := range t.Counts {
		if rows > 1 {
			common = append(common, []rune(strings.ToLower(t.Levels[k])))
		}
	}
	for k, rows := range t.Counts {
		level := []rune(strings.ToLower(t.Levels[k]))
		resembles := func(other []rune) bool { return nearlyMatch(level, other) }
		if rows == 1 && (len(t.Levels) <= few || slices.ContainsFunc(common, resembles)) {
			found = append(found, t.Name+"="+t.Levels[k])
		}
	}
	return found
}

// nearlyMatch reports whether two words differ only in two adjacent letters, and have at least three others.
// Digits are no letters, since codes such as z95603 and z95608 are meant to differ so.
func nearlyMatch(a, b []rune) bool {
	shared := 0
	for ; len(a) > 0 && len(b) > 0 && a[0] == b[0]; shared++ {
		a, b = a[1:], b[1:]
	}
	for ; len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1]; shared++ {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return shared >= 3 && len(a) <= 2 && len(b) <= 2 && !strings.ContainsAny(string(a)+string(b), "0123456789")
}
