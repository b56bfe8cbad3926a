package azuremachinepool

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/drain"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolplan"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/related"
)

// fieldManager is the name under which the API server records the operator's writes.
const fieldManager = "capz-machinepool"

// applyToMembers executes a Sync action that does not write the pool itself.
func (r *Reconciler) applyToMembers(ctx context.Context, pool *infrav1.AzureMachinePool, action poolplan.Action) error {
	switch action := action.(type) {
	case poolplan.MemberAction:
		return r.applyVerb(ctx, action.Verb, action.Member)
	case poolplan.EnsureInfraMachine:
		return r.ensureInfraMachine(ctx, pool, action)
	case poolplan.SetTimeouts:
		machine := action.Machine
		err := reconcile.Patch(ctx, r.deps.Client, machine, func() { machine.Spec.Deletion = action.Timeouts })
		return client.IgnoreNotFound(err)
	case poolplan.SaveRetention:
		entry := related.ScaleSetPrefix + action.ScaleSet
		return related.RecordRetention(ctx, r.deps.Client, action.ControlPlane, entry, action.Retained)
	default:
		return errUnknownAction(action)
	}
}

func (r *Reconciler) applyVerb(ctx context.Context, verb poolplan.Verb, member poolplan.Member) error {
	writer, machine := r.deps.Client, member.Machine
	switch verb {
	case poolplan.DeleteMachine:
		return capi.Delete(ctx, writer, machine)
	case poolplan.MarkMachine:
		// If the Machine has gone, this must fail: nothing else would record that the VM is to be deleted.
		return reconcile.Patch(ctx, writer, machine, func() {
			metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.DeleteMachineAnnotation, "yes")
		})
	case poolplan.PauseMachine:
		return poolmachine.Pause(ctx, writer, machine)
	case poolplan.OrphanMachine:
		return poolmachine.Orphan(ctx, writer, r.deps.APIReader, machine)
	case poolplan.RemoveHook:
		return poolmachine.RemoveHook(ctx, writer, machine, r.deps.Group)
	case poolplan.DeleteInfraMachine:
		return capi.Delete(ctx, writer, member.InfraMachine)
	case poolplan.RemoveFinalizer:
		return reconcile.RemoveFinalizer(ctx, writer, member.InfraMachine, infrav1.MachineFinalizer)
	default:
		return errUnknownAction(poolplan.MemberAction{Verb: verb, Member: member})
	}
}

func (r *Reconciler) ensureInfraMachine(
	ctx context.Context, pool *infrav1.AzureMachinePool, action poolplan.EnsureInfraMachine,
) error {
	member := action.Member
	if existing := member.InfraMachine; existing != nil {
		return reconcile.Patch(ctx, r.deps.Client, existing, func() { r.fillMetadata(existing, pool, member.Model) })
	}
	infraMachine := &infrav1.AzureMachinePoolMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: pool.Namespace, Name: member.Name},
		Spec: infrav1.AzureMachinePoolMachineSpec{
			ProviderID: member.VM.ProviderID,
			InstanceID: model.LastSegment(member.VM.ProviderID),
		},
	}
	r.fillMetadata(infraMachine, pool, member.Model)
	createErr := r.deps.Client.Create(ctx, infraMachine)
	if createErr == nil {
		return nil
	}
	if apierrors.IsAlreadyExists(createErr) {
		return r.reclaimInfraMachine(ctx, pool, action)
	}
	uninstalling, err := r.deps.Related.AnyCRDDeleting(ctx, r.deps.Kinds.Machine)
	if err == nil && uninstalling {
		return poolplan.ErrCRDDeleted
	}
	return createErr
}

func (r *Reconciler) fillMetadata(
	infraMachine *infrav1.AzureMachinePoolMachine, pool *infrav1.AzureMachinePool, modelHash string,
) {
	infraMachine.Labels = labels.Merge(infraMachine.Labels, poolmachine.Labels(pool))
	metav1.SetMetaDataAnnotation(&infraMachine.ObjectMeta, infrav1.ModelAnnotation, modelHash)
	controllerutil.AddFinalizer(infraMachine, infrav1.MachineFinalizer)
	poolKind := r.deps.Kinds.Pool
	if capi.OwnerRef(infraMachine, poolKind).UID != pool.UID {
		infraMachine.OwnerReferences = slices.DeleteFunc(infraMachine.OwnerReferences,
			func(ref metav1.OwnerReference) bool { return mapper.IsKind(ref, poolKind) })
		// The Machine is the controller, so the pool is only an owner.
		infraMachine.OwnerReferences = append(infraMachine.OwnerReferences, capi.NewOwnerRef(pool, poolKind, false))
	}
}

