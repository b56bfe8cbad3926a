package operations

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// awaitPolicy spaces out the requests to wait, because the cloud may answer at once that an operation still runs.
var awaitPolicy = backoff.Policy{Initial: 100 * time.Millisecond, Max: 5 * time.Second}

// follow marks the resource as busy until the operation ends.
func (t *Tracker) follow(target model.Ref, operation string, busyErr error, onEnd func(*resource, error)) {
	t.mu.Lock()
	t.resource(target).busyErr = busyErr
	t.mu.Unlock()
	go func() {
		err := t.await(operation)
		t.running.Drop(operation)
		t.finish(target, err, onEnd)
	}()
}

// finish calls onEnd under the lock, so that no reconcile sees an idle resource and a read from before the write.
func (t *Tracker) finish(target model.Ref, err error, onEnd func(*resource, error)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.resource(target)
	r.busyErr = nil
	onEnd(r, err)
}

// await returns the operation's error, or the reason why the operation cannot be followed.
func (t *Tracker) await(name string) error {
	for attempt := 1; ; attempt++ {
		began := time.Now()
		operation, err := t.cloud.AwaitOperation(t.lifetime, name)
		classified := reconcile.Classify(err)
		switch {
		case err == nil && operation.Done:
			return operation.Err
		case classified.Class == reconcile.ClassNeedsUser:
			// A transient error makes the next CheckIdle ask the cloud whether the operation still runs.
			return reconcile.Transient(classified.Reason, "%w", err)
		}
		delay := max(awaitPolicy.Delay(attempt, nil)-time.Since(began), classified.After)
		select {
		case <-t.lifetime.Done():
			return t.lifetime.Err()
		case <-time.After(delay):
		}
	}
}

func (t *Tracker) listRunning(ctx context.Context) (map[string]model.Operation, error) {
	running, err := t.cloud.RunningOperations(ctx)
	// A role that was written for ingress-gce lacks this permission, and everything else works without it.
	if _, forbidden := errors.AsType[model.ForbiddenError](err); forbidden {
		log.FromContext(ctx).Info("Cannot list operations, so psc cannot wait for one that began before a restart",
			"cause", err.Error())
		return nil, nil
	}
	return running, err
}
