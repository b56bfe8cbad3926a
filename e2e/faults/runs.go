package faults

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const sampleSize = 4

type run struct {
	fault fault
	step  step
	at    string
}

func (r *rig) nameOf(each run) string {
	return strings.Join([]string{r.Name, each.fault.name, each.step.name, each.at}, "/")
}

func (r *rig) all() (runs []run) {
	for _, f := range table {
		for _, s := range steps {
			for _, at := range f.places(r, s) {
				runs = append(runs, run{f, s, at})
			}
		}
	}
	return runs
}

func (r *rig) choose(pattern, seed string) ([]run, error) {
	runs := r.all()
	switch pattern {
	case "all":
		return runs, nil
	case "":
		n, err := strconv.ParseUint(seed, 10, 64)
		// These two wait for a lease, and for a minute after a refusal.
		runs = slices.DeleteFunc(runs, func(each run) bool {
			return each.fault.name == "failover" || strings.HasSuffix(each.fault.name, "forbidden")
		})
		// A kind's later writes come and go with the timing, and the sample must not.
		runs = slices.DeleteFunc(runs, func(each run) bool { return strings.Contains(each.at, "#") && !strings.HasSuffix(each.at, "#1") })
		// By name, so that the order of racing writes does not change the sample.
		rank := func(each run) []byte {
			sum := sha256.Sum256(fmt.Append(nil, n, r.nameOf(each)))
			return sum[:]
		}
		slices.SortFunc(runs, func(a, b run) int { return bytes.Compare(rank(a), rank(b)) })
		return runs[:sampleSize], err
	default:
		matcher, err := regexp.Compile(pattern)
		return slices.DeleteFunc(runs, func(each run) bool { return err != nil || !matcher.MatchString(r.nameOf(each)) }), err
	}
}
