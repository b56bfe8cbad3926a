package faults

import (
	"context"
	"fmt"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Action is something that the user does. It is retried until it returns nil, so it can wait for a condition.
// One call must not block on the operator, whose writes are held meanwhile.
type Action func(context.Context) error

// Deletion is another way from Scaled to Absent: in the foreground, with the namespace, or in another order.
// It must give the same result as the scenario's own deletion.
type Deletion struct {
	// Steps delete the user's objects.
	Steps []Action
	// Restore, if set, runs once the objects have gone. It creates again what Apply needs, such as the namespace.
	Restore Action
	// Recreated lists the kinds of resource that this deletion also removes, and that come back.
	// Their counts are not compared.
	Recreated []string
}

func (t testCase) deleteAnotherWay() error {
	deletion := t.Deletions[t.point]
	t.begin("", nil)
	for i, action := range deletion.Steps {
		if err := t.act(Absent, action); err != nil {
			return fmt.Errorf("step %d of the deletion: %w", i+1, err)
		}
	}
	observed, err := t.settle()
	if err != nil {
		return err
	}
	want := t.recorded[t.step].churn.without(deletion.Recreated)
	got := observed.churn.without(deletion.Recreated)
	if err := got.check(want); err != nil {
		return err
	}
	if deletion.Restore == nil {
		return nil
	}
	return t.act(Absent, deletion.Restore)
}

// act repeats an action until it succeeds. The action takes the user's objects towards the stage.
func (h *harness) act(stage Stage, action Action) error {
	return lab.Await(h.ctx, timeout, func() error { return h.observer.act(h.ctx, stage, action) })
}
