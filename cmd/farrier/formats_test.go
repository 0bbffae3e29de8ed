package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A cohort is invented genotypes and traits, which it writes in each format.
type cohort struct {
	t      *testing.T
	dir    string
	copies [][]int // by marker and person; 3 is a missing call
	bim    []string
	age, y []float64
}

const cohortSize, quickFit = 41, " --chains 2 --draws 40 --warmup 100 --thin 1 --quiet --json"

func newCohort(t *testing.T) *cohort {
	c, rng := &cohort{t: t, dir: t.TempDir()}, rand.New(rand.NewPCG(1, 2))
	for j := range 5 {
		c.copies, c.bim = append(c.copies, nil), append(c.bim, fmt.Sprintf("1 x%d 0 %d A G", j+1, 100*j))
		for range cohortSize {
			c.copies[j] = append(c.copies[j], rng.IntN(3))
		}
	}
	for i := range cohortSize {
		c.age = append(c.age, float64(20+rng.IntN(50)))
		c.y = append(c.y, 2*float64(c.copies[1][i])+0.1*c.age[i]+0.3*rng.NormFloat64())
	}
	return c
}

func (c *cohort) path(name string) string { return filepath.Join(c.dir, name) }

func (c *cohort) write(name, content string) {
	require.NoError(c.t, os.WriteFile(c.path(name), []byte(content), 0o600))
}

// lines joins a header and a line for each person.
func lines(header string, line func(i int) string) string {
	for i := range cohortSize {
		header += line(i)
	}
	return header
}

func (c *cohort) bed() {
	bed := []byte{0x6c, 0x1b, 0x01}
	for _, marker := range c.copies {
		for four := range slices.Chunk(marker, 4) {
			var b byte
			for k, copies := range four {
				b |= []byte{0b11, 0b10, 0b00, 0b01}[copies] << (2 * k)
			}
			bed = append(bed, b)
		}
	}
	c.write("g.bim", strings.Join(c.bim, "\n"))
	c.write("g.fam", lines("", func(i int) string { return fmt.Sprintf("F%d %02d 0 0 0 -9\n", i/2, i) }))
	c.write("g.bed", string(bed))
}

// traits returns the table with the people in reverse.
func (c *cohort) traits() string {
	return lines("#FID\tIID\tage\ty\n", func(k int) string {
		i := cohortSize - 1 - k
		return fmt.Sprintf("F%d\t%02d\t%v\t%v\n", i/2, i, c.age[i], c.y[i])
	})
}

func (c *cohort) csv(name string) {
	c.write(name, lines("y,age,x1,x2,x3,x4,x5\n", func(i int) string {
		line := fmt.Sprint(c.y[i], ",", c.age[i])
		for _, marker := range c.copies {
			line += fmt.Sprint(",", marker[i])
		}
		return line + "\n"
	}))
}

// svm writes the markers with their indices counted from a base.
func (c *cohort) svm(base int, label func(i int) any) string {
	return lines("# a comment\n", func(i int) string {
		line := fmt.Sprint(label(i))
		for j, marker := range c.copies {
			if marker[i] > 0 {
				line += fmt.Sprintf(" %d:%d", j+base, marker[i])
			}
		}
		return line + "\n"
	})
}

// run runs a command whose words may be the names of the cohort's files, after an @.
func (c *cohort) run(line string) outcome {
	words := strings.Fields(line)
	for k, word := range words {
		if name, isFile := strings.CutPrefix(word, "@"); isFile {
			words[k] = c.path(name)
		}
	}
	return farrier(c.t.Context(), "", "", words...)
}

func (c *cohort) json(line string) map[string]any { return c.run(line).document(c.t) }

func means(rows any) (values []float64) {
	for _, row := range rows.([]any) {
		mean, _ := row.(map[string]any)["mean"].(float64) // 0 if it is null
		values = append(values, mean)
	}
	return values
}

func labelled(fit map[string]any, label string) map[string]any {
	for _, p := range fit["parameters"].([]any) {
		if p := p.(map[string]any); p["label"] == label && strings.HasPrefix(p["name"].(string), "beta.") {
			return p
		}
	}
	return nil
}

