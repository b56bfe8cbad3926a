package sim

import "fmt"

type number interface{ ~int | ~int64 | ~float64 }

// AtLeastZero checks that a setting is not negative.
func AtLeastZero[T number](name string, value T) error {
	if value < 0 {
		return fmt.Errorf("%s is %v, but must not be negative", name, value)
	}
	return nil
}

// Within checks that a setting is in a range. NaN is within no range.
func Within[T number](name string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %v, but must be from %v to %v", name, value, low, high)
}
