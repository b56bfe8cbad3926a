package controller

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/azure"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/work"
)

// tearDown drains and deletes the scale set, or lets it go. It needs neither the MachinePool nor the network, which may have gone first.
func (p *poolPass) tearDown(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.Pool, infrav1.MachinePoolFinalizer) {
		return nil
	}
	retain, err := p.retains(ctx)
	if err != nil {
		return err
	}
	switch err = p.findScaleSet(ctx); {
	case err != nil:
	case p.set == nil && p.lane.Running() != nil:
		// It may be the creation, which a read does not show yet.
		return p.lane.Running().Waiting()
	case p.set == nil && !retain:
		return p.release(ctx, p.retireNow)
	case p.set == nil || !owner.Owns(p.Pool, p.set.Tags):
		return p.release(ctx, p.spare)
	case retain:
		if p.listed, err = true, p.checkIdle(); err == nil {
			err = p.try(ctx, p.adjustment(deleteJob, "Releasing", "taking this pool's tags off the scale set", azure.Adjustment{Tags: p.set.Tags.Without(owner.Tag, scaleset.ModelTag)}))
		}
	default:
		p.listed = true
		return p.deleteScaleSet(ctx)
	}
	if retain && reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		p.recorder.Eventf(p.Pool, nil, corev1.EventTypeWarning, "TagLeft", "Delete", "the scale set keeps the tag %s: %.800s", owner.Tag, err.Error())
		return p.release(ctx, p.spare)
	}
	return err
}

// retains gives a pool that is joined to AKS its control plane's policy, unless it has its own.
func (p *poolPass) retains(ctx context.Context) (bool, error) {
	if p.MachinePool != nil && handedOver(p.MachinePool.Spec.Template.Spec.InfrastructureRef, p.kinds.Pool) {
		return true, nil
	}
	policy := p.Pool.Spec.DeletionPolicy
	plane, err := p.controlPlaneOf(ctx, p.Pool, p.cluster)
	if plane != nil && p.Pool.Spec.NetworkRef == nil {
		policy = cmp.Or(policy, plane.Spec.DeletionPolicy)
	}
	return policy == infrav1.Retain, err
}

func (p *poolPass) findScaleSet(ctx context.Context) error {
	ref, known := model.ScaleSetOf(p.Pool.Spec.ProviderID)
	access, siteErr := p.Pool.Status.Access, reconcile.NeedsUser("NetworkNotFound", "the Cluster has gone, and the pool does not know its identity: delete the scale set, and remove the finalizer")
	if p.cluster != nil {
		if p.Site, siteErr = p.sites.ForPool(ctx, p.Pool, p.cluster); siteErr == nil {
			access = &infrav1.Access{IdentityRef: p.Site.IdentityRef, AzureEnvironment: p.Site.AzureEnvironment}
			ref, known = cmp.Or(ref, p.Ref()), true
		}
	}
	if access == nil || !known {
		return siteErr
	}
	if _, err := p.connect(ctx, p.base, p.Pool, *access, ref.Subscription); err != nil {
		return err
	}
	return p.readPool(ctx, ref)
}

func (p *poolPass) deleteScaleSet(ctx context.Context) error {
	if err := p.checkCAPZ(ctx); err != nil {
		return err
	}
	if err := p.mirror(ctx); err != nil {
		return err
	}
	if !going(p.cluster) {
		// The cache may lack a Machine that was made just now.
		if err := p.rereadMembers(ctx); err != nil {
			return err
		}
		undrained := p.those(func(m member) bool { return m.exists() && m.machine != nil && !drained(m.machine) })
		for _, m := range undrained {
			if err := p.remove(ctx, m.machine); err != nil {
				return err
			}
		}
		if len(undrained) > 0 {
			return reconcile.Wait(0, "Draining", "waiting for Cluster API to drain %s", some(namesOf(undrained)))
		}
	}
	if err := p.checkIdle(); err != nil {
		return gravest(p.lane.Failure(deleteJob), err)
	}
	ref := p.set.Ref
	return p.try(ctx, work.Write{
		Job: deleteJob, Reason: "Deleting", Message: "deleting the scale set",
		Send: func(ctx context.Context) (model.Operation, error) { return p.cloud.DeleteScaleSet(ctx, ref) },
	})
}

// release deals with each Machine, removes each record, and lets the pool go.
func (p *poolPass) release(ctx context.Context, dealWith func(context.Context, *clusterv1.Machine) error) error {
	roster, err := p.roster(ctx, p.live)
	if err != nil {
		return err
	}
	for _, m := range roster {
		if m.machine != nil {
			if err := dealWith(ctx, m.machine); err != nil {
				return fmt.Errorf("removing the Machine %s: %w", m.name, err)
			}
		}
		if m.record != nil {
			if err := cmp.Or(reconcile.RemoveFinalizer(ctx, p.client, m.record, infrav1.MachineFinalizer), p.remove(ctx, m.record)); err != nil {
				return fmt.Errorf("removing the record of the VM %s: %w", m.name, err)
			}
		}
	}
	return reconcile.RemoveFinalizer(ctx, p.client, p.Pool, infrav1.MachinePoolFinalizer)
}

func (p *poolPass) retireNow(ctx context.Context, machine *clusterv1.Machine) error {
	return p.remove(ctx, machine)
}

// spare removes a Machine without Cluster API's draining and deleting its Node.
func (p *poolPass) spare(ctx context.Context, machine *clusterv1.Machine) error {
	if err := reconcile.Patch(ctx, p.client, machine, func() { metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.PausedAnnotation, "") }); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := p.remove(ctx, machine); err != nil {
		return err
	}
	// Cluster API puts its finalizer back on a Machine that is not being deleted, paused or not.
	if err := p.live.Get(ctx, client.ObjectKeyFromObject(machine), machine); err != nil {
		return client.IgnoreNotFound(err)
	}
	return reconcile.RemoveFinalizer(ctx, p.client, machine, clusterv1.MachineFinalizer)
}