func TestPLINKGivesTheFitOfTheSameTable(t *testing.T) {
	c := newCohort(t)
	c.bed()
	c.write("t.tsv", c.traits())
	c.csv("all.csv")
	want := c.json("fit @all.csv --response y --unpenalized age --out @plain" + quickFit)
	got := c.json("fit @g.bed --table @t.tsv --response y --out @run" + quickFit)
	assert.InDeltaSlice(t, means(want["parameters"]), means(got["parameters"]), 1e-6)
	assert.InDelta(t, 2, labelled(got, "x2")["mean"], 0.3, "it is per copy of the first allele")
	assert.Equal(t, got["parameters"], c.json("summary --json @run")["parameters"])
	manifest, err := os.ReadFile(c.path("run/run.json"))
	require.NoError(t, err)
	assert.NotContains(t, string(manifest), `"x2"`)

	predicted := means(c.json("predict --json @plain @all.csv")["predictions"])
	assert.InDeltaSlice(t, predicted, means(c.json("predict --json @run @all.csv")["predictions"]), 1e-6)
	assert.InDeltaSlice(t, predicted, means(c.json("predict --json @run @g.bed --table @t.tsv")["predictions"]), 1e-6)
	assert.Contains(t, c.run("predict @run @g.bed").stderr, `give --table a file with the columns IID and "age"`)
	assert.Contains(t, c.run("predict @plain @g.bed").stderr, "the run was not fitted to one")

	require.NoError(t, os.Rename(c.path("t.tsv"), c.path("moved.tsv")))
	assert.Contains(t, c.run("kfold @run").stderr, "--table")
	assert.Contains(t, c.run("kfold @run --table @moved.tsv --folds 2 --group FID").stdout, "2-fold")
	assert.Contains(t, c.json("select @run --table @moved.tsv --json")["selected"], "x2")
	assert.Contains(t, c.run("predict --selected @run @g.bed --table @moved.tsv").stdout, "FID,IID,mean,")
	c.bim[0] = "1 x1 0 0 G A"
	c.bed()
	assert.Contains(t, c.run("kfold @run --table @moved.tsv").stderr, "the data have changed")
}

func TestPLINKPredictionMatchesMarkers(t *testing.T) {
	c := newCohort(t)
	c.copies[1][0], c.copies[1][7] = 3, 3
	c.bed()
	c.write("t.tsv", c.traits())
	fit := c.json("fit @g.bed --table @t.tsv --response y --out @run" + quickFit)
	const predict = "predict --json @run @g.bed --table @t.tsv"
	before := means(c.json(predict)["predictions"])
	want, mean := means(fit["parameters"])[0]+c.age[0]*labelled(fit, "age")["mean"].(float64), 0.0
	for _, copies := range c.copies[1] {
		mean += float64(copies%3) / (cohortSize - 2)
	}
	for j, value := range []float64{
		float64(c.copies[0][0]), mean, float64(c.copies[2][0]), float64(c.copies[3][0]), float64(c.copies[4][0]),
	} {
		want += value * labelled(fit, fmt.Sprint("x", j+1))["mean"].(float64)
	}
	assert.InDelta(t, want, before[0], 1e-6, "a missing call is the mean of the others")

	c.bim[1] = "1 x2 0 100 G A"
	for i, copies := range c.copies[1] {
		c.copies[1][i] = []int{2, 1, 0, 3}[copies]
	}
	slices.Reverse(c.bim)
	slices.Reverse(c.copies)
	c.bed()
	assert.InDeltaSlice(t, before, means(c.json(predict)["predictions"]), 1e-9)

	c.bim[0], c.bim[1] = "1 other 0 0 A G", "1 x4 0 0 T C"
	c.bim[2] = "2 x3 0 0 A G"
	c.bed()
	c.write("t.tsv", strings.Replace(c.traits(), "F1\t03", "F1\tstranger", 1))
	got := c.json(predict)
	assert.Equal(t, map[string]any{"used": 5.0, "swapped": 1.0, "missing": 1.0, "other_alleles": 1.0}, got["markers"])
	for _, warning := range []string{
		"markers are missing", "other strand", "another position", "predictions are empty", "no genotypes",
	} {
		assert.Contains(t, fmt.Sprint(got["warnings"]), warning)
	}
	person := got["predictions"].([]any)[3].(map[string]any)
	assert.Equal(t, []any{nil, []any{"F1", "03"}}, []any{person["mean"], person["kept"]})
}

