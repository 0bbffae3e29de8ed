package run_test

import (
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/farrier/farrier/regress"
	"github.com/farrier/farrier/run"
)

func tryPredict(t *testing.T, dir, text string, keep ...string) (*run.Predictions, error) {
	t.Helper()
	model, err := run.Load(dir)
	require.NoError(t, err)
	data := run.Input{Path: "new.csv", Reader: strings.NewReader(text)}
	return model.PredictTable(t.Context(), data, run.PredictOptions{Keep: keep})
}

func predict(t *testing.T, dir, text string, keep ...string) *run.Predictions {
	t.Helper()
	predictions, err := tryPredict(t, dir, text, keep...)
	require.NoError(t, err)
	return predictions
}

func TestPredictionsMatchByName(t *testing.T) {
	table := sites().with("same", func(int) any { return 7 }).set(1, 40, 40, "Riga").set(2, 40, 40, "")
	dir := saved(t, table, run.Settings{})
	want := predict(t, dir, "site,a,b,c\nRome,1,0,0.5\nOslo,-1,1,0\n").Rows
	for i, truth := range []float64{1 + 4 + 2 - 1.5, 1 - 2} {
		p := want[i]
		assert.InDelta(t, truth, p.Mean, 0.15)
		assert.IsIncreasing(t, []float64{
			p.Predictive.Lower, p.Credible.Lower, p.Mean, p.Credible.Upper, p.Predictive.Upper,
		})
		assert.InDelta(t, 2*1.645*0.1, p.Predictive.Upper-p.Predictive.Lower, 0.15)
	}
	assert.Equal(t, want, predict(t, dir, " C ;y;B;a;SITE\n0,5;what;0;1; rome\n0;;1;-1;OSLO\n").Rows)
	assert.Equal(t, want[1:], predict(t, dir, "site,a,b,c\nOslo,-1,1,0").Rows)

	// Only a row that was left out had Riga.
	unseen := predict(t, dir, "site,a,b,c\nParis,1,1,1\nOslo,-1,1,0\nRiga,1,1,1\n")
	assert.Equal(t, want[1], unseen.Rows[1])
	assert.Equal(t, []string{"site=Paris", "site=Riga"}, unseen.NewLevels)
	assert.Equal(t, unseen.Rows[0], unseen.Rows[2])
	assert.Less(t, unseen.Rows[0].Credible.Lower, unseen.Rows[0].Mean-0.5, "a new site could be like any other")
	unshrunk := saved(t, sites(), run.Settings{Unpenalized: []string{"site"}})
	fixed := predict(t, unshrunk, "site,a,b,c\nParis,1,1,1\nOslo,1,1,1\n")
	assert.Equal(t, []any{true, false, 1}, []any{fixed.Rows[0].Empty, fixed.Rows[1].Empty, fixed.WithNewLevel})

	for message, text := range map[string]string{
		`no column is named "c"`:          "site,a,b\nRome,1,1\n",
		`line 3: predictor "a" is 1e+200`: "site,a,b,c\nRome,1,1,1\nRome,1e200,1,1\n",
	} {
		_, err := tryPredict(t, dir, text)
		assert.ErrorContains(t, err, message)
	}

	model, err := run.Load(dir)
	require.NoError(t, err)
	record := regress.Record{
		Numbers: map[string]float64{"A": 1, "b": 0, "c": 0.5}, Levels: map[string]string{"Site": "ROME"},
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			got, err := model.PredictRecord(record, 0.9)
			assert.NoError(t, err)
			assert.Equal(t, want[0].Prediction, got)
		})
	}
	group.Wait()
	record.Levels["Site"] = "Paris"
	_, err = model.PredictRecord(record, 0.9)
	assert.ErrorIs(t, err, regress.ErrLevel)
	_, err = model.PredictRecord(regress.Record{Levels: map[string]string{"site": "Rome"}}, 0.9)
	assert.ErrorContains(t, err, `0 values for "a"`)
}

