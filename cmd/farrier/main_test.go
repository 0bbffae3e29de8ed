package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const diabetes = "../../examples/data/diabetes64.csv"

const small = "y,a,b\n1.1,1,5\n2.3,2,3\n2.9,3,8\n4.2,4,1\n4.8,5,9\n6.1,6,2\n7.2,7,7\n7.9,8,4\n"

type outcome struct {
	code           int
	stdout, stderr string
}

func farrier(ctx context.Context, stdin, line string, more ...string) outcome {
	var stdout, stderr strings.Builder
	code := execute(ctx, append(strings.Fields(line), more...), strings.NewReader(stdin), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

func (o outcome) document(t *testing.T) (document map[string]any) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(o.stdout), &document), o.stderr)
	return document
}

func TestFitThenSummary(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	fitted := farrier(t.Context(), "", "fit "+diabetes+" --response Y --family gaussian --prior horseshoe --json --out", dir)
	require.Equal(t, exitDone, fitted.code, fitted.stderr)
	assert.Empty(t, fitted.stderr)
	fit := fitted.document(t)
	assert.Equal(t, []any{true, 442.0, []any{}}, []any{fit["converged"], fit["observations"], fit["warnings"]})
	require.Len(t, fit["parameters"], 3+2*64)
	bmi := fit["parameters"].([]any)[5].(map[string]any)
	assert.Equal(t, []any{"beta.3", "bmi"}, []any{bmi["name"], bmi["label"]})
	for _, key := range strings.Fields("mean sd q5 q50 q95 rhat ess_bulk ess_tail mcse_mean") {
		assert.Positive(t, bmi[key], key)
	}

	summarized := farrier(t.Context(), "", "summary --json", dir)
	assert.Equal(t, exitDone, summarized.code)
	assert.Equal(t, fit["parameters"], summarized.document(t)["parameters"])
	assert.Equal(t, exitNotConverged, farrier(t.Context(), "", "summary --ess 100000", dir).code)

	refused := farrier(t.Context(), small, "fit - --response y --out", dir)
	assert.Equal(t, exitFailure, refused.code)
	assert.Contains(t, refused.stderr, "--force")
	assert.Equal(t, exitFailure, farrier(t.Context(), small, "fit - --response none --force --out", dir).code)
	assert.Equal(t, summarized, farrier(t.Context(), "", "summary --json", dir), "a failed run leaves the old one")
	assert.Equal(t, exitDone, farrier(t.Context(), small, "fit - --response y --force --out", dir).code)
	assert.Contains(t, farrier(t.Context(), "", "summary", dir).stdout, "beta.2 (b)")
}

func TestSeedAloneDecidesTheDraws(t *testing.T) {
	const line = "fit - --response y --json "
	first := farrier(t.Context(), small, line+"--threads 1")
	assert.Equal(t, first, farrier(t.Context(), small, line+"--threads 8 --seed 1"))
	assert.NotEqual(t, first.document(t)["parameters"], farrier(t.Context(), small, line+"--seed 2").document(t)["parameters"])
}

func TestNotConvergedSaysWhatToDo(t *testing.T) {
	for flags, advice := range map[string]string{
		"--thin 1 --draws 20":                        "--draws 200",
		"--max-thin 1 --ess 3 --draws 5":             "--max-thin 4",
		"--thin 2 --ess 3 --draws 5 --first-chain 3": "--thin 8",
	} {
		dir := t.TempDir()
		o := farrier(t.Context(), small, "fit - --response y "+flags+" --out", dir)
		assert.Equal(t, exitNotConverged, o.code)
		assert.Regexp(t, `(?s)^Not converged.*intercept`, o.stdout)
		assert.Contains(t, o.stderr, advice)
		assert.FileExists(t, filepath.Join(dir, "chain_4.csv"))
	}
}

func TestWrongUsage(t *testing.T) {
	const fit = "fit - --response y "
	for line, want := range map[string]string{
		"fly":                                   "unknown command",
		"fit --response y":                      "one data file",
		"fit -":                                 "--response is required",
		fit + "--colour":                        "unknown flag",
		fit + "--tau 1 --tau-scale 1":           "--tau and --tau-scale contradict",
		fit + "--tau 1 --expected-nonzero 1":    "contradict",
		fit + "--thin 1 --max-thin 2":           "contradict",
		fit + "--predictors a --exclude A":      `"a" is both`,
		fit + "--first-chain 2":                 "needs --thin",
		fit + "--tau 0":                         "positive number",
		fit + "--tau NaN":                       "positive number",
		fit + "--tau 1e300":                     "must be from",
		fit + "--chains 0":                      "from 1 to 4096",
		fit + "--seed -1":                       "--seed",
		fit + "--out=":                          "names no folder",
		fit + "--family binomial":               "supports only gaussian",
		fit + "--prior regularized":             "supports only horseshoe",
		fit + "--missing zero":                  "drop or mean",
		"summary":                               "at least one",
		"shrinkage":                             "--tau is required",
		"shrinkage --tau 1 --method nuts":       "exact or slice or gibbs",
		"shrinkage --tau 1 --y Inf":             "Inf",
		"shrinkage --tau 1 --draws 99999999999": "whole number",
	} {
		o := farrier(t.Context(), small, line)
		assert.Equal(t, exitUsage, o.code, line)
		assert.Contains(t, o.stderr, want, line)
		assert.Empty(t, o.stdout, line)
	}
}

