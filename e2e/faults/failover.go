package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
)

// failOver kills the leader of two replicas after the write. It returns the time until the other has finished the step.
func (t trial) failOver() (time.Duration, error) {
	standby := *t.Operator
	if err := t.awaitLog(t.running(), "successfully acquired lease"); err != nil {
		return 0, err
	}
	if err := standby.Launch(standby.PodCommand(t.Args...)); err != nil {
		return 0, err
	}
	if err := t.awaitLog(standby.Process, "attempting to acquire leader lease"); err != nil {
		return 0, errors.Join(err, standby.Kill())
	}
	var killed time.Time
	err := t.same(t.strike(func(x exchange) (bool, error) {
		x.carryOut()
		t.process.Lock()
		defer t.process.Unlock()
		err := t.Operator.Kill()
		t.Operator.Process, killed = standby.Process, time.Now()
		return true, err
	}))
	if t.running() != standby.Process {
		return 0, errors.Join(err, standby.Kill())
	}
	return time.Since(killed), err
}

func (t trial) awaitLog(replica *lab.Process, text string) error {
	return lab.Await(t.ctx, patience, func() error {
		if !strings.Contains(strings.ToLower(replica.Log()), text) {
			return fmt.Errorf("a replica has not logged %q", text)
		}
		return nil
	})
}

// BenchmarkFailover measures from the kill of a leader in the middle of a create until the other replica has finished that, and is at rest.
func BenchmarkFailover(b *testing.B, s Subject) {
	r, err := newRig(b.Context(), s)
	if err == nil {
		err = r.record()
	}
	if err != nil {
		b.Fatal(err)
	}
	took, err := trial{r, steps[0], oneWrite(r, steps[0])[0]}.failOver()
	if err != nil {
		b.Fatal(err)
	}
	lab.Report(b, took.Seconds(), 30, "s-to-finish")
}
