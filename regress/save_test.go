package regress_test

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/farrier/farrier/regress"
)

// What gob writes depends on what its process wrote before, so each order gets a process of its own.
func TestSavedBytesDoNotDependOnTheOrderOfSaving(t *testing.T) {
	const orderVariable, folderVariable = "FARRIER_TEST_ORDER", "FARRIER_TEST_FOLDER"
	if order := os.Getenv(orderVariable); order != "" {
		saveInOrder(t, os.Getenv(folderVariable), strings.Fields(order))
		return
	}
	var folders []string
	for _, order := range []string{"predictor assessment", "assessment predictor"} {
		folder := t.TempDir()
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), orderVariable+"="+order, folderVariable+"="+folder)
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
		folders = append(folders, folder)
	}
	for _, kind := range []string{"predictor", "assessment"} {
		one, err := os.ReadFile(filepath.Join(folders[0], kind))
		require.NoError(t, err)
		other, err := os.ReadFile(filepath.Join(folders[1], kind))
		require.NoError(t, err)
		assert.Equal(t, one, other, kind)
	}
}

func saveInOrder(t *testing.T, folder string, kinds []string) {
	x, y := simulate(42, 30, 3, 1, 1)
	data := regress.Data{X: x, Y: y}
	fit := briefFit(t, data, regress.Options{}, 50)
	predictor, err := fit.Predictor()
	require.NoError(t, err)
	savers := map[string]func(io.Writer) error{"predictor": predictor.Save, "assessment": mustAssess(t, fit, data).Save}
	for _, kind := range kinds {
		file, err := os.Create(filepath.Join(folder, kind))
		require.NoError(t, err)
		require.NoError(t, savers[kind](file))
		require.NoError(t, file.Close())
	}
}