func TestNoPredictionIsShifted(t *testing.T) {
	dir := saved(t, sample(), run.Settings{Predictors: []string{"a"}})
	encoder := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	utf16, err := encoder.String("a,note\r\n1,č\r\n\r\n,\r\n2,x\r\n")
	require.NoError(t, err)
	for text, want := range map[string]string{ // a dot for an empty prediction
		"a,note\n1,x\nNA,y\n2,z\n":            "x.x",
		"A title\n\na,note\n,\n1,x\n,\n2,z\n": ".x.x",
		"a,note\n\n1,x\n\n2,z\n\n,\n":         "xx",
		"a,note\r\r\n1,x\r\r\n,\r\r\n2,z":     "x.x",
		"a,note\n1,\"two\nlines\"\n,\n2,z\n":  "x.x",
		"a\n1\n\n2\n":                         "x.x",
		utf16:                                 "x.x",
		workbook(t, cells{{"a", "note"}, {}, {"1", "x"}, {}, {"2", "z"}}).String(): ".x.x",
	} {
		predictions, got := predict(t, dir, text), ""
		for _, row := range predictions.Rows {
			got += map[bool]string{true: ".", false: "x"}[row.Empty]
		}
		assert.Equal(t, want, got, "%.50q", text)
		assert.Equal(t, strings.Count(want, "."), predictions.Empty)
	}

	var text strings.Builder
	predictions := predict(t, dir, "a,=id\nNA,=1+1\n", "=ID")
	require.NoError(t, predictions.WriteCSV(&text))
	assert.Equal(t, "'=id,mean,q5,q95,mean_q5,mean_q95\n'=1+1,,,,,\n", text.String())
	assert.JSONEq(t, `{"mean":null,"q5":null,"q95":null,"mean_q5":null,"mean_q95":null,
		"lower":null,"upper":null,"mean_lower":null,"mean_upper":null,"kept":["=1+1"]}`,
		marshal(t, predictions.Rows[0]))
	assert.Contains(t, predictions.Warnings,
		"1 of 1 rows lack a value, so their predictions are empty; the first is on line 2")
}

func TestPredictionFillsInTheFittedMean(t *testing.T) {
	table := cells{{"y", "a"}, {"1.1", "1"}, {"2.3", "2"}, {"2.9", ""}, {"4.2", "4"}, {"4.8", "5"}}
	dir := saved(t, table, run.Settings{Missing: run.Mean})
	rows := predict(t, dir, "a\nNA\n3\n").Rows
	assert.InDelta(t, rows[1].Mean, rows[0].Mean, 1e-12)
	model, err := run.Load(dir)
	require.NoError(t, err)
	got, err := model.PredictRecord(regress.Record{Numbers: map[string]float64{"a": math.NaN()}}, 0.9)
	require.NoError(t, err)
	assert.Equal(t, rows[0].Prediction, got)
}

func TestKeptNumbersStayNumbersAndTheRestStaysText(t *testing.T) {
	for cell, want := range map[string]string{
		"151": "151", "-0.25": "-0.25", "007": "'007", "-1+2": "'-1+2", "=1": "'=1",
		"1234567890123456": "'1234567890123456", "9.7e-06": "9.7e-06", "-1e+05": "-1e+05", "2310009E13": "'2310009E13",
		"63,5": `"63,5"`, "1,234": `"'1,234"`,
	} {
		var text strings.Builder
		predictions := &run.Predictions{Kept: []string{"id"}, Rows: []run.Prediction{{Kept: []string{cell}}}}
		require.NoError(t, predictions.WriteCSV(&text))
		assert.Contains(t, text.String(), "\n"+want+",")
	}
}

func TestPeopleKeepTheirIdentifiersUnlessTheyCouldRun(t *testing.T) {
	for cell, want := range map[string]string{
		"007": "007", "12_A": "12_A", "MAR1": "MAR1", "1234567890123456": "1234567890123456", "-12": "-12",
		"=1": "'=1", "-1+2": "'-1+2", "@a": "'@a", "a;=1": "a;'=1",
	} {
		var text strings.Builder
		rows := []run.Prediction{{Kept: []string{cell, cell}}}
		require.NoError(t, (&run.Predictions{Kept: []string{"FID", "IID"}, Rows: rows}).WriteCSV(&text))
		assert.Contains(t, text.String(), "\n"+want+","+want+",")
	}
}
