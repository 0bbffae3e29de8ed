package run_test

import (
	"context"
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/run"
	"github.com/farrier/farrier/sampler"
)

func saved(t *testing.T, table cells, s run.Settings) string {
	t.Helper()
	fit, _ := tryFit(t, table, s)
	require.NotNil(t, fit)
	dir := filepath.Join(t.TempDir(), "new", "run")
	require.NoError(t, run.CheckFolder(dir, false))
	require.NoError(t, fit.Save(t.Context(), dir, false))
	return dir
}

// contents maps the name of each file in a folder to its text.
func contents(t *testing.T, dir string) map[string]string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	files := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		require.NoError(t, err)
		files[entry.Name()] = string(text)
	}
	return files
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o666))
	return path
}

func TestSavedDrawsReadBackExactly(t *testing.T) {
	fit, dir := mustFit(t, sample(), run.Settings{Tau: 0.5, Unpenalized: []string{"a"}, Sampler: sampler.Config{Thin: 3}}), t.TempDir()
	require.NoError(t, fit.Save(t.Context(), dir, false))
	chain := contents(t, dir)["chain_4.csv"]
	assert.Contains(t, chain, "# num_samples = 3000\n")
	assert.Contains(t, chain, "\nlp__,intercept,sigma,tau,beta.1,beta.2,beta.3,kappa.1,kappa.2,kappa.3\n")
	manifest, err := run.ReadManifest(dir)
	require.NoError(t, err)
	assert.Equal(t, fit.Manifest, *manifest)

	summary, err := run.Summarize(t.Context(), []string{dir}, run.SummaryOptions{})
	require.NoError(t, err)
	assert.True(t, summary.Converged())
	assert.Equal(t, []string{`constant in every chain, so taken to be fixed and not checked: "tau", "kappa.1"`}, summary.Warnings)
	assert.JSONEq(t, marshal(t, fit.Parameters()), marshal(t, summary.Labelled()))
	assert.Contains(t, summary.String(), "beta.3 (c)")
}

func TestSeparateRunsMakeOne(t *testing.T) {
	part := func(first, chains, threads int) string {
		return saved(t, sample(), run.Settings{Sampler: sampler.Config{FirstChain: first, Chains: chains, Threads: threads, Thin: 2, Draws: 200}})
	}
	whole, early, late := part(1, 4, 8), part(1, 2, 1), part(3, 2, 1)
	assert.Equal(t, contents(t, whole)["chain_3.csv"], contents(t, late)["chain_3.csv"])
	want, err := run.Summarize(t.Context(), []string{whole}, run.SummaryOptions{})
	require.NoError(t, err)
	got, err := run.Summarize(t.Context(), []string{early, late}, run.SummaryOptions{})
	require.NoError(t, err)
	assert.Equal(t, want, got)

	other := sampler.Config{Seed: 9, Thin: 2, Draws: 200}
	for message, dir := range map[string]string{
		"are the same chain":      early,
		"same chain":              saved(t, sample(), run.Settings{Sampler: sampler.Config{Thin: 2, Draws: 200, Warmup: 77}}),
		"fits of different data":  saved(t, sample()[:30], run.Settings{Sampler: other}),
		"with different settings": saved(t, sample(), run.Settings{TauScale: 1, Sampler: other}),
		`thin is "2" and "1"`:     saved(t, sample(), run.Settings{Sampler: sampler.Config{Seed: 9, Thin: 1, Draws: 200}}),
		"has no run.json":         t.TempDir(),
	} {
		_, err := run.Summarize(t.Context(), []string{whole, dir}, run.SummaryOptions{})
		assert.ErrorContains(t, err, message)
	}
}

func TestDamagedFoldersAreRefused(t *testing.T) {
	dir := saved(t, sample(), run.Settings{})
	manifest := contents(t, dir)["run.json"]
	for want, text := range map[string]string{
		"run.json is damaged":    manifest[:200],
		"has format version 2":   strings.Replace(manifest, `"format_version": 1`, `"format_version": 2`, 1),
		"not written by farrier": `{}`,
		"it has -4 chains":       strings.Replace(manifest, `"chains": 4`, `"chains": -4`, 1),
		"chain_5.csv":            strings.Replace(manifest, `"chains": 4`, `"chains": 5`, 1),
	} {
		write(t, dir, "run.json", text)
		_, err := run.Summarize(t.Context(), []string{dir}, run.SummaryOptions{})
		assert.ErrorContains(t, err, want)
	}
}

func TestForceReplacesOnlyFarriersFiles(t *testing.T) {
	dir := saved(t, sample(), run.Settings{Sampler: sampler.Config{Chains: 6}})
	write(t, dir, "notes.txt", "mine")
	before := contents(t, dir)
	fit := mustFit(t, sample(), run.Settings{Sampler: sampler.Config{Seed: 2, Chains: 2}})

	assert.ErrorContains(t, run.CheckFolder(dir, false), "is not empty")
	assert.ErrorContains(t, fit.Save(t.Context(), dir, false), "is not empty")
	assert.ErrorContains(t, run.CheckFolder(filepath.Join(dir, "notes.txt", "run"), true), "cannot write")
	require.NoError(t, run.CheckFolder(dir, true))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, fit.Save(ctx, dir, true), context.Canceled)
	assert.Equal(t, before, contents(t, dir), "a failure loses nothing")

	require.NoError(t, fit.Save(t.Context(), dir, true))
	after := contents(t, dir)
	assert.Len(t, after, 5, "two chains, the summary, the manifest and the notes")
	assert.Equal(t, "mine", after["notes.txt"])
	assert.NotEqual(t, before["chain_1.csv"], after["chain_1.csv"])

	for _, name := range []string{"summary.csv", "run.json", "chain_1.csv"} {
		foreign := t.TempDir()
		write(t, foreign, name, "mine")
		assert.ErrorContains(t, fit.Save(t.Context(), foreign, true), "will not be replaced")
		assert.Equal(t, map[string]string{name: "mine"}, contents(t, foreign))
	}
}

func TestNamesStayTextInASpreadsheet(t *testing.T) {
	want := map[string]string{
		"=1+1": "'=1+1", "@x": "'@x", "-2": "'-2", "007": "'007", "SEPT2": "'SEPT2", "true": "'true", "a;=1": "a;'=1", "marker2": "marker2",
	}
	table, rng := sample(), 1
	for name := range want {
		table = table.with(name, func(int) any { rng = rng * 75 % 65537; return rng })
	}
	rows, err := csv.NewReader(strings.NewReader(contents(t, saved(t, table, run.Settings{}))["summary.csv"])).ReadAll()
	require.NoError(t, err)
	for j := range len(want) {
		assert.Equal(t, want[table[0][j]], rows[4+j][1])
	}
}
