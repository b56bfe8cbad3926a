package aks

import (
	"slices"
	"strconv"
	"strings"
)

// versionNumbers returns a version's numbers. It ignores a suffix, as in 1.33.2-rc.1.
func versionNumbers(version string) (numbers []int) {
	version, _, _ = strings.Cut(strings.TrimPrefix(version, "v"), "-")
	for text := range strings.SplitSeq(version, ".") {
		number, err := strconv.Atoi(text)
		if err != nil {
			break
		}
		numbers = append(numbers, number)
	}
	return numbers
}

// Above reports whether a is a later version than b. One with no patch stands for any patch.
func Above(a, b string) bool {
	x, y := versionNumbers(a), versionNumbers(b)
	both := min(len(x), len(y))
	return slices.Compare(x[:both], y[:both]) > 0
}

func skipsMinor(from, to string) bool {
	x, y := versionNumbers(from), versionNumbers(to)
	return len(x) > 1 && len(y) > 1 && (y[0] > x[0] || y[1] > x[1]+1)
}
