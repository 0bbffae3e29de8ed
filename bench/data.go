//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// A simulation is independent standard normal columns and noise, with the first coefficients not zero.
type simulation struct{ rows, columns, signals int }

var simulations = map[string]simulation{
	"dense": {rows: 150, columns: 60, signals: 60},
	"noise": {rows: 50, columns: 200},
}

// each passes every row to visit, with the response first.
func (s simulation) each(seed int, visit func(row []float64) error) error {
	rng := rand.New(rand.NewPCG(uint64(seed), uint64(s.columns)))
	effects, row := make([]float64, s.signals), make([]float64, 1+s.columns)
	for j := range effects {
		effects[j] = rng.NormFloat64()
	}
	for range s.rows {
		for j := range row {
			row[j] = rng.NormFloat64()
		}
		for j, effect := range effects {
			row[0] += effect * row[1+j]
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return nil
}

func (s simulation) write(path string, seed int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(s.writeCSV(file, seed), file.Close())
}

func (s simulation) writeCSV(dst io.Writer, seed int) error {
	w := bufio.NewWriter(dst)
	fmt.Fprint(w, "y")
	for j := range s.columns {
		fmt.Fprint(w, ",x", j+1)
	}
	var line []byte
	err := s.each(seed, func(row []float64) error {
		line = append(line[:0], '\n')
		for _, x := range row {
			line = append(strconv.AppendFloat(line, x, 'f', 4, 64), ',')
		}
		_, err := w.Write(line[:len(line)-1])
		return err
	})
	return errors.Join(err, w.Flush())
}

// data returns the path of a workload's CSV file, making it if need be.
func (b *bench) data(name string) (string, error) {
	made := filepath.Join(b.scratch, name+".csv")
	if s, ok := simulations[name]; ok {
		return made, s.write(made, b.dataSeed)
	}
	if name == "diabetes64" {
		return "examples/data/diabetes64.csv", nil
	}
	stored := filepath.Join(b.shared, "regress", "data", name+".csv")
	if _, err := os.Stat(stored); err == nil && (b.dataSeed == 0 || name == "gasoline") {
		return stored, nil
	}
	script := filepath.Join(b.shared, "regress", "make_data.py")
	_, _, err := execute(exec.Command(b.python, script, b.scratch, name, "--seed", strconv.Itoa(b.dataSeed)))
	return made, err
}
