package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// mirror makes Kubernetes show the VMs that Azure has. It fails unless every VM then has a record with its model.
func (p *poolPass) mirror(ctx context.Context) error {
	if err := p.checkLive(ctx); err != nil {
		return err
	}
	if err := p.publish(ctx); err != nil {
		return err
	}
	for i, m := range p.members {
		var err error
		switch {
		case !m.exists():
			err = p.retire(ctx, m)
		case m.record != nil && p.wentWithEarlierPool(m.record):
			// That is no reason to delete the VM, or its Node.
			if m.machine != nil && capi.IsDeleting(m.machine) {
				err = p.orphanMachine(ctx, m.machine)
			}
			if err == nil {
				err = p.letGo(ctx, m.record)
			}
		case m.record != nil && capi.IsDeleting(m.record) && m.machine != nil && !capi.IsDeleting(m.machine) && !capi.IsDeleting(p.Pool):
			// Cluster API drains no Machine whose record is being deleted. So the Machine is marked to go, and gets another.
			err = reconcile.Patch(ctx, p.Client, m.machine, func() { metav1.SetMetaDataAnnotation(&m.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation, "yes") })
			if err == nil {
				err = p.letGo(ctx, m.record)
			}
		case m.machine != nil && capi.IsDeleting(m.machine):
			err = p.passTimeouts(ctx, m.machine)
		case m.leaving() || capi.IsDeleting(p.Pool):
		default:
			p.members[i].record, err = p.record(ctx, m)
		}
		if err != nil {
			return fmt.Errorf("recording the VM %s: %w", m.name, err)
		}
	}
	if p.set == nil || p.Pool.Status.Ready || capi.IsDeleting(p.Pool) {
		return nil
	}
	return capi.DetachOtherNodes(ctx, p.Client, p.MachinePool, p.Pool.Spec.ProviderIDList)
}

// checkLive fails if members were deleted because the whole pool is about to be. That asks for no VM to be replaced.
func (p *poolPass) checkLive(ctx context.Context) error {
	deleted := func(m member) bool {
		return m.record != nil && capi.IsDeleting(m.record) || m.machine != nil && capi.IsDeleting(m.machine)
	}
	if capi.IsDeleting(p.Pool) || !slices.ContainsFunc(p.members, deleted) {
		return nil
	}
	pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, p.APIReader, client.ObjectKeyFromObject(p.Pool))
	if err != nil {
		return err
	}
	owners, err := p.Related.Uncached().Owners(ctx, p.Pool)
	switch {
	case err != nil:
		return err
	case owners.Uninstalling:
		return errCRDDeleted
	case pool == nil || owners.PoolDeleting(pool):
		return reconcile.Wait(0, "Deleting", "waiting for this object to be deleted with its MachinePool, Cluster or namespace")
	case !owners.RetainsScaleSet(pool, p.Kinds):
		return nil
	}
	for _, m := range p.members {
		if err := awaitRetainGrace(m.machine); err != nil {
			return err
		}
	}
	return nil
}

var errCRDDeleted = reconcile.NeedsUser("CRDDeleted",
	"a CRD of this provider or of Cluster API has been deleted, so the VMs are left as they are: install it again")

// wentWithEarlierPool reports whether the record was deleted along with an earlier pool of the same name.
// A missing owner reference does not show that: a foreground deletion of this pool removes it too.
func (p *poolPass) wentWithEarlierPool(record *infrav1.AzureMachinePoolMachine) bool {
	if !capi.IsDeleting(record) {
		return false
	}
	if uid := capi.OwnerRef(record, p.Kinds.Pool).UID; uid != "" {
		return uid != p.Pool.UID
	}
	return record.DeletionTimestamp.Before(&p.Pool.CreationTimestamp)
}

// passTimeouts gives a Machine that is being drained its MachinePool's timeouts, which Cluster API does not, unless it has its own.
func (p *poolPass) passTimeouts(ctx context.Context, machine *clusterv1.Machine) error {
	if p.MachinePool == nil {
		return nil
	}
	own, pools := &machine.Spec.Deletion, p.MachinePool.Spec.Template.Spec.Deletion
	return client.IgnoreNotFound(reconcile.Patch(ctx, p.Client, machine, func() {
		own.NodeDrainTimeoutSeconds = cmp.Or(own.NodeDrainTimeoutSeconds, pools.NodeDrainTimeoutSeconds)
		own.NodeVolumeDetachTimeoutSeconds = cmp.Or(own.NodeVolumeDetachTimeoutSeconds, pools.NodeVolumeDetachTimeoutSeconds)
	}))
}

// letGo ends a deleted record whose VM stays, and the pass with it.
func (p *poolPass) letGo(ctx context.Context, record *infrav1.AzureMachinePoolMachine) error {
	return cmp.Or(reconcile.RemoveFinalizer(ctx, p.Client, record, infrav1.MachineFinalizer), reconcile.Wait(time.Second, "Recording", "its deleted record is being replaced"))
}

