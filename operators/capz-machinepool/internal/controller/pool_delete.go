package controller

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/azure"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/related"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
)

// tearDown drains and deletes the scale set, or lets it go. It needs neither the MachinePool nor the network, which may have gone first.
func (p *poolPass) tearDown(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.Pool, infrav1.MachinePoolFinalizer) {
		return nil
	}
	owners, err := p.Related.Owners(ctx, p.Pool)
	if err != nil {
		return err
	}
	if capi.IsPaused(p.Pool, p.cluster) {
		if !owners.Uninstalling {
			return errPaused
		}
		// A CRD's deletion has to end. The pause still keeps the operator away from Azure.
		return p.release(ctx, owners, keepNodes)
	}
	retain := owners.RetainsScaleSet(p.Pool, p.Kinds)
	switch err = p.findScaleSet(ctx); {
	case err != nil:
	case p.set == nil && p.Operations.Running() != nil:
		// It may be the creation, which a read does not show yet.
		return p.Operations.Running().Waiting()
	case p.set == nil && !retain:
		return p.release(ctx, owners, deleteNodes)
	case p.set == nil || !owner.Owns(p.Pool, p.set.Tags):
		return p.release(ctx, owners, keepNodes)
	case retain:
		if err := p.checkGroupStays(ctx, owners); err != nil {
			return err
		}
		if p.listed, err = true, p.checkIdle(); err == nil {
			err = p.Try(ctx, p.adjustment(deleteJob, "Releasing", "taking this pool's tags off the scale set", azure.Adjustment{Tags: p.set.Tags.Without(owner.Tag, scaleset.ModelTag)}))
		}
	default:
		p.listed = true
		return p.deleteScaleSet(ctx, owners)
	}
	if retain && reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		p.Recorder.Eventf(p.Pool, nil, corev1.EventTypeWarning, "TagLeft", "Delete", "the scale set keeps the tag %s: %.800s", owner.Tag, err.Error())
		return p.release(ctx, owners, keepNodes)
	}
	return err
}

// checkGroupStays holds up a Cluster's deletion if CAPZ would go on to delete the retained scale set's resource group.
// Cluster API deletes the AzureCluster only after the MachinePools.
func (p *poolPass) checkGroupStays(ctx context.Context, owners related.Owners) error {
	if owners.Uninstalling || owners.HandedOver(p.Kinds.Pool) || owners.Cluster == nil || !owners.ClusterDeleting || !site.IsCAPZ(owners.Cluster) {
		return nil
	}
	group, err := p.Cloud.Group(ctx, p.set.Group)
	if err != nil && reconcile.Classify(err).Class != reconcile.ClassNeedsUser {
		return err
	}
	tag := owner.CAPZClusterTag(owners.Cluster.Name)
	if group == nil || group.Tags.Get(tag) != "owned" {
		return nil
	}
	return reconcile.NeedsUser("GroupWouldBeDeleted", "CAPZ owns the resource group %s, and would delete it with this "+
		"retained scale set: annotate the group's ASO ResourceGroup with serviceoperator.azure.com/reconcile-policy=skip "+
		"and remove the group's tag %s, or set deletionPolicy to Delete", p.set.Group, tag)
}

func (p *poolPass) findScaleSet(ctx context.Context) error {
	ref, known := model.ScaleSetOf(p.Pool.Spec.ProviderID)
	access, siteErr := p.Pool.Status.Access, reconcile.NeedsUser("NetworkNotFound", "the Cluster has gone, and the pool does not know its identity: delete the scale set, and remove the finalizer")
	if p.cluster != nil {
		if p.Site, siteErr = p.Sites.ForPool(ctx, p.Pool, p.cluster); siteErr == nil {
			access = &infrav1.Access{IdentityRef: p.Site.IdentityRef, AzureEnvironment: p.Site.AzureEnvironment}
			ref, known = cmp.Or(ref, p.Ref()), true
		}
	}
	if access == nil || !known {
		return siteErr
	}
	if _, err := shared.Connect(ctx, p.Deps, &p.Resource, p.Pool, *access, ref.Subscription); err != nil {
		return err
	}
	return p.readPool(ctx, ref)
}

