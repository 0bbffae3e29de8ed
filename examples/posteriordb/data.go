package main

import (
	"encoding/json"
	"fmt"
	"os"

	"github.com/farrier/farrier/model"
)

// data is a data.json. It keeps the first error in reading its keys, so that models need no checks.
type data struct {
	path string
	keys map[string]json.RawMessage
	err  error
}

func readData(path string) (*data, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	d := &data{path: path}
	if err := json.Unmarshal(text, &d.keys); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return d, nil
}

// A number refuses null, which package json would read as 0.
type number float64

func (n *number) UnmarshalJSON(text []byte) error {
	x, err := json.Number(text).Float64()
	if err != nil {
		return fmt.Errorf("%.20s is not a number", text)
	}
	*n = number(x)
	return nil
}

func decode[T any](d *data, key string) (value T) {
	text, ok := d.keys[key]
	if d.err != nil {
		return value
	}
	if !ok {
		d.err = fmt.Errorf("%s has no key %q", d.path, key)
	} else if err := json.Unmarshal(text, &value); err != nil {
		d.err = fmt.Errorf("%s, key %q: %w", d.path, key, err)
	}
	return value
}

func floats(numbers []number) []float64 {
	values := make([]float64, len(numbers))
	for i, x := range numbers {
		values[i] = float64(x)
	}
	return values
}

func (d *data) scalar(key string) model.Node { return model.Const(float64(decode[number](d, key))) }
func (d *data) values(key string) []float64  { return floats(decode[[]number](d, key)) }
func (d *data) vector(key string) model.Node { return model.Const(d.values(key)) }

func (d *data) matrix(key string) model.Node {
	var rows [][]float64
	for _, row := range decode[[][]number](d, key) {
		rows = append(rows, floats(row))
	}
	return model.Const(rows)
}

// count reads a size. After an error it is 1, so that a model can go on to its end.
func (d *data) count(key string) int { return max(1, int(decode[uint16](d, key))) }

// positions reads numbers that count from 1, and returns them counting from 0.
func (d *data) positions(key string) []int {
	positions := decode[[]int](d, key)
	for i := range positions {
		positions[i]--
	}
	return positions
}
