package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
)

// failOver runs two replicas, and kills the leader after the write.
// It returns the time from the kill until the standby has finished the step.
func (t testCase) failOver() (time.Duration, error) {
	standby := *t.Operator
	if err := t.awaitLog(t.currentProcess(), "successfully acquired lease"); err != nil {
		return 0, err
	}
	if err := standby.Launch(standby.PodCommand(t.Args...)); err != nil {
		return 0, err
	}
	if err := t.awaitLog(standby.Process, "attempting to acquire leader lease"); err != nil {
		killErr := standby.Kill()
		return 0, errors.Join(err, killErr)
	}
	var killed time.Time
	err := t.injectAndCompare(func(x exchange) (bool, error) {
		x.forwardWithoutReply()
		t.processMu.Lock()
		defer t.processMu.Unlock()
		err := t.Operator.Kill()
		t.Operator.Process = standby.Process
		killed = time.Now()
		return true, err
	})
	if t.currentProcess() != standby.Process {
		killErr := standby.Kill()
		return 0, errors.Join(err, killErr)
	}
	return time.Since(killed), err
}

func (t testCase) awaitLog(replica *lab.Process, text string) error {
	return lab.Await(t.ctx, timeout, func() error {
		if !strings.Contains(strings.ToLower(replica.Log()), text) {
			return fmt.Errorf("a replica has not logged %q", text)
		}
		return nil
	})
}

// BenchmarkFailover kills the leader in the middle of a create, and measures the time until the standby has finished
// the create and is idle.
func BenchmarkFailover(b *testing.B, s Subject) {
	h, err := newHarness(b.Context(), s)
	if err == nil {
		err = h.record()
	}
	if err != nil {
		b.Fatal(err)
	}
	create := steps[0]
	t := testCase{harness: h, step: create, point: oneWrite(h, create)[0]}
	took, err := t.failOver()
	if err != nil {
		b.Fatal(err)
	}
	lab.Report(b, took.Seconds(), 30, "s-to-finish")
}
