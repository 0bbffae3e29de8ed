package svmlight

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"
)

func rowsOf(t *testing.T, d *Data, rows, indices []int) string {
	x, err := d.Matrix(rows, indices)
	require.NoError(t, err)
	return fmt.Sprint(mat.DenseCopyOf(x).RawMatrix().Data)
}

// scikit-learn wrote the file, from the values in testdata/make.py.
func TestFileFromScikitLearn(t *testing.T) {
	content, err := os.ReadFile("testdata/made.svm")
	require.NoError(t, err)
	assert.True(t, Recognize(content))
	d, err := Read(bytes.NewReader(content), "made.svm")
	require.NoError(t, err)
	assert.Equal(t, []float64{1, -1, 2.5}, d.Labels)
	assert.Equal(t, []int{5, 6, 7}, d.Lines)
	assert.Equal(t, []string{"x0", "x1", "x3"}, d.Names())
	assert.True(t, d.HasQueries)
	assert.Equal(t, "[0.1 0 2 0 0 0 0 -3e-20 1]", rowsOf(t, d, nil, nil))
	assert.Equal(t, "[-3e-20 0 0 0 0 0]", rowsOf(t, d, []int{2, 0}, []int{1, 2, 500}))
	_, err = d.Matrix(nil, []int{2, 1})
	assert.ErrorContains(t, err, "must increase")
}

func TestBase(t *testing.T) {
	const zero, one = "# Column indices are zero-based\n", "# Column indices are one-based\r\n"
	for text, want := range map[string]Base{
		"1 1:1": UnknownBase, "1 0:1": ZeroBased, zero + "1 1:1": ZeroBased, one + "1 1:1\n" + one: OneBased,
	} {
		d, err := Read(strings.NewReader(text), "f")
		require.NoError(t, err)
		assert.Equal(t, want, d.Base, text)
	}
	for _, text := range []string{one + "1 0:1", one + zero, "1 0:1\n" + one} {
		_, err := Read(strings.NewReader(text), "f")
		assert.ErrorContains(t, err, "f, line 2: this line shows that the indices are")
	}
}

func gzipped(text string) string {
	var packed strings.Builder
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	_ = w.Close() // a strings.Builder cannot fail
	return packed.String()
}

func TestSameRows(t *testing.T) {
	const clean = "1 1:1 70:2.5\n-1 3:1\n"
	for name, text := range map[string]string{
		"clean":     clean,
		"gzip":      gzipped(clean),
		"unsorted":  "+1 70:25e-1 1:1\n-1.0 3:+1 1:0",
		"comments":  "# 5 2:2\n\n 1\t1:1  70:2.5 # 4:4\n-1 qid:7 3:1#x\n",
		"Windows":   "\ufeff1 1:1 70:2.5 \r\n-1 3:1\r\n",
		"Macintosh": "1 1:1 70:2.5\r-1 3:1\r",
	} {
		d, err := Read(iotest.OneByteReader(strings.NewReader(text)), "f")
		require.NoError(t, err, name)
		assert.Equal(t, []float64{1, -1}, d.Labels, name)
		assert.Equal(t, []string{"x1", "x3", "x70"}, d.Names(), name)
		assert.Equal(t, "[1 0 2.5 0 1 0]", rowsOf(t, d, nil, d.Indices), name)
		assert.True(t, Recognize([]byte(text)), name)
	}
	for _, table := range []string{"y,x\n1,2\n", "1 2\n3 4\n", "1\n2\n", "y time\n1 12:30\n", "1 12:30:05\n", ""} {
		assert.False(t, Recognize([]byte(table)), table)
	}
}

func TestFaultyFiles(t *testing.T) {
	long := gzipped(strings.Repeat("1 1:1 70:2.5\n", 1000))
	for text, want := range map[string]string{
		"1 2:1\n1 5:1 2:3 5:2\n":       "f, line 2: the index 5 is given twice",
		"1 2000000000:1\n":             "past the limit",
		"1 18446744073709551617:1\n":   "past the limit",
		"1 -2:1\n":                     "is not index:value",
		"1 2:1\r\n\r\n1 2:1 17":        `line 3: "17" is not index:value`,
		"1 2:1 17:":                    "not a finite number",
		"1 2:nan\n":                    "not a finite number",
		"1,2 2:1\n":                    "not one label",
		"spam 2:1\n":                   `the label "spam"`,
		"# nothing\n":                  "has no rows",
		long[:len(long)-len(long)/3-1]: "cut short",
	} {
		_, err := Read(strings.NewReader(text), "f")
		assert.ErrorContains(t, err, want)
	}
}
