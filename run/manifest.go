package run

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/farrier/farrier/internal/vec"
	"github.com/farrier/farrier/regress"
)

const (
	manifestFile  = "run.json"
	formatName    = "farrier run"
	formatVersion = 1
)

// A Manifest describes a run. It is the content of run.json.
type Manifest struct {
	Format        string   `json:"format"` // "farrier run"
	FormatVersion int      `json:"format_version"`
	Converged     bool     `json:"converged"`
	Warnings      []string `json:"warnings,omitempty"` // what was left out, skipped or converted
	Build         Build    `json:"build"`
	Data          Data     `json:"data"`
	Settings      Applied  `json:"settings"`
	Columns       []Column `json:"columns"` // every column of the table, in order
}

// A Build identifies the program. The same build, data and settings give the same draws.
type Build struct {
	Version        string `json:"version"` // of the farrier module
	Go             string `json:"go"`
	Platform       string `json:"platform"`
	InstructionSet string `json:"instruction_set"`
}

// Data identifies the table that was fitted.
type Data struct {
	Path         string `json:"path"`
	SHA256       string `json:"sha256"`
	Rows         int    `json:"rows"`
	Observations int    `json:"observations"` // the rows that were not left out
}

// Applied holds the settings of a run, with its defaults filled in.
type Applied struct {
	Family          string  `json:"family"`
	Prior           string  `json:"prior"`
	Tau             float64 `json:"tau,omitempty"`       // if it was fixed
	TauScale        float64 `json:"tau_scale,omitempty"` // otherwise
	ExpectedNonzero float64 `json:"expected_nonzero,omitempty"`
	Missing         Missing `json:"missing"`

	Seed       uint64 `json:"seed"`
	Chains     int    `json:"chains"`
	FirstChain int    `json:"first_chain"`
	Warmup     int    `json:"warmup"`
	Draws      int    `json:"draws"` // kept from each chain
	Thin       int    `json:"thin"`  // as it was at the end
	MaxThin    int    `json:"max_thin"`
	ESS        int    `json:"ess"`
}

// CurrentBuild describes the running program.
func CurrentBuild() Build {
	const module = "github.com/farrier/farrier"
	build := Build{Version: "(devel)", Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH, InstructionSet: vec.InstructionSet()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" {
				build.Version = m.Version
			}
		}
	}
	return build
}

func newManifest(s Settings, columns []Column, result *regress.Result) Manifest {
	if s.Missing == DropFew {
		s.Missing = Drop
	}
	config := result.Trace.Config()
	return Manifest{
		Format: formatName, FormatVersion: formatVersion, Build: CurrentBuild(), Columns: columns,
		Settings: Applied{
			Family: "gaussian", Prior: "horseshoe", Missing: s.Missing,
			Tau: s.Tau, TauScale: result.TauScale, ExpectedNonzero: s.ExpectedNonzero,
			Seed: config.Seed, Chains: config.Chains, FirstChain: config.FirstChain, Warmup: config.Warmup,
			Draws: result.Trace.Draws(), Thin: result.Trace.Thin(), MaxThin: config.MaxThin, ESS: config.ESS,
		},
	}
}

// ReadManifest reads the run.json of a run folder.
func ReadManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, manifestFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var m Manifest
	err = json.Unmarshal(text, &m)
	switch s := m.Settings; {
	case m.Format == formatName && m.FormatVersion > formatVersion:
		return nil, fmt.Errorf("%s has format version %d, and this farrier reads version %d; use a newer one", path, m.FormatVersion, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case m.Format != formatName:
		return nil, fmt.Errorf("%s was not written by farrier; name the chains' files instead of their folder", path)
	case s.Chains < 1 || s.Chains > 1<<16 || s.FirstChain < 1:
		return nil, fmt.Errorf("%s is damaged: it has %d chains, numbered from %d", path, s.Chains, s.FirstChain)
	}
	return &m, nil
}

// chainFiles returns the names of the run's Stan CSV files.
func (m *Manifest) chainFiles() []string {
	names := make([]string, m.Settings.Chains)
	for k := range names {
		names[k] = fmt.Sprintf("chain_%d.csv", m.Settings.FirstChain+k)
	}
	return names
}

// labels maps each beta.J and kappa.J to its predictor's name.
func (m *Manifest) labels() map[string]string {
	labels := map[string]string{}
	for _, c := range m.Columns {
		if c.Role == Predictor {
			j := strconv.Itoa(c.Coefficient)
			labels["beta."+j], labels["kappa."+j] = c.Name, c.Name
		}
	}
	return labels
}

// modelDigest hashes the settings that, with the data, define the posterior.
func (m *Manifest) modelDigest() string {
	digest, s := sha256.New(), m.Settings
	fmt.Fprintln(digest, s.Family, s.Prior, s.Tau, s.TauScale, s.Missing)
	for _, c := range m.Columns {
		fmt.Fprintln(digest, c.Role, c.Unpenalized)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}
