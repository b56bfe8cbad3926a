package faults

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// LabelRemoval takes labels off an object that the operator created.
// The same object must get them back, and the next step must go as usual.
type LabelRemoval struct {
	// Find returns the object, in the operator's cluster, at any stage but Absent.
	Find func(context.Context) (client.Object, error)
	// Keys are the labels to remove. The object must have them.
	Keys []string
}

// stoppedSuffix is the suffix of a case that removes the labels while the operator is stopped, so it sees no event.
const stoppedSuffix = " while stopped"

func labelRemovals(h *harness, s step) (names []string) {
	for _, name := range sortedKeys(h.LabelRemovals) {
		names = append(names, name, name+stoppedSuffix)
	}
	return unlessFrom(Absent, s, names...)
}

func (t testCase) removeLabels() error {
	name, stopped := strings.CutSuffix(t.point, stoppedSuffix)
	removal := t.LabelRemovals[name]
	t.begin("", nil)
	t.observer.skipStatusCheck()
	original, err := removal.Find(t.ctx)
	if err != nil {
		return err
	}
	remove := func() error { return removal.remove(t.ctx, t.Operator.Cluster, original) }
	if stopped {
		err = t.restart(remove)
	} else {
		err = remove()
	}
	if err != nil {
		return err
	}
	err = lab.Await(t.ctx, timeout, func() error { return removal.checkRestored(t.ctx, t.Operator.Cluster, original) })
	if err != nil {
		return err
	}
	observed, err := t.settle()
	if err != nil {
		return err
	}
	if err := observed.churn.check(churn{}); err != nil {
		return err
	}
	t.begin("", nil)
	return t.stepAndCompare()
}

func (l LabelRemoval) remove(ctx context.Context, c client.Client, original client.Object) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		object, err := reread(ctx, c, original)
		if err != nil {
			return err
		}
		labels := maps.Clone(object.GetLabels())
		for _, key := range l.Keys {
			if _, found := labels[key]; !found {
				return fmt.Errorf("%s has no label %s to remove", object.GetName(), key)
			}
			delete(labels, key)
		}
		object.SetLabels(labels)
		return c.Update(ctx, object, client.FieldOwner("kubectl-label"))
	})
}

func (l LabelRemoval) checkRestored(ctx context.Context, c client.Client, original client.Object) error {
	object, err := reread(ctx, c, original)
	if err != nil {
		return err
	}
	if object.GetUID() != original.GetUID() {
		return fmt.Errorf("%s has been replaced", object.GetName())
	}
	for _, key := range l.Keys {
		if value, found := object.GetLabels()[key]; !found || value != original.GetLabels()[key] {
			return fmt.Errorf("%s still lacks the label %s", object.GetName(), key)
		}
	}
	return nil
}

func reread(ctx context.Context, c client.Client, original client.Object) (client.Object, error) {
	object := original.DeepCopyObject().(client.Object)
	// Decoding adds to a map that is already there.
	object.SetLabels(nil)
	err := c.Get(ctx, client.ObjectKeyFromObject(original), object)
	return object, err
}