func (p *poolPass) deleteScaleSet(ctx context.Context, owners related.Owners) error {
	if err := p.checkCAPZ(ctx); err != nil {
		return err
	}
	if err := p.mirror(ctx); err != nil {
		return err
	}
	if !owners.ClusterDeleting && p.set.State != model.Deleting {
		if err := p.drainAll(ctx); err != nil {
			return err
		}
	}
	if err := p.checkIdle(); err != nil {
		return reconcile.MostSevere(p.Operations.Failure(deleteJob), err)
	}
	ref := p.set.Ref
	return p.Try(ctx, tracker.Write{
		Job: deleteJob, Reason: "Deleting", Message: "deleting the scale set",
		Send: func(ctx context.Context) (model.Operation, error) { return p.Cloud.DeleteScaleSet(ctx, ref) },
	})
}

// drainAll deletes every Machine, and returns nil once every Node is drained.
func (p *poolPass) drainAll(ctx context.Context) error {
	// The cache may lack a Machine that was made just now.
	if err := p.rereadMembers(ctx); err != nil {
		return err
	}
	var released, waiting []member
	for _, m := range p.those(member.exists) {
		if m.machine == nil || m.releasedByClusterAPI() {
			released = append(released, m)
			continue
		}
		waiting = append(waiting, m)
		if err := capi.Delete(ctx, p.Client, m.machine); err != nil {
			return err
		}
	}
	_, err := p.ensureDrained(ctx, released)
	if len(waiting) > 0 {
		return reconcile.MostSevere(err, reconcile.Wait(0, "Draining", "waiting for Cluster API to drain %s", capi.JoinNames(namesOf(waiting))))
	}
	return err
}

// nodeFate says what becomes of a pool's Nodes when its Machines are removed.
type nodeFate int

const (
	keepNodes nodeFate = iota
	// deleteNodes is for VMs that have gone.
	deleteNodes
)

// release removes the pool's Machines and records, and lets the pool go.
func (p *poolPass) release(ctx context.Context, owners related.Owners, fate nodeFate) error {
	if owners.JoinedToAKS(p.Pool, p.Kinds) {
		retained := owners.Uninstalling || p.Pool.Spec.DeletionPolicy == infrav1.Retain
		if err := related.RecordRetention(ctx, p.Client, owners.ControlPlane, related.ScaleSetPrefix+p.Ref().Name, retained); err != nil {
			return err
		}
	}
	roster, err := p.roster(ctx, p.APIReader)
	if err != nil {
		return err
	}
	for _, m := range roster {
		if err := p.removeMember(ctx, m, fate); err != nil {
			return fmt.Errorf("removing the Machine and the AzureMachinePoolMachine %s: %w", m.name, err)
		}
	}
	return reconcile.RemoveFinalizer(ctx, p.Client, p.Pool, infrav1.MachinePoolFinalizer)
}

// removeMember removes the record before the Machine, because Cluster API gives a record that has no Machine a new one.
func (p *poolPass) removeMember(ctx context.Context, m member, fate nodeFate) error {
	if m.machine != nil && fate == keepNodes {
		if err := p.pauseMachine(ctx, m.machine); err != nil {
			return err
		}
	}
	if m.record != nil {
		if err := reconcile.RemoveFinalizer(ctx, p.Client, m.record, infrav1.MachineFinalizer); err != nil {
			return err
		}
		if err := capi.Delete(ctx, p.Client, m.record); err != nil {
			return err
		}
	}
	if m.machine == nil {
		return nil
	}
	if fate == keepNodes {
		return p.orphanMachine(ctx, m.machine)
	}
	if err := capi.Delete(ctx, p.Client, m.machine); err != nil {
		return err
	}
	return p.removeHook(ctx, m.machine)
}
