package dist

import (
	"fmt"
	"math"
)

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func positive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

func probability(p float64) bool { return p >= 0 && p <= 1 }

func checkFinite(family, parameter string, value float64) error {
	if finite(value) {
		return nil
	}
	return rangeError(family, parameter, "finite", value)
}

func checkPositive(family, parameter string, value float64) error {
	if positive(value) {
		return nil
	}
	return rangeError(family, parameter, "positive and finite", value)
}

func rangeError(family, parameter, allowed string, value float64) error {
	return fmt.Errorf("%s: %s must be %s, got %v", family, parameter, allowed, value)
}
