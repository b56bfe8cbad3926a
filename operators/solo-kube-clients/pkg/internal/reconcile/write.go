package reconcile

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/digest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// write applies desired over live, which is nil if absent, unless there is no need.
func (r *run) write(desired metav1.Object, live *store.Entry) error {
	key, intent := store.KeyOf(desired), digest.Of(desired).Intent
	if live != nil && !live.Matches(r.Selector) {
		return fmt.Errorf("%w, and is outside the selector %q; to take it over, give it those labels",
			errors.NewExistErr(kind.GetMetadata(live.Object)), r.Selector)
	}
	if live != nil && r.transition == nil && r.isUpToDate(desired, intent, live) {
		return nil
	}
	desired = kind.Clone(desired)
	desired.SetResourceVersion("")
	if live != nil {
		desired.SetResourceVersion(live.Object.GetResourceVersion())
		if r.transition != nil {
			if needed, err := r.transition(kind.Clone(live.Object), desired); err != nil {
				return transitionError{err}
			} else if !needed {
				return nil
			}
			intent = digest.Of(desired).Intent
		}
	}
	opts := clients.WriteOpts{Ctx: r.ctx, OverwriteExisting: true, StorageWriteOpts: store.Apply}
	written, err := r.Client.Write(r.Kind.Wrap(desired), opts)
	if err != nil {
		return err
	}
	stored, err := r.Kind.Unwrap(written)
	if err != nil {
		return err
	}
	r.results[key] = base.Result{Intent: intent, Body: digest.Of(stored).Body}
	return nil
}

// isUpToDate reports whether a write would change nothing: live is just as desired, or as the same write left it
// before.
func (r *run) isUpToDate(desired metav1.Object, intent uint64, live *store.Entry) bool {
	result := base.Result{Intent: intent, Body: live.Body}
	if intent != live.Intent && (r.previous[live.Key] != result || !hasMetadata(live.Object, desired)) {
		return false
	}
	r.results[live.Key] = result
	return true
}

func hasMetadata(live, desired metav1.Object) bool {
	return hasAll(live.GetLabels(), desired.GetLabels()) && hasAll(live.GetAnnotations(), desired.GetAnnotations()) &&
		containsAll(live.GetFinalizers(), desired.GetFinalizers()) &&
		containsAll(live.GetOwnerReferences(), desired.GetOwnerReferences())
}

func containsAll[T any](current, want []T) bool {
	for _, wanted := range want {
		if !slices.ContainsFunc(current, func(item T) bool { return reflect.DeepEqual(item, wanted) }) {
			return false
		}
	}
	return true
}
