package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// mirror makes Kubernetes show the VMs that Azure has. It fails unless every VM then has a record with its model.
func (p *poolPass) mirror(ctx context.Context) error {
	if err := p.publish(ctx); err != nil {
		return err
	}
	for i, m := range p.members {
		var err error
		switch {
		case !m.exists():
			err = p.retire(ctx, m)
		case m.record != nil && deleting(m.record) && ownerOf(m.record, p.kinds.Pool).UID != p.Pool.UID:
			// It went with an earlier pool of this name, which is no reason to delete the VM.
			err = p.letGo(ctx, m.record)
		case m.record != nil && deleting(m.record) && m.machine != nil && !deleting(m.machine):
			// Cluster API drains no Machine whose record is being deleted. So the Machine is marked to go, and gets another.
			err = reconcile.Patch(ctx, p.client, m.machine, func() { metav1.SetMetaDataAnnotation(&m.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation, "yes") })
			if err == nil {
				err = p.letGo(ctx, m.record)
			}
		case m.machine != nil && deleting(m.machine):
			err = p.passTimeouts(ctx, m.machine)
		case m.leaving() || deleting(p.Pool):
		default:
			p.members[i].record, err = p.record(ctx, m)
		}
		if err != nil {
			return fmt.Errorf("recording the VM %s: %w", m.name, err)
		}
	}
	return nil
}

// passTimeouts gives a Machine that is being drained its MachinePool's timeouts, which Cluster API does not, unless it has its own.
func (p *poolPass) passTimeouts(ctx context.Context, machine *clusterv1.Machine) error {
	if p.MachinePool == nil {
		return nil
	}
	own, pools := &machine.Spec.Deletion, p.MachinePool.Spec.Template.Spec.Deletion
	return client.IgnoreNotFound(reconcile.Patch(ctx, p.client, machine, func() {
		own.NodeDrainTimeoutSeconds = cmp.Or(own.NodeDrainTimeoutSeconds, pools.NodeDrainTimeoutSeconds)
		own.NodeVolumeDetachTimeoutSeconds = cmp.Or(own.NodeVolumeDetachTimeoutSeconds, pools.NodeVolumeDetachTimeoutSeconds)
	}))
}

// letGo ends a deleted record whose VM stays, and the pass with it.
func (p *poolPass) letGo(ctx context.Context, record *infrav1.AzureMachinePoolMachine) error {
	return cmp.Or(reconcile.RemoveFinalizer(ctx, p.client, record, infrav1.MachineFinalizer), reconcile.Wait(time.Second, "Recording", "its deleted record is being replaced"))
}

// publish stores the finalizer and the scale set's name before anything is made, and the provider IDs before the number of replicas.
func (p *poolPass) publish(ctx context.Context) error {
	if err := reconcile.Patch(ctx, p.client, p.Pool, func() {
		p.Pool.Spec.ProviderIDList = providerIDsOf(p.those(member.exists))
		if deleting(p.Pool) {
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
	if p.set == nil || deleting(p.Pool) || !managedOutside(p.MachinePool) {
		return nil
	}
	return reconcile.Patch(ctx, p.client, p.MachinePool, func() { p.MachinePool.Spec.Replicas = new(int32(p.set.Capacity)) })
}

func (p *poolPass) record(ctx context.Context, m member) (*infrav1.AzureMachinePoolMachine, error) {
	record := cmp.Or(m.record, &infrav1.AzureMachinePoolMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: p.Pool.Namespace, Name: m.name},
		Spec:       infrav1.AzureMachinePoolMachineSpec{ProviderID: m.vm.ProviderID, InstanceID: model.LastSegment(m.vm.ProviderID)},
	})
	fill := func() {
		record.Labels = labels.Merge(record.Labels, labels.Merge(p.coreLabels(), labels.Set{infrav1.MachinePoolLabel: p.Pool.Name, p.cluster.Name: "owned"}))
		controllerutil.AddFinalizer(record, infrav1.MachineFinalizer)
		if ownerOf(record, p.kinds.Pool).UID != p.Pool.UID {
			others := slices.DeleteFunc(record.OwnerReferences, func(ref metav1.OwnerReference) bool { return mapper.IsKind(ref, p.kinds.Pool) })
			// Its controller is the Machine.
			record.OwnerReferences = slices.Concat(others, []metav1.OwnerReference{ownedBy(p.Pool, p.kinds.Pool, false)})
		}
		switch {
		case p.adopting():
			metav1.SetMetaDataAnnotation(&record.ObjectMeta, infrav1.ModelAnnotation, p.wanted.Tags[scaleset.ModelTag])
		case m.model() == "":
			metav1.SetMetaDataAnnotation(&record.ObjectMeta, infrav1.ModelAnnotation, scaleset.ModelOf(*m.vm, *p.set))
		}
	}
	if m.record != nil {
		return record, reconcile.Patch(ctx, p.client, record, fill)
	}
	fill()
	return record, p.client.Create(ctx, record)
}

// retire clears away what stood for a VM that has gone. The Machine goes first, so that Cluster API deletes the Node.
func (p *poolPass) retire(ctx context.Context, m member) error {
	switch {
	case m.machine != nil && !deleting(m.machine):
		return p.remove(ctx, m.machine)
	case m.record == nil:
		return nil
	case deleting(m.record):
		return reconcile.RemoveFinalizer(ctx, p.client, m.record, infrav1.MachineFinalizer)
	case m.machine == nil:
		return p.remove(ctx, m.record)
	default:
		return nil
	}
}
