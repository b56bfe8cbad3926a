package faults

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// attempts is how often a run is made before its write counts as one that does not recur.
const attempts = 3

// Run runs what $FAULTS asks for: "all", or a regular expression for the names of runs. Without it, it runs a sample that $FAULT_SEED chooses.
// The function starts a world, and sweeps each of its scenarios. A run mostly waits, so $LANES worlds share the runs.
func Run(t *testing.T, world func(tb testing.TB, sweep func(Subject))) {
	lanes, err := strconv.Atoi(cmp.Or(os.Getenv("LANES"), "1"))
	if err != nil || lanes < 1 {
		t.Fatalf("LANES is %q, and must be 1 or more", os.Getenv("LANES"))
	}
	var shared board
	var group sync.WaitGroup
	for lane := range lanes {
		group.Go(func() {
			t.Run(fmt.Sprint("lane", lane+1), func(t *testing.T) { world(t, func(s Subject) { sweep(t, s, &shared) }) })
		})
	}
	group.Wait()
	if t.Log(shared.report()); !t.Failed() {
		if err := shared.checkCoverage(); err != nil {
			t.Error(err)
		}
	}
}

func sweep(t *testing.T, s Subject, shared *board) {
	r, err := newRig(t.Context(), s)
	if err == nil {
		err = r.record()
	}
	if err != nil {
		t.Fatalf("%s: %v\n%s", s.Name, err, r.evidence())
	}
	defer func() { _ = r.running().Kill() }()
	runs, err := r.choose(os.Getenv("FAULTS"), cmp.Or(os.Getenv("FAULT_SEED"), "1"))
	if err != nil {
		t.Fatal(err)
	}
	for {
		each, found := shared.take(s.Name, runs, r.watcher.stage)
		if !found {
			break
		}
		err := r.attempt(each)
		if shared.count(s.Name, each.fault, err); err == nil || errors.Is(err, errMissed) {
			continue
		}
		operator, _, _ := strings.Cut(s.Name, "/")
		t.Errorf("%s: %v\n%s\nTo run it again: make test-faults OPERATOR=%s FAULTS='^%s\\z'", r.nameOf(each), err, r.evidence(), operator, r.nameOf(each))
		if err := r.startOver(); err != nil {
			t.Fatal("this lane ends, because it cannot be cleared up: ", err)
		}
	}
	// The next scenario may share this world.
	if err := errors.Join(r.startOver(), r.checkLogs()); err != nil {
		t.Error(err)
	}
}

func (r *rig) attempt(each run) (err error) {
	for range attempts {
		if r.begin("", nil); r.watcher.stage != each.step.from {
			if _, err := r.goTo(each.step.from); err != nil {
				return fmt.Errorf("on the way to its first stage, with no fault: %w", err)
			}
		}
		if err = each.fault.run(trial{r, each.step, each.at}); !errors.Is(err, errMissed) {
			break
		}
	}
	return err
}

// startOver deletes whatever the last run has left.
func (r *rig) startOver() error {
	r.begin("", nil)
	r.watcher.trust()
	return errors.Join(r.restart(nil), only(r.goTo(Absent)))
}

func (r *rig) evidence() string {
	if r == nil {
		return ""
	}
	return fmt.Sprintf("Its writes: %s\nThe end of its log:\n%s", strings.Join(r.writes(), ", "), r.running().LogTail())
}
