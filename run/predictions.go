package run

import (
	"encoding/csv"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"

	"github.com/farrier/farrier/internal/dataset"
	"github.com/farrier/farrier/internal/num"
	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/table"
)

// Predictions are those for a table. As JSON they are the document of farrier predict.
type Predictions struct {
	Rows     []Prediction `json:"predictions"`
	Empty    int          `json:"rows_without_prediction"`
	Level    float64      `json:"level"`              // the probability of each row's AtLevel
	Scale    string       `json:"scale,omitempty"`    // the formula's transform of the response, if any
	Trials   string       `json:"trials,omitempty"`   // the column whose successes the predictive intervals count
	Positive string       `json:"positive,omitempty"` // the label whose probability a binomial mean is
	Kept     []string     `json:"kept_columns,omitempty"`
	Warnings []string     `json:"warnings,omitempty"`

	WithNewLevel int      `json:"rows_with_new_level,omitempty"` // one that the fit has not seen
	NewLevels    []string `json:"new_levels,omitempty"`          // each as column=level

	Markers    MarkerCounts `json:"markers,omitzero"`      // of a PLINK file
	NewColumns int          `json:"new_columns,omitempty"` // those of an svmlight file that the fit does not have

	layout layout
}

// MarkerCounts say how the markers that a fit Used were found in a PLINK file. Those that were Swapped
// are allowed for. For those that are Missing or have OtherAlleles, everybody gets the fit's mean.
type MarkerCounts = dataset.MarkerCounts

// A Prediction is that for one row of a table.
type Prediction struct {
	regress.Prediction           // with 90% intervals
	AtLevel            Intervals // at [Predictions.Level]

	Empty bool     // the row lacks a value or has a new level with no prior, so there is none
	Kept  []string // its cells in [PredictOptions.Keep]

	layout *layout
}

// Intervals are those of a [regress.Prediction].
type Intervals = regress.Intervals

// A layout says which numbers a table's predictions have, and how they are named.
type layout struct {
	level    float64  // 0 unless one was asked for
	classes  []string // of an ordinal or multinomial response
	survival bool
	times    []float64
}

// names returns those of a prediction's single numbers. The intervals at the level come last, if they are wanted.
func (l layout) names(atLevel bool) []string {
	usual := []string{"mean", "q5", "q95", "mean_q5", "mean_q95"}
	others := []string{"lower", "upper", "mean_lower", "mean_upper"}
	switch {
	case l.classes != nil:
		return nil
	case l.survival:
		usual, others = []string{"risk", "risk_q5", "risk_q95"}, []string{"risk_lower", "risk_upper"}
	}
	if atLevel {
		return append(usual, others...)
	}
	return usual
}

// keys returns those of a prediction's probabilities: the classes, or the times of survival.
func (l layout) keys() []string {
	keys := slices.Clone(l.classes)
	for _, time := range l.times {
		keys = append(keys, strconv.FormatFloat(time, 'f', -1, 64))
	}
	return keys
}

// numbers returns what [layout.names] names, and then the probabilities for [layout.keys].
func (l layout) numbers(p Prediction, atLevel bool) (single, probabilities []float64) {
	ends := func(intervals ...regress.Interval) (values []float64) {
		for _, i := range intervals {
			values = append(values, i.Lower, i.Upper)
		}
		return values
	}
	single = append([]float64{p.Mean}, ends(p.Predictive, p.Credible, p.AtLevel.Predictive, p.AtLevel.Credible)...)
	if l.survival {
		single = append([]float64{p.Mean}, ends(p.Credible, p.AtLevel.Credible)...)
	}
	single, probabilities = single[:len(l.names(atLevel))], slices.Concat(p.Probabilities, p.Survival)
	if p.Empty {
		probabilities = make([]float64, len(l.classes)+len(l.times))
		num.Fill(single, math.NaN())
		num.Fill(probabilities, math.NaN())
	}
	return single, probabilities
}