// publish stores the finalizer and the scale set's name before anything is made, and the provider IDs before the number of replicas.
func (p *poolPass) publish(ctx context.Context) error {
	if err := reconcile.Patch(ctx, p.Client, p.Pool, func() {
		p.Pool.Spec.ProviderIDList = providerIDsOf(p.those(member.exists))
		if capi.IsDeleting(p.Pool) {
			return
		}
		controllerutil.AddFinalizer(p.Pool, infrav1.MachinePoolFinalizer)
		if _, known := model.ScaleSetOf(p.Pool.Spec.ProviderID); !known {
			p.Pool.Spec.ProviderID = model.ProviderID(p.Ref().ScaleSetID())
		}
		applied := owner.Applied{Tags: p.UserTags().Names()}
		if p.set != nil && !maps.Equal(p.tags(), p.set.Tags) {
			applied = applied.And(owner.AppliedBy(p.Pool))
		}
		applied.Record(&p.Pool.ObjectMeta)
	}); err != nil {
		return fmt.Errorf("storing the provider IDs: %w", err)
	}
	if p.set == nil || capi.IsDeleting(p.Pool) || !capi.ReplicasManagedExternally(p.MachinePool) {
		return nil
	}
	return reconcile.Patch(ctx, p.Client, p.MachinePool, func() { p.MachinePool.Spec.Replicas = new(int32(p.set.Capacity)) })
}

func (p *poolPass) record(ctx context.Context, m member) (*infrav1.AzureMachinePoolMachine, error) {
	record := cmp.Or(m.record, &infrav1.AzureMachinePoolMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Pool.Namespace, Name: m.name},
		Spec:       infrav1.AzureMachinePoolMachineSpec{ProviderID: m.vm.ProviderID, InstanceID: model.LastSegment(m.vm.ProviderID)},
	})
	fill := func() {
		record.Labels = labels.Merge(record.Labels, recordLabels(p.Pool))
		controllerutil.AddFinalizer(record, infrav1.MachineFinalizer)
		if capi.OwnerRef(record, p.Kinds.Pool).UID != p.Pool.UID {
			others := slices.DeleteFunc(record.OwnerReferences, func(ref metav1.OwnerReference) bool { return mapper.IsKind(ref, p.Kinds.Pool) })
			// Its controller is the Machine.
			record.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{capi.NewOwnerRef(p.Pool, p.Kinds.Pool, false)})
		}
		switch {
		case p.adopting():
			metav1.SetMetaDataAnnotation(&record.ObjectMeta, infrav1.ModelAnnotation, p.wanted.Tags[scaleset.ModelTag])
		case m.model() == "":
			metav1.SetMetaDataAnnotation(&record.ObjectMeta, infrav1.ModelAnnotation, scaleset.ModelOf(*m.vm, *p.set))
		}
	}
	if m.record != nil {
		return record, reconcile.Patch(ctx, p.Client, record, fill)
	}
	fill()
	createErr := p.Client.Create(ctx, record)
	switch {
	case createErr == nil:
		return record, nil
	case apierrors.IsAlreadyExists(createErr):
		return p.reclaimRecord(ctx, m)
	}
	uninstalling, err := p.Related.AnyCRDDeleting(ctx, p.Kinds.Machine)
	if err == nil && uninstalling {
		return nil, errCRDDeleted
	}
	return nil, createErr
}

// reclaimRecord takes back a record that the pool's list lacks, because the cache is behind or its label was removed.
func (p *poolPass) reclaimRecord(ctx context.Context, m member) (*infrav1.AzureMachinePoolMachine, error) {
	record := &infrav1.AzureMachinePoolMachine{}
	err := p.APIReader.Get(ctx, client.ObjectKey{Namespace: p.Pool.Namespace, Name: m.name}, record)
	if err != nil {
		return nil, err
	}
	created := slices.ContainsFunc(record.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == "capz-machinepool" && entry.Subresource == ""
	})
	if record.Spec.ProviderID != m.vm.ProviderID || !created && capi.OwnerRef(record, p.Kinds.Pool).UID != p.Pool.UID {
		return nil, reconcile.NeedsUser("NameTaken", "an AzureMachinePoolMachine of that name is not this pool's: delete it")
	}
	if capi.IsDeleting(record) {
		err := reconcile.Patch(ctx, p.Client, record, func() { record.Labels = labels.Merge(record.Labels, recordLabels(p.Pool)) })
		return nil, cmp.Or(err, reconcile.Wait(time.Second, "Recording", "its deleted record had lost its labels"))
	}
	m.record = record
	return p.record(ctx, m)
}

// retire clears away what stood for a VM that has gone. The Machine goes first, so that Cluster API deletes the Node.
func (p *poolPass) retire(ctx context.Context, m member) error {
	switch {
	case m.machine != nil && !capi.IsDeleting(m.machine):
		return capi.Delete(ctx, p.Client, m.machine)
	case m.record == nil:
		return p.removeHook(ctx, m.machine)
	case capi.IsDeleting(m.record):
		return reconcile.RemoveFinalizer(ctx, p.Client, m.record, infrav1.MachineFinalizer)
	case m.machine == nil:
		return capi.Delete(ctx, p.Client, m.record)
	default:
		return nil
	}
}
