package antreainstall

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/fleet"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
)

// +kubebuilder:rbac:groups="",resources=pods,verbs=get;delete

// deletion is a request to delete an agent, which the cache may not show yet.
// A restart needs no record of it, because a new cache starts from a consistent read.
type deletion struct {
	// resourceVersion is the request's precondition. Any later version of the pod shows the outcome.
	resourceVersion string
	// isInDoubt is true if the request failed, perhaps after it took effect.
	isInDoubt bool
}

// deletePods executes a step's evictions and replacements. It stops at the first failure.
func (r *Reconciler) deletePods(ctx context.Context, install *v1.AntreaInstall, step plan.Step) error {
	for _, eviction := range step.Evictions {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: eviction.Namespace, Name: eviction.Name}}
		err := r.applier.Client.Delete(ctx, pod, client.Preconditions{UID: &eviction.UID}, client.GracePeriodSeconds(0))
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return fmt.Errorf("cannot %s: %w", eviction, err)
		}
		r.recorder.Eventf(install, nil, corev1.EventTypeWarning, "ForceDeleted", "Delete",
			"Force-deleted pod %s from %s, which is down, so that a new controller can start", pod.Name, eviction.Node)
	}
	for _, replacement := range step.Agents.Replace {
		err := r.replaceAgent(ctx, replacement)
		if err != nil {
			return fmt.Errorf("cannot %s: %w", replacement, err)
		}
	}
	return nil
}

// replaceAgent deletes the pod only if it is exactly as the planner saw it.
// A Conflict does not prove that the pod has changed, so it is a failure like any other.
func (r *Reconciler) replaceAgent(ctx context.Context, replacement fleet.Replacement) error {
	observed := replacement.Pod
	log.FromContext(ctx).Info("Replacing agent", "node", replacement.Node, "pod", observed.Name)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: observed.Namespace, Name: observed.Name}}
	unchanged := client.Preconditions{UID: &observed.UID, ResourceVersion: &observed.ResourceVersion}
	err := r.applier.Client.Delete(ctx, pod, unchanged)
	err = client.IgnoreNotFound(err)
	if r.deletions == nil {
		r.deletions = map[types.UID]deletion{}
	}
	r.deletions[observed.UID] = deletion{resourceVersion: observed.ResourceVersion, isInDoubt: err != nil}
	return err
}

// markDeleted shows agents as terminating if the cache has yet to see their deletion. It forgets the other deletions.
func (r *Reconciler) markDeleted(ctx context.Context, pods []corev1.Pod) error {
	unseen := map[types.UID]deletion{}
	for i := range pods {
		pod := &pods[i]
		request, exists := r.deletions[pod.UID]
		if !exists || request.resourceVersion != pod.ResourceVersion {
			continue
		}
		if request.isInDoubt {
			live, err := reconcile.Find[corev1.Pod](ctx, r.live, client.ObjectKeyFromObject(pod))
			if err != nil {
				return err
			}
			if live != nil && live.ResourceVersion == pod.ResourceVersion {
				continue
			}
		}
		pod.DeletionTimestamp = new(metav1.Now())
		unseen[pod.UID] = deletion{resourceVersion: pod.ResourceVersion}
	}
	r.deletions = unseen
	return nil
}