// reclaimInfraMachine takes back an infra machine that was not listed, because the cache is behind or its label was
// removed.
func (r *Reconciler) reclaimInfraMachine(
	ctx context.Context, pool *infrav1.AzureMachinePool, action poolplan.EnsureInfraMachine,
) error {
	member, existing := action.Member, &infrav1.AzureMachinePoolMachine{}
	err := r.deps.APIReader.Get(ctx, client.ObjectKey{Namespace: pool.Namespace, Name: member.Name}, existing)
	if err != nil {
		return err
	}
	writtenByOperator := slices.ContainsFunc(existing.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == fieldManager && entry.Subresource == ""
	})
	owned := writtenByOperator || capi.OwnerRef(existing, r.deps.Kinds.Pool).UID == pool.UID
	if !owned || existing.Spec.ProviderID != member.VM.ProviderID {
		return reconcile.NeedsUser("NameTaken", "an AzureMachinePoolMachine of that name is not this pool's: delete it")
	}
	if capi.IsDeleting(existing) {
		err = reconcile.Patch(ctx, r.deps.Client, existing, func() {
			existing.Labels = labels.Merge(existing.Labels, poolmachine.Labels(pool))
		})
		return cmp.Or(err, reconcile.Wait(time.Second, "Recording", "it is being deleted, and had lost its labels"))
	}

	modelHash := member.Model
	if !action.ReplaceModel {
		modelHash = cmp.Or(existing.Annotations[infrav1.ModelAnnotation], modelHash)
	}
	err = reconcile.Patch(ctx, r.deps.Client, existing, func() { r.fillMetadata(existing, pool, modelHash) })
	if err == nil && modelHash != member.Model {
		// The plan took the VM for one of another model.
		return reconcile.ErrRequeue
	}
	return err
}

func (r *Reconciler) removeMembers(
	ctx context.Context, pool *infrav1.AzureMachinePool, action poolplan.RemoveMembers,
) error {
	live, err := r.readObjects(ctx, r.deps.APIReader, pool)
	if err != nil {
		return err
	}
	if !poolplan.StillValid(action, live) {
		return reconcile.ErrRequeue
	}
	for _, planned := range action.Victims {
		// A broken VM may have no Machine. Its infra machine may be newer than the plan.
		switch victim := live[planned.Name]; {
		case victim.Machine != nil:
			err = capi.Delete(ctx, r.deps.Client, victim.Machine)
		case victim.InfraMachine != nil:
			err = capi.Delete(ctx, r.deps.Client, victim.InfraMachine)
		}
		if err != nil {
			return fmt.Errorf("deleting the Machine %s: %w", planned.Name, err)
		}
	}
	r.deps.Recorder.Eventf(pool, nil, corev1.EventTypeNormal, "Draining", "Reconcile", "%s", action.Description())
	return nil
}

// drainNodes returns why a Node is not drained yet, or nil.
func (r *Reconciler) drainNodes(
	ctx context.Context, state *state, action poolplan.DrainNodes, with applyContext,
) (err error) {
	var targets []drain.Target
	for _, member := range action.Members {
		targets = append(targets, drainTarget(member, with.machinePool))
	}
	kubeconfig := func(ctx context.Context) ([]byte, error) { return r.readKubeconfig(ctx, with.cluster) }
	pending := r.deps.Drains.Drain(ctx, &state.drains, with.cluster, kubeconfig, targets...)
	for _, target := range targets {
		if drained := pending[target.Name] == nil; drained != with.drained.Has(target.Name) {
			// The next plan deletes the VM, or no longer does.
			return reconcile.ErrRequeue
		}
		err = reconcile.MostSevere(err, pending[target.Name])
	}
	return err
}

func drainTarget(member poolplan.Member, machinePool *clusterv1.MachinePool) drain.Target {
	target := drain.Target{
		Name:    member.Name,
		HasNode: func(node *corev1.Node) bool { return strings.EqualFold(node.Spec.ProviderID, member.VM.ProviderID) },
	}.WithSettingsOf(machinePool)
	machine := member.Machine
	if machine == nil {
		return target
	}
	target.Labels = machine.Labels
	if seconds := machine.Spec.Deletion.NodeDrainTimeoutSeconds; seconds != nil {
		target.Timeout = time.Duration(*seconds) * time.Second
	}
	if deletion := machine.Status.Deletion; deletion != nil {
		target.Started = deletion.NodeDrainStartTime.Time
	}
	return target
}

// readKubeconfig reads the Secret through which Cluster API reaches the cluster.
// It returns nil for a cluster that cannot have Nodes yet.
func (r *Reconciler) readKubeconfig(ctx context.Context, cluster *clusterv1.Cluster) ([]byte, error) {
	key := client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + "-kubeconfig"}
	secret, err := r.deps.Secrets.Get(ctx, key)
	if apierrors.IsNotFound(err) && !ptr.Deref(cluster.Status.Initialization.ControlPlaneInitialized, false) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Secret %s: %w", key.Name, err)
	}
	if len(secret.Data["value"]) == 0 {
		return nil, fmt.Errorf("the Secret %s has no key value", key.Name)
	}
	return secret.Data["value"], nil
}