// MarshalJSON writes mean, the predictive interval q5 and q95, the mean's own interval mean_q5 and mean_q95, the same
// at the level as lower, upper, mean_lower and mean_upper, and any kept cells. An empty prediction has nulls.
//
// For classes it writes instead the most probable class, and the probabilities by class. For cox it writes
// risk, the relative hazard, with risk_q5, risk_q95, risk_lower and risk_upper, and any survival by time.
func (p Prediction) MarshalJSON() ([]byte, error) {
	var l layout
	if p.layout != nil {
		l = *p.layout
	}
	single, probabilities := l.numbers(p, true)
	var o, byKey object
	for k, name := range l.names(true) {
		o = append(o, name, single[k])
	}
	for k, key := range l.keys() {
		byKey = append(byKey, key, probabilities[k])
	}
	switch {
	case l.classes == nil:
		o = append(o, "survival", byKey)
	case p.Empty:
		o = append(o, "class", nil, "probabilities", byKey)
	default:
		o = append(o, "class", l.classes[floats.MaxIdx(probabilities)], "probabilities", byKey)
	}
	if len(p.Kept) > 0 {
		o = append(o, "kept", p.Kept)
	}
	return o.MarshalJSON()
}

// plainNumber matches the numbers that a spreadsheet keeps as they are, unlike 007, an identifier
// of 16 digits, or 1,234, which may be a fraction or thousands. An exponent must be as programs write
// it, with a sign and two digits, since 2310009E13 is a gene.
var plainNumber = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.\d+|,\d\d?|,\d{4,})?([eE][-+]\d\d)?$`)

// noFormula matches the cells that no spreadsheet would run, even one that splits cells at semicolons or tabs.
var noFormula = regexp.MustCompile(`^[\pL\d_.][^;\t\r\n]*$`)

// WriteCSV writes a header and a row for each prediction: the kept cells, which stay text in a spreadsheet, and then
// what [Prediction.MarshalJSON] has. The intervals at the level are there only if one was asked for.
// The probabilities have a column each, such as probability_high or survival_365.
// FID and IID must join back to a .fam file, so they are guarded only if they could be formulas.
func (p *Predictions) WriteCSV(w io.Writer) error {
	l, prefix := p.layout, "survival_"
	header := slices.Concat(p.Kept, l.names(l.level != 0))
	if l.classes != nil {
		header, prefix = append(header, "class"), "probability_"
	}
	for _, key := range l.keys() {
		header = append(header, prefix+key)
	}
	header = spreadsheetCells(header)
	if err := csv.NewWriter(w).WriteAll([][]string{header}); err != nil {
		return err
	}
	return p.WriteCSVRows(w)
}

// WriteCSVRows is [Predictions.WriteCSV] without the header, for the batches that [PredictOptions.Each] is given.
func (p *Predictions) WriteCSVRows(w io.Writer) error {
	var records [][]string
	for _, row := range p.Rows {
		single, probabilities := p.layout.numbers(row, p.layout.level != 0)
		var class []string
		if classes := p.layout.classes; classes != nil && row.Empty {
			class = []string{""}
		} else if classes != nil {
			class = []string{classes[floats.MaxIdx(probabilities)]}
		}
		texts := spreadsheetCells(slices.Concat(row.Kept, class))
		for k, cell := range row.Kept {
			if texts[k] != cell && k < len(p.Kept) && dataset.IsPersonID(p.Kept[k]) && noFormula.MatchString(cell) {
				texts[k] = cell
			}
		}
		records = append(records, slices.Concat(texts, csvCells(single...), csvCells(probabilities...)))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// spreadsheetCells guards the cells that a spreadsheet would alter or run.
func spreadsheetCells(cells []string) []string {
	guarded := slices.Clone(cells)
	for k, cell := range cells {
		if !plainNumber.MatchString(cell) {
			guarded[k] = table.SpreadsheetText(cell)
		}
	}
	return guarded
}