func TestPLINKTables(t *testing.T) {
	c := newCohort(t)
	c.bed()
	traits := c.traits()
	cases := lines("IID y\n", func(i int) string {
		return fmt.Sprintf("%02d %d\n", i, []int{0, -9, 1 + i%2}[min(i, 2)])
	})
	for _, test := range []struct{ table, flags, want string }{
		{traits + "F9\tnew\t30\t1\n", "", `1 of the 42 people in the table have no genotypes`},
		{strings.Replace(traits, "F1\t03", "F1\tnew", 1), "", `1 of the 41 people in the .fam file have no row`},
		{strings.Replace(traits, fmt.Sprint(c.y[3]), "-9", 1), "", `"observations":40`},
		{strings.Replace(traits, fmt.Sprint(c.y[3]), "-9", 1), "--missing-values NA", `not listed, in \"y\"`},
		{"IID y\n00 -9\n01 -12\n02 1\n", "", "if so use --missing-values NA,-9;"},
		{strings.Replace(traits, fmt.Sprint("03\t", c.age[3]), "03\tNA", 1), "--missing mean", `"observations":41`},
		{strings.Replace(traits, fmt.Sprint("03\t", c.age[3]), "03\tNA", 1), "--missing indicator", `age: missing`},
		{cases, "--family binomial", `"observations":39`},
		{cases, "--family binomial", `"positive":"2"`},
		{cases, "", `PLINK's codes for missing, control and case`},
		{strings.ReplaceAll(traits, "\t0", "\t"), "", `IID "9" is not in`},
		{traits + "F1\t03\t30\t1\n", "", `line 43: FID "F1" with IID "03" is on line 39 too`},
		{"FID IID y\nA B 1\n", "", "no person in common"},
		{strings.ReplaceAll(traits, "\nF", "\nG"), "", `IID "40" has FID "G20" on line 2 of the table, but FID "F20"`},
		{strings.Replace(traits, "F1\t03", "0\t03", 1), "", `delete it to join on IID alone`},
		{strings.Replace(traits, "age", "x3", 1), "", `has this name too`},
		{strings.Replace(traits, "age", "x3", 1), "--exclude x3", `"label":"x3"`},
		{strings.Replace(traits, "age", "MAT", 1), "", `"label":"MAT"`},
		{strings.Replace(traits, "IID", "id", 1), "", "needs a column IID"},
		{traits, "--exclude x9", "has no such marker"},
		{traits, "--categorical x1", "a marker of"},
	} {
		c.write("t.tsv", test.table)
		o := c.run("fit @g.bed --table @t.tsv --response y " + test.flags + quickFit)
		assert.Contains(t, o.stdout+o.stderr, test.want)
	}

	c.write("t.tsv", traits)
	const fit = "fit @g.bed --table @t.tsv" + quickFit
	some := c.json(fit + " --response y --exclude X1 --unpenalized x3 --set gene=x4,x5")
	assert.Nil(t, labelled(some, "x1"))
	assert.NotNil(t, labelled(some, "x5"))
	grouped := c.json(fit + " --formula y~.-age-x1+log(age)+(1|FID)")
	assert.Nil(t, labelled(grouped, "x1"))
	assert.InDelta(t, 2, labelled(grouped, "x2")["mean"], 0.5)
	assert.Contains(t, c.run(fit+" --formula y~age").stderr, "a dot stands for them all")
	for _, flags := range []string{"", "--table @t.tsv", "--table @t.tsv --out @run"} {
		assert.Contains(t, c.run("fit @g --response y "+flags).stderr, "did you mean "+c.path("g.bed"))
	}
	assert.Contains(t, c.run("fit @ --response y").stderr, "a folder of Parquet files must be joined")
	assert.Equal(t, exitUsage, c.run("fit @g.bed --response y").code)
	assert.Equal(t, exitUsage, c.run("fit @t.tsv --table @t.tsv --response y").code)
}

func TestPLINKPedigreeAndSex(t *testing.T) {
	c := newCohort(t)
	c.bed()
	writeSexes := func(sex func(i int) int) {
		c.write("t.tsv", lines("#IID SID PAT MAT SEX y\n", func(i int) string {
			return fmt.Sprintf("%02d %d %d %d %d %v\n", i, i%2, i%5, i%7, sex(i), c.y[i])
		}))
	}
	const fit = "fit @g.bed --table @t.tsv --response y --force --out @run" + quickFit
	const predict = "predict --json @run @g.bed --table @t.tsv"
	withUnknown := func(i int) int { return min(i, 1+i%2) }
	writeSexes(withUnknown)
	for _, flags := range []string{"", " --categorical sex", " --missing-values NA"} {
		o := c.run(fit + flags)
		assert.Contains(t, o.stdout, `left out as identifiers: \"SID\", \"PAT\", \"MAT\"`)
		assert.Contains(t, o.stdout, `"observations":40`)
		assert.Contains(t, o.stdout, "2 female and 0 missing")
	}
	assert.NotNil(t, labelled(c.json(fit+" --predictors PAT"), "PAT"))

	for lowest, empty := range []float64{0, 1} { // a sex of 0 and 1 is not in PLINK's codes
		writeSexes(func(i int) int { return lowest + i%2 })
		assert.Contains(t, c.run(fit).stdout, `"observations":41`)
		writeSexes(withUnknown)
		assert.Equal(t, empty, c.json(predict)["rows_without_prediction"])
	}
}