func TestBadInputGetsOneLine(t *testing.T) {
	for _, c := range []struct{ stdin, line, want string }{
		{"", "fit absent.csv --response y", "absent.csv"},
		{"", "fit . --response y", "."},
		{"", "fit - --response y", "standard input"},
		{"\x00\x01\xff\x1b", "fit - --response y", "standard input"},
		{small, "fit - --response z", `"z"`},
		{small + "1,two,3\n", "fit - --response y", "line 10, column 2"},
		{small, "fit - --response y --expected-nonzero 2", "fewer than the 2"},
		{small, "fit - --response y --draws 200000000", "too many"},
		{"", "summary absent.csv", "absent.csv"},
	} {
		o := farrier(t.Context(), c.stdin, c.line)
		assert.Equal(t, exitFailure, o.code, c.line)
		assert.Contains(t, o.stderr, c.want)
		assert.Equal(t, 1, strings.Count(o.stderr, "\n"), o.stderr)
		assert.Empty(t, o.stdout)
	}
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	const name = "a\x1b[2J\u009b\u202e\x7f\U000e0001z"
	data, dir := strings.Replace(small, "a", name, 1), t.TempDir()
	asJSON := farrier(t.Context(), data, "fit - --response y --json --out", dir)
	assert.Equal(t, name, asJSON.document(t)["parameters"].([]any)[3].(map[string]any)["label"])
	for _, o := range []outcome{
		asJSON, farrier(t.Context(), data, "fit - --response y"), farrier(t.Context(), data, "fit - --response none"),
		farrier(t.Context(), "", "summary", dir), farrier(t.Context(), "", "summary", name),
	} {
		assert.NotRegexp(t, "[\x1b\u009b\u202e\x7f\U000e0001]", o.stdout+o.stderr)
	}
}

// The run would take days, and the outcome holds wherever in it the interruption falls.
func TestInterruption(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	dir := t.TempDir()
	o := farrier(ctx, small, "fit - --response y --thin 1000000000 --json --out", dir)
	assert.Equal(t, outcome{exitInterrupted, o.stdout, "farrier: interrupted\n"}, o)
	if o.stdout != "" {
		assert.Equal(t, false, o.document(t)["converged"])
	}
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestShrinkage(t *testing.T) {
	for _, method := range []string{"exact", "slice", "gibbs"} {
		o := farrier(t.Context(), "", "shrinkage --tau 3 --draws 5001 --json --method", method)
		assert.Equal(t, exitDone, o.code)
		document := o.document(t)
		assert.Len(t, document["draws"], 5001)
		assert.InDelta(t, 0.25, document["summary"].(map[string]any)["mean"], 0.025) // E[k] = 1/(1 + τ)
	}
	// At τ = 1 and y = 0 the posterior is Beta(1, ½), with mean 2/3.
	assert.Regexp(t, `exact +0\.666667 `, farrier(t.Context(), "", "shrinkage --tau 1 --y 0").stdout)
	assert.Nil(t, farrier(t.Context(), "", "shrinkage --tau 1 --draws 1 --json").document(t)["summary"].(map[string]any)["sd"])
}

func TestDivergencesAreNotConvergence(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	fmt.Fprintln(&text, "divergent__,a\n1,0")
	for range 4000 {
		fmt.Fprintf(&text, "0,%v\n", rng.NormFloat64())
	}
	path := filepath.Join(t.TempDir(), "chain.csv")
	require.NoError(t, os.WriteFile(path, []byte(text.String()), 0o600))
	got := farrier(t.Context(), "", "summary --json", path)
	assert.Equal(t, exitNotConverged, got.code)
	assert.Contains(t, got.stderr, "adapt_delta")
	assert.Equal(t, []any{false, 1.0}, []any{got.document(t)["converged"], got.document(t)["divergences"]})
}

// untilExists is a context that reports cancellation once a path exists.
type untilExists struct {
	context.Context
	path   string
	cancel context.CancelFunc
}

func (c untilExists) Err() error {
	if _, err := os.Stat(c.path); err == nil {
		c.cancel()
	}
	return c.Context.Err()
}

func TestInterruptedSavingSaysSo(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	got := farrier(untilExists{ctx, dir, cancel}, small, "fit - --response y --out", dir)
	assert.Equal(t, exitInterrupted, got.code)
	assert.Contains(t, got.stdout, "nothing was written to "+dir)
	assert.NoFileExists(t, filepath.Join(dir, "run.json"))
}
