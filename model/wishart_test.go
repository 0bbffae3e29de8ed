package model_test

import (
	"testing"

	"github.com/farrier/farrier/model"
)

func TestMistakesInAWishartFamily(t *testing.T) {
	identity := model.Identity(2)
	refuses(t, map[string]func(m *model.Builder, a, v node){
		"Wishart's df is 1; it must be finite and above 1": func(m *model.Builder, _, _ node) {
			m.Mat("x", 2, 2, model.Wishart(1, identity))
		},
		"scale must be a square matrix of at least 2 rows, not a vector": func(m *model.Builder, _, v node) {
			m.Mat("x", 2, 2, model.InverseWishart(3, v))
		},
		"the matrix is not symmetric and positive definite": func(m *model.Builder, _, _ node) {
			m.Mat("x", 2, 2, model.Wishart(3, [][]float64{{1, 2}, {2, 1}}))
		},
		"Wishart is the prior of a 2 × 2 matrix, not of a 3 × 4 matrix": func(m *model.Builder, _, _ node) {
			m.Mat("x", 3, 4, model.Wishart(3, identity))
		},
		"observation 1 is not symmetric and positive definite": func(m *model.Builder, a, _ node) {
			m.Observe("x", []float64{1, 0, 0, 1, 1, 0.5, 0, 1}, model.Wishart(a, identity))
		},
		"used before it is declared": func(m *model.Builder, _, _ node) { m.Mat("x", 2, 2, model.Wishart(3, node{})) },
	})
}
