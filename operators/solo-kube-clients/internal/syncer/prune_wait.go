package syncer

import (
	"context"
	"errors"
	"fmt"
)

// PruneWaitMessage names the wait before pruning, and the flag that lifts it.
const PruneWaitMessage = "pruning waits until the changed objects are ready; --prune-before-ready prunes at once"

// PruneDeferredError says that everything is applied, and that a later sync will prune.
type PruneDeferredError struct {
	// Unready is what pruning waits for, the worst first.
	Unready []Unready
}

func (*PruneDeferredError) Error() string { return PruneWaitMessage }

// awaitBeforePruning returns nil once the plan's awaited objects are ready. It holds the set's lock meanwhile, so
// that no other sync puts back in the input what is about to be pruned.
func (e *execution) awaitBeforePruning(ctx context.Context) error {
	if len(e.plan.Awaited) == 0 {
		return nil
	}
	unready, err := e.syncer.check(ctx, e.plan.Awaited)
	if err != nil || len(unready) == 0 {
		return err
	}
	if e.syncer.DeferPruning {
		return &PruneDeferredError{Unready: unready}
	}
	e.syncer.Reporter.Notice(fmt.Sprintf("%s is not ready: %s", unready[0].Key, PruneWaitMessage))
	err = e.syncer.awaitReady(ctx, unready)
	if err != nil {
		return err
	}
	return e.recheckKeepReasons(ctx)
}

// recheckKeepReasons fails if an object to keep has appeared during the wait, and would go with one that is pruned.
func (e *execution) recheckKeepReasons(ctx context.Context) error {
	reasons, err := e.syncer.observeKeepReasons(ctx, e.plan.Prunes)
	if err != nil {
		return err
	}
	for _, step := range e.plan.Prunes {
		if reason := reasons[step.Key]; reason != "" {
			return stepError(step, errors.New("it is not pruned: "+reason))
		}
	}
	return nil
}
