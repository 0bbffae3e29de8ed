//go:build unix

package main

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/farrier/farrier/internal/runfolder"
	"github.com/farrier/farrier/internal/vec"
)

func init() { register("large", "fit genotypes and text, and compare with BGLR", (*bench).large) }

// large times the whole command on the simulated PLINK and svmlight files of the shared folder,
// and on BGLR's real genotypes beside its BayesB.
func (b *bench) large() error {
	farrier, err := b.build("cmd/farrier")
	if err != nil {
		return err
	}
	chosen, err := b.choose([]workload{
		{name: "biobank"}, {name: "million"}, {name: "text"}, {name: "wheat"}, {name: "mice"},
	})
	if err != nil {
		return err
	}
	simulated, genuine := b.newCommandTable(), b.newTable("Beside BayesB.", medianAndRange)
	for _, w := range chosen {
		note("%s", w.name)
		if w.name == "wheat" || w.name == "mice" {
			err = b.besideBayesB(genuine, farrier, w.name)
		} else {
			err = b.timeSimulated(simulated, farrier, w.name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return nil
}

func (b *bench) timeSimulated(t *table, farrier, name string) error {
	script := filepath.Join(b.shared, "regress", "make_large.py")
	if err := b.runPython(nil, script, b.scratch, name, "--seed", strconv.Itoa(b.dataSeed)); err != nil {
		b.skip("the workload "+name, err)
		return nil
	}
	stem, folder := filepath.Join(b.scratch, name), filepath.Join(b.scratch, "run")
	path, flags := stem+".bed", []string{"--table", stem + ".tsv"}
	if name == "text" {
		path, flags = stem+".svm", []string{"--family", "binomial"}
	}
	used, err := b.timeCommand(farrier, path, flags...)
	if err != nil {
		return err
	}
	r := t.row("Data", name)
	err = b.addCosts(r, used)
	return cmp.Or(err, scoreEffects(r, stem+".truth.json", folder), os.RemoveAll(folder))
}

func (b *bench) newCommandTable() *table {
	title := fmt.Sprintf("Converged default fits, on %d cores with %s.", runtime.GOMAXPROCS(0), vec.InstructionSet())
	return b.newTable(title, medianAndRange)
}

// addCosts records what the last timed command used, and the size of its folder.
func (b *bench) addCosts(r row, used cost) error {
	folder := filepath.Join(b.scratch, "run")
	whole, errWhole := megabytesIn(folder)
	checkpoint, errCheckpoint := megabytesIn(filepath.Join(folder, runfolder.CheckpointDir))
	r.add("Command, s", used.wall)
	r.add("CPU s", used.cpu)
	r.add("MB", used.megabytes)
	r.add("Folder, MB", whole)
	r.add("Its checkpoint, MB", checkpoint)
	return cmp.Or(errWhole, errCheckpoint)
}

func megabytesIn(folder string) (sum float64, err error) {
	err = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			sum += float64(info.Size()) / 1e6
		}
		return err
	})
	return sum, err
}

// scoreEffects counts the true effects, and the null ones, whose 90% interval excludes zero.
func scoreEffects(r row, truthPath, folder string) error {
	var truth map[string]float64
	text, err := os.ReadFile(truthPath)
	if err := cmp.Or(err, json.Unmarshal(text, &truth)); err != nil {
		return err
	}
	summary, err := os.Open(filepath.Join(folder, runfolder.SummaryFile))
	if err != nil {
		return err
	}
	defer func() { _ = summary.Close() }() // it was only read
	found, others := 0, 0
	err = eachRecord(summary, func(cell func(string) string) {
		name, label := cell("name"), cell("label")
		switch {
		case name == "sigma":
			r.add("σ", number(cell("mean")))
		case !strings.HasPrefix(name, "beta.") || label == "age" || number(cell("q5"))*number(cell("q95")) <= 0:
		case truth[label] != 0:
			found++
		default:
			others++
		}
	})
	r.set("Effects found", fmt.Sprintf("%d of %d", found, len(truth)))
	r.set("Others marked", others)
	return err
}

// besideBayesB fits nine tenths of the rows, and predicts the rest.
func (b *bench) besideBayesB(t *table, farrier, name string) error {
	var peer struct{ Seconds, RMSE float64 }
	if err := b.runR(&peer, filepath.Join(b.shared, "regress", "bglr.R"), b.scratch, name); err != nil {
		b.skip("the data "+name+", which come with R's package BGLR", err)
		return nil
	}
	used, err := b.timeCommand(farrier, filepath.Join(b.scratch, name+".csv"))
	if err != nil {
		return err
	}
	heldOut := filepath.Join(b.scratch, name+"_test.csv")
	predicted, err := exec.Command(farrier, "predict", filepath.Join(b.scratch, "run"), heldOut, "--keep", "y").Output()
	if err != nil {
		return err
	}
	var squares []float64
	err = eachRecord(bytes.NewReader(predicted), func(cell func(string) string) {
		gap := number(cell("y")) - number(cell("mean"))
		squares = append(squares, gap*gap)
	})
	r := t.row("Data", name)
	r.add("Command, s", used.wall)
	r.add("BayesB, s", peer.Seconds)
	r.ratio("Times as fast", "BayesB, s", "Command, s")
	r.set("RMSE", fmt.Sprintf("%.3f", math.Sqrt(stat.Mean(squares, nil))))
	r.set("BayesB's RMSE", fmt.Sprintf("%.3f", peer.RMSE))
	return err
}

// eachRecord reads a CSV file a row at a time, so that this process stays smaller than the commands that it measures.
func eachRecord(file io.Reader, use func(cell func(column string) string)) error {
	reader := csv.NewReader(file)
	header, err := reader.Read()
	for err == nil {
		var record []string
		record, err = reader.Read()
		if err == nil {
			use(func(column string) string { return record[slices.Index(header, column)] })
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// number returns NaN for text that is not one.
func number(text string) float64 {
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return x
}
