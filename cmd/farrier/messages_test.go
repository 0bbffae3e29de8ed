package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"

	"github.com/farrier/farrier/internal/dataset"
	"github.com/farrier/farrier/internal/runfolder"
)

// withColumn returns a table of 40 rows with a response y, a number a, and a column c.
func withColumn(cell func(row int) any) string {
	var text strings.Builder
	text.WriteString("y,a,c\n")
	for i := range 40 {
		a := math.Sin(float64(i))
		fmt.Fprintf(&text, "%.4f,%.4f,%v\n", a+math.Cos(float64(7*i)), a, cell(i))
	}
	return text.String()
}

// cycling gives a column that repeats some values.
func cycling(values ...any) func(int) any { return func(i int) any { return values[i%len(values)] } }

// replacing gives a column with another value in the rows from first to last.
func replacing(cell func(int) any, first, last int, value any) func(int) any {
	return func(i int) any {
		if first <= i && i <= last {
			return value
		}
		return cell(i)
	}
}

func TestRefusalsOfATableNameTheirFlag(t *testing.T) {
	sites, labels := cycling("Oslo", "Rome", "Bern"), cycling("yes", "no")
	numbers := func(i int) any { return 90.5 + 3*float64(i) }
	for _, c := range []struct {
		flags  string
		column func(int) any
		want   string
	}{
		{"", replacing(sites, 3, 3, "K\xf6ln"), "(such as --encoding windows-1252)"},
		{"", replacing(sites, 7, 7, "Oslo total"), "(--all-rows keeps it)"},
		{"", cycling("a", "A", "b"), "(--letter-case match, or --letter-case ignore)"},
		{"", replacing(func(i int) any { return 90 + 3*i }, 4, 4, 999), "if so use --missing-values NA,999;"},
		{"", cycling("2024-03-01", "2024-03-02"), `(--categorical "c", or --exclude "c")`},
		{"", cycling("yes", ""), `--exclude "c"`},
		{"--predictors a,c", func(i int) any { return fmt.Sprint("p", i) }, `use --categorical "c"`},

		{"", replacing(numbers, 5, 13, ""), "choose --missing drop or --missing mean, or --exclude the columns;"},
		{"", replacing(sites, 6, 39, "NA"), "--missing indicator keeps the rows (if a word such as NA"},
		{"", cycling(9, 19, 99), `99 in "c" was taken for a code; if it is data, give --missing-values NA`},
		{"--missing mean", replacing(sites, 6, 39, ""), "leave those rows out with --missing mean-or-drop"},

		{"--response c", labels, "(a response of two labels needs --family binomial, and one of more"},
		{"--response c --family binomial", sites, "name it in --missing-values"},
		{"--response c --family binomial --positive x", labels, `--positive is "x", but the response's values are`},
		{"--weights c", func(i int) any { return 1000 + i*i }, "give --weighting relative"},
		{"--weighting counts", numbers, "--weighting needs --weights"},

		{"--max-memory 1MB --draws 100000", numbers, "has 1 MB; reduce --draws"},
		{"--max-memory 2KB --family student", numbers, "--exclude, or raise --max-memory to that (for 40 rows of 4"},
	} {
		o := farrier(t.Context(), withColumn(c.column), "fit - --response y "+c.flags)
		assert.NotEqual(t, exitDone, o.code, c.want)
		assert.Contains(t, o.stderr, c.want)
	}

	book := excelize.NewFile()
	_, err := book.NewSheet("Sheet2")
	require.NoError(t, err)
	for _, sheet := range book.GetSheetList() {
		require.NoError(t, book.SetSheetCol(sheet, "A1", &[]any{"y", 1, 2}))
	}
	content, err := book.WriteToBuffer()
	require.NoError(t, err)
	assert.Contains(t, farrier(t.Context(), content.String(), "fit - --response y").stderr, "(use --sheet)")
}

func TestRefusalsOfAFolderSayWhatToRun(t *testing.T) {
	stopped := os.DirFS("../../run/testdata/v2/stopped")
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir+"/stopped", stopped))
	t.Chdir(dir)
	data := withColumn(cycling(1.5, 2.5, 4))
	require.NoError(t, os.WriteFile("data.csv", []byte(data), 0o666))
	const fit = "fit --response y --chains 1 --warmup 20 --draws 20 --thin 1 --out "
	farrier(t.Context(), data, fit+"a -")
	farrier(t.Context(), data, fit+"b - --exclude c")
	farrier(t.Context(), "", fit+"moved data.csv")
	require.NoError(t, os.Rename("data.csv", "other.csv"))
	farrier(t.Context(), "", "kfold a --folds 2 --data other.csv")
	farrier(t.Context(), "", "kfold moved --folds 3 --data other.csv")
	for k := range 2 {
		chain := fmt.Sprintf("# data\n# file = d%d.json\nx\n%[1]d\n5\n", k)
		require.NoError(t, os.WriteFile(fmt.Sprint("stan", k), []byte(chain), 0o666))
	}

	for line, want := range map[string]string{
		fit + "stopped -":                "Finish it with farrier resume stopped, or use --force",
		"summary stopped":                "finish it with: farrier resume stopped",
		"summary .":                      "name a folder that fit --out wrote",
		"summary a a":                    "their own --seed or --first-chain",
		"summary stan0 stan1":            "say so with --same-data",
		"kfold b":                        "give them again, with --data FILE or --data -",
		"select moved":                   "say where with --data",
		"compare a b --data -":           "--data must name a file",
		"compare a b --method kfold":     "Next: farrier kfold b --folds 2 --data FILE, and compare again",
		"compare a moved --method kfold": "give farrier kfold the same --folds for both",
	} {
		o := farrier(t.Context(), data, line)
		assert.Equal(t, exitFailure, o.code, line)
		assert.Contains(t, o.stderr, want, line)
	}
}

func TestWrappedErrorsAreRewordedInPlace(t *testing.T) {
	err := errors.Join(fmt.Errorf("a and b: %w", runfolder.ErrScoredRows), &runfolder.StoppedError{
		Dir: "my run",
		Err: fmt.Errorf("%w (%w)", errors.New("bad"), dataset.Advise("two labels need [Family] binomial")),
	})
	assert.NotContains(t, err.Error(), "--")
	assert.Equal(t, "a and b: fit them with the same --scored-rows\n"+
		"bad (two labels need --family binomial). To finish the run: farrier resume 'my run'",
		message(err))
}

func TestNewDataWithAnUnsettledCodeNameTheFlag(t *testing.T) {
	t.Chdir(t.TempDir())
	farrier(t.Context(), small, "fit - --response y --draws 10 --thin 1 --out run")
	o := farrier(t.Context(), "a,b\n"+strings.Repeat("0,0\n1,0\n-999,0\n", 3), "predict run -")
	assert.Contains(t, o.stderr, "--missing-values")
}

// The document of an unranked comparison has the advice too.
func TestAnUnrankedComparisonNamesTheCommands(t *testing.T) {
	const counts = "../../run/testdata/v1/counts/"
	o := farrier(t.Context(), "", "compare --json", counts+"a", counts+"ab")
	assert.NotEqual(t, exitDone, o.code)
	assert.Contains(t, o.stderr, "farrier kfold "+counts+"a --data FILE")
	assert.Contains(t, o.stdout, "farrier kfold "+counts+"a --data FILE")
}
