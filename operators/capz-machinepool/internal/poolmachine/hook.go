package poolmachine

import (
	"context"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// +kubebuilder:rbac:namespace=watched,groups=cluster.x-k8s.io,resources=machines,verbs=get;list;watch;patch;delete

// retainGrace is how long a deleted Machine of a live, retained pool waits before it is drained.
const retainGrace = 5 * time.Second

// HookAnnotation names the API group, so that an operator for each group can run in one cluster.
func HookAnnotation(group string) string {
	return clusterv1.PreDrainDeleteHookAnnotationPrefix + "/" + group
}

// HasHook reports whether the Machine has the hook of the operator for that API group.
func HasHook(machine *clusterv1.Machine, group string) bool {
	return metav1.HasAnnotation(machine.ObjectMeta, HookAnnotation(group))
}

// HeldOnlyByHook reports whether Cluster API waits for a single pre-drain hook, and that hook is the operator's.
func HeldOnlyByHook(machine *clusterv1.Machine) bool {
	progress := meta.FindStatusCondition(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
	if progress == nil || progress.Reason != clusterv1.MachineDeletingWaitingForPreDrainHookReason {
		return false
	}
	group := machine.Spec.InfrastructureRef.APIGroup
	for key := range machine.Annotations {
		if key != HookAnnotation(group) && strings.HasPrefix(key, clusterv1.PreDrainDeleteHookAnnotationPrefix) {
			return false
		}
	}
	return HasHook(machine, group)
}

// CheckRetainGrace returns a wait for a Machine that was deleted just now, because the same kubectl command may delete
// its MachinePool next. The Machine may be nil.
func CheckRetainGrace(machine *clusterv1.Machine, now time.Time) error {
	if machine == nil || !capi.IsDeleting(machine) {
		return nil
	}
	remaining := machine.DeletionTimestamp.Add(retainGrace).Sub(now)
	if remaining <= 0 {
		return nil
	}
	return reconcile.Wait(remaining, "Draining",
		"waiting to see whether the pool is deleted with the Machine %s", machine.Name)
}

// RemoveHook lets Cluster API continue with the Machine's deletion.
func RemoveHook(ctx context.Context, writer client.Writer, machine *clusterv1.Machine, group string) error {
	if !HasHook(machine, group) {
		return nil
	}
	// Cluster API writes the status all the time, so the patch names the UID and not the resource version.
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"annotations":{%q:null}}}`, machine.UID, HookAnnotation(group))
	err := writer.Patch(ctx, machine, client.RawPatch(types.MergePatchType, patch))
	return client.IgnoreNotFound(err)
}

// Annotate sets an annotation on a Machine, if the Machine still exists.
func Annotate(ctx context.Context, writer client.Writer, machine *clusterv1.Machine, key, value string) error {
	err := reconcile.Patch(ctx, writer, machine, func() { metav1.SetMetaDataAnnotation(&machine.ObjectMeta, key, value) })
	return client.IgnoreNotFound(err)
}

// Pause keeps Cluster API away from the Machine and its Node.
func Pause(ctx context.Context, writer client.Writer, machine *clusterv1.Machine) error {
	return Annotate(ctx, writer, machine, clusterv1.PausedAnnotation, "")
}

// Orphan removes a Machine in such a way that Cluster API neither drains nor deletes its Node.
func Orphan(ctx context.Context, writer client.Writer, apiReader client.Reader, machine *clusterv1.Machine) error {
	err := Pause(ctx, writer, machine)
	if err != nil {
		return err
	}
	err = capi.Delete(ctx, writer, machine)
	if err != nil {
		return err
	}
	// The finalizer goes last: Cluster API puts it back on a Machine that is not being deleted, paused or not.
	err = apiReader.Get(ctx, client.ObjectKeyFromObject(machine), machine)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return reconcile.RemoveFinalizer(ctx, writer, machine, clusterv1.MachineFinalizer)
}
