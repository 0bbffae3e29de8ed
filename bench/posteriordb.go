//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// posteriordb compares the models of examples/posteriordb with the Stan programs in bench/stan.
func (b *bench) posteriordb() error {
	if folder := filepath.Join(b.shared, "posteriordb"); !exists(folder) {
		b.skip("posteriordb's data and reference posteriors", notInRepository(folder))
		return nil
	}
	example, err := b.build("examples/posteriordb")
	if err != nil {
		return err
	}
	names := b.workloads
	if len(names) == 0 {
		programs, _ := filepath.Glob("bench/stan/*.stan") // only a bad pattern is an error
		for _, program := range programs {
			names = append(names, strings.TrimSuffix(filepath.Base(program), ".stan"))
		}
	}
	results := b.newTable("The smallest bulk ESS per CPU second of the whole process."+speedLegend, medianAndRange)
	for _, name := range names {
		note("%s", name)
		if err := b.comparePosterior(results.row("Posterior", name), example, name); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	results.addGeometricMean("Geometric mean", "Ratio", results.rows)
	return nil
}

// comparePosterior alternates farrier and CmdStan, so that they meet the same load.
func (b *bench) comparePosterior(r row, example, name string) error {
	folder := filepath.Join(b.shared, "posteriordb", name)
	if !exists(folder) {
		folder = filepath.Join(b.shared, "posteriordb", "hard", name)
	}
	want, err := readReference(filepath.Join(folder, "reference.json"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	hasReference := err == nil
	record := func(sampler string, s summary, cpu float64) error {
		ess, matched, err := want.judge(s)
		r.speed(sampler, ess, cpu)
		if hasReference {
			r.count(sampler+" matched", matched)
		}
		return err
	}
	program, missing := b.stan.compile(name)
	if missing != nil {
		b.skip("the peer CmdStan", missing)
	}
	stanCPU := 0.0
	for seed := 1; seed <= b.seeds; seed++ {
		// The example's cost includes its diagnostics, and it fails if it does not converge.
		var ours summary
		used, err := execute(exec.Command(example, "-seed", strconv.Itoa(seed), folder), &ours)
		if err != nil {
			return err
		}
		if !hasReference {
			want = referenceOf(ours)
		}
		if err := record("farrier", ours, used.cpu); err != nil {
			return err
		}
		if missing != nil || stanCPU > b.stan.budget {
			continue
		}
		theirs, cpu, err := b.sampleStan(program, filepath.Join(folder, "data.json"), seed)
		if err != nil {
			return err
		}
		if !hasReference {
			want = referenceOf(ours, theirs)
			_, matched, _ := want.judge(theirs) // it has every name
			r.count("The two agreed", matched)
		}
		if err := record("CmdStan", theirs, cpu); err != nil {
			return err
		}
		stanCPU += cpu
	}
	r.ratio("Ratio", "farrier", "CmdStan")
	return nil
}

// An estimate is one parameter, in a summary or in a reference.
type estimate struct {
	Name     string
	Mean, SD float64
	MCSEMean float64 `json:"mcse_mean"`
	MCSESD   float64 `json:"mcse_sd"` // references only
	BulkESS  float64 `json:"ess_bulk"`
	TailESS  float64 `json:"ess_tail"` // summaries only
}

// A summary is one run of either sampler, as in the JSON of farrier summary.
type summary struct{ Parameters []estimate }

// A reference is a posterior from long runs, with names such as "beta[1]".
type reference struct{ Parameters map[string]estimate }

func readReference(path string) (r reference, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return r, err
	}
	if err := json.Unmarshal(text, &r); err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	if len(r.Parameters) == 0 {
		return r, fmt.Errorf("%s has no parameters", path)
	}
	return r, nil
}

// referenceOf makes a reference of a fit's parameters, leaving out those that any other fit lacks.
func referenceOf(fit summary, others ...summary) reference {
	r := reference{map[string]estimate{}}
	for _, e := range fit.Parameters {
		lacks := func(other summary) bool { return other.find(e.Name) < 0 }
		if !slices.ContainsFunc(others, lacks) {
			r.Parameters[e.Name] = e
		}
	}
	return r
}

func (s summary) find(name string) int {
	return slices.IndexFunc(s.Parameters, func(e estimate) bool { return e.Name == name })
}

// judge returns a fit's smallest bulk ESS over the reference's parameters, and whether
// every mean and sd is within 5 combined Monte Carlo standard errors of the reference's.
// If the reference gives no error for an sd, that is not compared.
func (r reference) judge(f summary) (ess float64, matched bool, err error) {
	ess, matched = math.Inf(1), true
	for name, want := range r.Parameters {
		name = strings.NewReplacer("[", ".", ",", ".", "]", "").Replace(name)
		k := f.find(name)
		if k < 0 {
			return 0, false, fmt.Errorf("the fit has no %s", name)
		}
		got := f.Parameters[k]
		// A summary has no error for the sd, so this is the reference's at the fit's ESS.
		sdError := want.MCSESD * math.Sqrt(want.BulkESS/min(got.BulkESS, got.TailESS))
		ess = min(ess, got.BulkESS)
		matched = matched && !math.IsInf(sdError, 0) &&
			math.Abs(got.Mean-want.Mean) <= 5*math.Hypot(got.MCSEMean, want.MCSEMean) &&
			(want.MCSESD == 0 || math.Abs(got.SD-want.SD) <= 5*math.Hypot(sdError, want.MCSESD))
	}
	return ess, matched, nil
}
