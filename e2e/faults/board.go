package faults

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// enoughFailures ends a scenario's sweep, because each may have taken all its patience.
const enoughFailures = 5

// board deals runs out to the lanes, and counts how they ended.
type board struct {
	mu     sync.Mutex
	sheets []*sheet
}

// sheet is one scenario's part of the board.
type sheet struct {
	name     string
	waiting  []run
	failures int
	tallies  map[string]tally
}

type tally struct{ runs, failures, missed int }

// sheet returns a scenario's, and starts it with the runs if this is the first lane to ask.
func (b *board) sheet(name string, runs []run) *sheet {
	if i := slices.IndexFunc(b.sheets, func(s *sheet) bool { return s.name == name }); i >= 0 {
		return b.sheets[i]
	}
	b.sheets = append(b.sheets, &sheet{name: name, waiting: runs, tallies: map[string]tally{}})
	return b.sheets[len(b.sheets)-1]
}

// take prefers a run that starts at the stage where the lane is, which saves it the way there.
func (b *board) take(name string, runs []run, at Stage) (next run, found bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.sheet(name, runs)
	if len(s.waiting) == 0 || s.failures >= enoughFailures {
		return run{}, false
	}
	i := max(0, slices.IndexFunc(s.waiting, func(each run) bool { return each.step.from == at }))
	next = s.waiting[i]
	s.waiting = slices.Delete(s.waiting, i, i+1)
	return next, true
}

func (b *board) count(name string, f fault, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := b.sheet(name, nil)
	count := s.tallies[f.name]
	switch {
	case errors.Is(err, errMissed):
		count.missed++
	case err != nil:
		count.runs, count.failures, s.failures = count.runs+1, count.failures+1, s.failures+1
	default:
		count.runs++
	}
	s.tallies[f.name] = count
}

// checkCoverage keeps a sweep that has tried next to nothing from passing.
func (b *board) checkCoverage() error {
	var chosen int
	for _, s := range b.sheets {
		sum := s.sum()
		if chosen += sum.runs + sum.missed; sum.missed > sum.runs {
			return fmt.Errorf("%s: %d of %d runs did not reach their write", s.name, sum.missed, sum.runs+sum.missed)
		}
	}
	if chosen == 0 {
		return errors.New("FAULTS matches no run of this operator: a run is named OPERATOR/SCENARIO/FAULT/STEP/WRITE")
	}
	return nil
}

func (s *sheet) sum() (sum tally) {
	for _, count := range s.tallies {
		sum = tally{sum.runs + count.runs, sum.failures + count.failures, sum.missed + count.missed}
	}
	return sum
}

func (b *board) report() string {
	var text strings.Builder
	const row = "%-32s%-20s%6v%10v%13v\n"
	for _, s := range b.sheets {
		fmt.Fprintf(&text, "\n"+row, "scenario", "fault", "runs", "failures", "not reached")
		for _, f := range table {
			if count, ran := s.tallies[f.name]; ran {
				fmt.Fprintf(&text, row, s.name, f.name, count.runs, count.failures, count.missed)
			}
		}
		sum := s.sum()
		fmt.Fprintf(&text, row, s.name, "all", sum.runs, sum.failures, sum.missed)
		if len(s.waiting) > 0 {
			fmt.Fprintf(&text, "%d more runs were left out after the failures.\n", len(s.waiting))
		}
	}
	return text.String()
}
