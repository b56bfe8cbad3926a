package antreainstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// ReasonApplyFailed is the reason for a write to one of Antrea's objects that the API server refuses.
const ReasonApplyFailed = "ApplyObjectsError"

// applyResult is what the status needs to know of a reconcile's writes.
type applyResult struct {
	// workloads are as they were after the writes.
	workloads plan.Workloads
	keptCRDs  []string
}

// saveStep stores the step's state, and then emits an event for each check that the accepted spec overrides.
func (r *Reconciler) saveStep(
	ctx context.Context, install *v1.AntreaInstall, observed observation, step plan.Step,
) error {
	err := r.store.save(ctx, install, observed.stored, step.State, observed.manifests)
	if err != nil {
		return err
	}
	for _, text := range step.Overridden {
		// What follows the semicolon is advice for a spec that is refused.
		warning, _, _ := strings.Cut(text, ";")
		r.recorder.Eventf(install, nil, corev1.EventTypeWarning, "Overridden", "Accept", "%.1000s", warning)
	}
	return nil
}

// apply executes the actions, and reports whether it changed a workload.
// It goes on after a failure, but then replaces no pods and prunes nothing. readErr counts as such a failure.
func (r *Reconciler) apply(
	ctx context.Context, install *v1.AntreaInstall, actions plan.Actions, readErr error,
) (changedWorkloads bool, err error) {
	failures := readErr
	for _, action := range actions.Applies {
		if action.PrecedesPods && failures == nil {
			failures = r.tryController(ctx, actions.Applies)
		}
		if (action.ReplacesPods || action.PrecedesPods) && failures != nil {
			continue
		}
		err := r.applyObject(ctx, action)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", apply.KeyOf(action.Desired), err))
			continue
		}
		changedWorkloads = changedWorkloads || action.IsWorkload()
	}
	if failures == nil {
		failures = r.prune(ctx, install, actions.Prunes)
	}
	return changedWorkloads, applyFailed(failures)
}

// tryController sends the controller's new pod template as a dry run.
func (r *Reconciler) tryController(ctx context.Context, actions []plan.Apply) error {
	for _, action := range actions {
		key := apply.KeyOf(action.Desired)
		if !release.IsController(key) || !action.ReplacesPods {
			continue
		}
		// A dry run cannot take fields over, so it could fail on one that the apply would remove.
		applier := r.applierFor(action)
		takesOver := slices.ContainsFunc(action.Live.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager != applier.Name && applier.Controls(entry)
		})
		if takesOver {
			return nil
		}
		_, err := applier.Preview(ctx, action.Desired, action.Live)
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func (r *Reconciler) applierFor(action plan.Apply) apply.Manager {
	applier := r.applier
	applier.Replaces = action.TakesOver
	return applier
}

// applyFailed gives an error its reason. A conflict gets none, so that the loop retries it without a status write.
func applyFailed(err error) error {
	if err == nil || reconcile.IsStale(err) {
		return err
	}
	return reconcile.Transient(ReasonApplyFailed, "%w", err)
}

func (r *Reconciler) applyObject(ctx context.Context, action plan.Apply) error {
	if action.AddsCA {
		return r.addCA(ctx, action)
	}
	if len(action.TrimVersions) > 0 {
		err := r.trimStoredVersions(ctx, action.Live, action.TrimVersions)
		if err != nil {
			return err
		}
	}
	log.FromContext(ctx).Info("Applying", "object", apply.KeyOf(action.Desired).String())
	_, err := r.applierFor(action).Apply(ctx, action.Desired, action.Live)
	return err
}

func (r *Reconciler) trimStoredVersions(ctx context.Context, crd *unstructured.Unstructured, stale []string) error {
	stored, _, _ := unstructured.NestedStringSlice(crd.Object, "status", "storedVersions")
	kept := slices.DeleteFunc(stored, func(version string) bool { return slices.Contains(stale, version) })
	trimmed := crd.DeepCopy()
	if err := unstructured.SetNestedStringSlice(trimmed.Object, kept, "status", "storedVersions"); err != nil {
		return err
	}
	patch := client.MergeFromWithOptions(crd, client.MergeFromWithOptimisticLock{})
	return r.applier.Client.Status().Patch(ctx, trimmed, patch)
}

func (r *Reconciler) prune(ctx context.Context, install *v1.AntreaInstall, actions []plan.Prune) error {
	var errs []error
	for _, action := range actions {
		key := apply.KeyOf(action.Live)
		err := r.applier.Delete(ctx, action.Live)
		if err != nil {
			errs = append(errs, fmt.Errorf("pruning %s: %w", key, err))
			continue
		}
		r.recorder.Eventf(install, nil, corev1.EventTypeNormal, "Pruned", "Prune", "Deleted %s, %s", key, action.Cause())
	}
	return errors.Join(errs...)
}
