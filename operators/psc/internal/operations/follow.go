package operations

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// follow marks the resource as busy until the operation ends, and returns busy.
func (t *Tracker) follow(target model.Ref, operation string, busy error, done func(), record func(*resource, error)) error {
	t.mu.Lock()
	t.resource(target).busy = busy
	t.mu.Unlock()
	go func() {
		err := t.await(operation)
		t.running.Drop(operation)
		t.finish(target, err, record, done)
	}()
	return busy
}

// finish calls done under the lock, so that nobody finds the resource idle while what is known of it is from before the write.
func (t *Tracker) finish(target model.Ref, err error, record func(*resource, error), done func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.resource(target)
	r.busy = nil
	record(r, err)
	done()
}

// await returns the operation's failure, or why it cannot be followed.
func (t *Tracker) await(name string) error {
	// The cloud may answer at once that the operation is still running.
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 5*time.Second) {
		began := time.Now()
		operation, err := t.cloud.AwaitOperation(t.lifetime, name)
		classified := reconcile.Classify(err)
		switch {
		case err == nil && operation.Done:
			return operation.Err
		case classified.Class == reconcile.ClassNeedsUser:
			// As a transient error, it has the cloud asked again whether the operation runs.
			return reconcile.Transient(classified.Reason, "%w", err)
		}
		select {
		case <-t.lifetime.Done():
			return t.lifetime.Err()
		case <-time.After(max(pause-time.Since(began), classified.After)):
		}
	}
}

func (t *Tracker) listRunning(ctx context.Context) (map[string]model.Operation, error) {
	running, err := t.cloud.RunningOperations(ctx)
	// A role that was written for ingress-gce lacks this right, and everything else works without it.
	if _, forbidden := errors.AsType[model.ForbiddenError](err); forbidden {
		log.FromContext(ctx).Info("Cannot list operations, so one that is running since before a restart goes unseen", "cause", err.Error())
		return nil, nil
	}
	return running, err
}