func TestSVMLightGivesTheFitOfTheSameTable(t *testing.T) {
	c := newCohort(t)
	y := func(i int) any { return c.y[i] }
	c.csv("all.csv")
	c.write("one.svm", c.svm(1, y))
	c.write("zero.txt", c.svm(0, y))
	want := means(c.json("fit @all.csv --response y --exclude age --out @plain" + quickFit)["parameters"])
	predicted := means(c.json("predict --json @plain @all.csv")["predictions"])
	for k, file := range []string{"@one.svm", "@zero.txt"} {
		got := c.json("fit " + file + " --response y --force --out @run" + quickFit)
		assert.InDeltaSlice(t, want, means(got["parameters"]), 1e-6)
		assert.Greater(t, labelled(got, fmt.Sprint("x", 2-k))["mean"], 1.0, "the label has the file's index")
		assert.InDeltaSlice(t, predicted, means(c.json("predict --json @run " + file)["predictions"]), 1e-6)
	}
	c.write("new.svm", "1:2 900:1\n1:2\n")
	got := c.json("predict --json @run @new.svm")
	assert.Equal(t, 1.0, got["new_columns"])
	assert.Contains(t, fmt.Sprint(got["warnings"]), "does not say where its indices start")
	assert.Equal(t, means(got["predictions"])[0], means(got["predictions"])[1])
	assert.Contains(t, c.run("kfold @run --folds 2").stdout, "2-fold")

	signs := c.svm(1, func(i int) any { return []string{"-1", "+1"}[min(c.copies[1][i], 1)] })
	const fitSigns = "fit - --response y --family binomial" + quickFit + " --out"
	fit := farrier(t.Context(), signs, fitSigns, c.path("signs")).document(t)
	assert.Positive(t, labelled(fit, "x2")["mean"])
	assert.Contains(t, c.run("predict @signs @zero.txt").stderr, "the fitted file had no index 0")
	c.write("bad.svm", strings.Replace(signs, "\n", "\n0.5 1:1\n", 1))
	assert.Contains(t, c.run("fit @bad.svm --response y --family poisson").stderr, "bad.svm, line 2")
}

func TestSVMLightObeysTheStatedBase(t *testing.T) {
	c := newCohort(t)
	y := func(i int) any { return c.y[i] }
	clear(c.copies[0]) // so that only the comment shows the base
	c.write("zero.svm", "# Column indices are zero-based\n"+c.svm(0, y))
	c.write("one.svm", "# Column indices are one-based\n"+c.svm(1, y))
	for fitted, other := range map[string]string{"@zero.svm": "@one.svm", "@one.svm": "@zero.svm"} {
		c.json("fit " + fitted + " --response y --force --out @run" + quickFit)
		assert.Equal(t, c.json("predict --json @run "+fitted), c.json("predict --json @run "+other))
	}
}

func TestParquet(t *testing.T) {
	const data = "../../table/testdata/types.parquet"
	dir := filepath.Join(t.TempDir(), "run")
	const command = "fit --missing drop --exclude half,small,unsigned,huge,amount,float,double,kind,zip" + quickFit
	fit := farrier(t.Context(), "", command, data, "--out", dir, "--response", "long amount")
	assert.Contains(t, fit.stdout, `left out as lists, maps or structures: \"list\", \"point\"`, fit.stderr)
	assert.Contains(t, farrier(t.Context(), "", "predict --keep zip", dir, data).stdout, "\n'02139,,")
}

func TestParquetCategoricals(t *testing.T) {
	for flags, want := range map[string]string{
		"--response x --predictors site":                            `"site=2"`,
		"--response grade --family ordinal":                         `"classes":["low","medium","high"]`,
		"--response grade --family ordinal --order high,low,medium": `"classes":["high","low","medium"]`,
		"--response status --family ordinal":                        "--order",
		"--response status --family binomial":                       `"positive":"case"`,
		"--response status --family binomial --positive control":    `"positive":"control"`,
		"--response answer --family binomial":                       `"positive":"yes"`,
	} {
		if !strings.Contains(flags, "--predictors") {
			flags += " --predictors x"
		}
		o := farrier(t.Context(), "", "fit ../../table/testdata/categories.parquet "+flags+quickFit)
		assert.Contains(t, o.stdout+o.stderr, want, flags)
	}
}
