package table

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The Parquet files were written by PyArrow, from the values in testdata/make.py.
func TestParquetTypes(t *testing.T) {
	want := map[string]struct {
		kind  Kind
		cells string
	}{
		"double":      {Number, "0.1||NaN|-1e-300"},
		"float":       {Number, "0.10000000149011612|2||-3.5"},
		"half":        {Number, "0.5|-1025||5.960464477539063e-08"},
		"small":       {Number, "-128|0||127"},
		"unsigned":    {Number, "4000000000|0||1"},
		"huge":        {Number, "18446744073709551615|0||1"},
		"truth":       {Number, "TRUE|FALSE||TRUE"},
		"amount":      {Number, "1.25|-0.05||-1200.00"},
		"long amount": {Number, "1.25|-0.05||-1200.00"},
		"list":        {Nested, "|||"},
		"kind":        {Categorical, `a "b", c|Total||Total`},
		"point":       {Nested, "|||"},
		"zip":         {Categorical, "02139|10001|02139|10001"},
		"day":         {Date, "2024-03-01|1969-12-31||2024-03-03"},
		"moment":      {Date, "2024-03-01 14:30:05.25|1960-01-02||"},
		"time":        {Date, "14:30:05.25|||"},
		"nothing":     {Empty, "|||"},
	}
	for _, file := range []string{"testdata/types.parquet", "testdata/spark.parquet"} {
		r, err := Open(file, Options{})
		require.NoError(t, err)
		require.Len(t, r.Columns(), len(want))
		cells := make([][]string, len(want))
		for row := 1; r.Next(); row++ {
			assert.Equal(t, row, r.Line())
			for j := range cells {
				cells[j] = append(cells[j], r.Text(j))
			}
			if row == 1 {
				numbers := []float64{0.1, float64(float32(0.1)), 0.5, -128, 4e9, math.MaxUint64, 1, 1.25}
				assert.Equal(t, numbers, r.Row()[:len(numbers)])
			}
		}
		require.NoError(t, r.Err())
		for j, name := range r.Columns() {
			assert.Equal(t, want[name].kind, r.Kind(j), name)
			assert.Equal(t, want[name].cells, strings.Join(cells[j], "|"), name)
		}
		zip, err := r.Type(12)
		require.NoError(t, err)
		assert.Equal(t, []string{"02139", "10001"}, zip.Levels)
		assert.Contains(t, strings.Join(r.Notes(), "\n"), `are read as categories in "zip"`)
		require.NoError(t, r.Close())
	}
}

func openBytes(t *testing.T, file string) (*Reader, []byte) {
	content, err := os.ReadFile(file)
	require.NoError(t, err)
	r, err := NewReader(iotest.HalfReader(bytes.NewReader(content)), "stream", Options{})
	require.NoError(t, err)
	return r, content
}

func TestParquetNestedColumnIsRefusedByName(t *testing.T) {
	r, _ := openBytes(t, "testdata/types.parquet")
	assert.ErrorContains(t, r.Expect([]Type{{Name: "point"}}), `("point"): the column holds lists, maps or structures`)
}

func TestPandasIndexNamesTheRowsUnlessItIsAskedFor(t *testing.T) {
	r, _ := openBytes(t, "testdata/pandas.parquet")
	assert.Equal(t, []string{"y", "__index_level_0__", "year"}, r.Columns())
	assert.Equal(t, "[1.5 NaN NaN][2.5 NaN NaN][4 NaN NaN]", drain(r))
	assert.Equal(t, []Kind{Identifier, Identifier}, []Kind{r.Kind(1), r.Kind(2)})

	r, _ = openBytes(t, "testdata/pandas.parquet")
	r.Include(2)
	assert.Equal(t, "[1.5 NaN 2003][2.5 NaN 2001][4 NaN 2002]", drain(r))
}

func TestParquetDurationsAreInSeconds(t *testing.T) {
	r, _ := openBytes(t, "testdata/durations.parquet")
	assert.Equal(t, "[90 90 90 90 90][-2 -2.5 -2.5 -2.5 -2][NaN NaN NaN NaN 1]", drain(r))
	assert.Contains(t, r.Notes(), `the durations in "ms" are read in seconds`)
}

func TestPandasCategoricals(t *testing.T) {
	r, _ := openBytes(t, "testdata/categories.parquet")
	drain(r)
	require.NoError(t, r.Err())
	for name, want := range map[string]string{
		"x": "number [] false", "site": "categorical [] false", "dose": "categorical [] false",
		"grade": "categorical [low unused medium high] true", "status": "categorical [control case] false",
		"no dictionary": "categorical [] false",
	} {
		j, err := r.Find(name)
		require.NoError(t, err)
		categories, ordered, err := r.Categories(j)
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprintf("%v %v %v", r.Kind(j), categories, ordered), name)
	}
}

func TestDamagedParquet(t *testing.T) {
	_, durations := openBytes(t, "testdata/durations.parquet")
	copy(durations[bytes.Index(durations, []byte("/////"))+12:], "////////") // the start of Arrow's schema
	_, fault := NewReader(bytes.NewReader(durations), "f.parquet", Options{})
	assert.ErrorContains(t, fault, "damaged")

	_, content := openBytes(t, "testdata/spark.parquet")
	_, err := NewReader(bytes.NewReader(content[:len(content)/2]), "f.parquet", Options{})
	assert.ErrorContains(t, err, "f.parquet: this Parquet file is cut short")

	copy(content[6:], bytes.Repeat([]byte{0xff}, 40)) // the first page
	r, err := NewReader(bytes.NewReader(content), "f.parquet", Options{})
	require.NoError(t, err)
	drain(r)
	assert.ErrorContains(t, r.Err(), `damaged or encrypted (column "double"`)

	assert.Equal(t, "[1 2]", drain(open(t, "PAR1,PAR2\n1,2\n")), "a gene is no signature")
}

func TestReservedNumbers(t *testing.T) {
	read := func(text string, missing ...string) (string, error) {
		r, err := NewReader(strings.NewReader(text), "f", Options{Reserved: []float64{-9}, MissingValues: missing})
		require.NoError(t, err)
		return drain(r), r.Err()
	}
	rows, err := read("#IID y\n1 -2.5\n2 -9\n3 -9.0\n")
	require.NoError(t, err)
	assert.Equal(t, "[1 -2.5][2 NaN][3 NaN]", rows)

	const ambiguous = "#IID y\nA -9\nB -12\nC 3\n"
	_, err = read(ambiguous)
	assert.ErrorIs(t, err, ErrMissingCode)
	assert.ErrorContains(t, err, "line 2")
	rows, err = read(ambiguous, "NA")
	require.NoError(t, err)
	assert.Equal(t, "[NaN -9][NaN -12][NaN 3]", rows)
}
