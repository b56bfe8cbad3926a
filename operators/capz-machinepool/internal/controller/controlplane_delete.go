package controller

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// tearDown deletes the cluster, and then the network and the group if they were made for it and hold nothing else. Or it lets them all go.
func (p *planePass) tearDown(ctx context.Context) error {
	plane := p.ControlPlane
	if !controllerutil.ContainsFinalizer(plane, infrav1.ControlPlaneFinalizer) {
		return nil
	}
	kinds := []schema.GroupKind{p.Kinds.ControlPlane, p.Kinds.ManagedPool, p.Kinds.Pool}
	if capi.IsGoneOrDeleting(p.cluster) {
		kinds = append(kinds, watch.ClusterKind)
	}
	uninstalling, err := p.Related.AnyCRDDeleting(ctx, kinds...)
	if err != nil {
		return err
	}
	if capi.IsPaused(plane, p.cluster) {
		if !uninstalling {
			return errPaused
		}
		// A CRD's deletion has to end. The pause still keeps the operator away from Azure.
		return reconcile.RemoveFinalizer(ctx, p.Client, plane, infrav1.ControlPlaneFinalizer)
	}
	abandon := uninstalling || p.cluster != nil && capi.HandedOver(p.cluster.Spec.ControlPlaneRef, p.Kinds.ControlPlane)
	if !abandon {
		if err := p.awaitPools(ctx); err != nil {
			return err
		}
	}
	retain := abandon || plane.Spec.DeletionPolicy == infrav1.Retain
	err = p.signIn(ctx)
	if err == nil {
		err = p.readCluster(ctx)
	}
	if err == nil && !abandon && p.have != nil && p.have.State != model.Deleting && !p.adopting() {
		if !retain {
			retain, err = p.retainForPools(ctx)
		}
		if retain {
			err = p.deleteAgentPools(ctx)
		}
	}
	switch p.listed = err == nil; {
	case err != nil || p.adopting():
	case retain && p.have != nil:
		have := *p.have
		err = p.finally(ctx, "Releasing", "taking this object's tag off the AKS cluster", func(ctx context.Context) (model.Operation, error) {
			return p.Cloud.TagCluster(ctx, have, have.Tags.Without(owner.Tag))
		})
	case p.have != nil:
		err = p.deleteCluster(ctx)
	case !retain:
		err = p.deleteNetwork(ctx)
	}
	if retain && reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		p.Recorder.Eventf(plane, nil, corev1.EventTypeWarning, "TagLeft", "Delete", "the AKS cluster keeps the tag %s: %.800s", owner.Tag, err.Error())
	} else if err != nil {
		return err
	}
	return reconcile.RemoveFinalizer(ctx, p.Client, plane, infrav1.ControlPlaneFinalizer)
}

// retainForPools reports whether the cluster must stay because it holds a retained pool.
func (p *planePass) retainForPools(ctx context.Context) (bool, error) {
	retained, err := p.retainedPools(ctx)
	if len(retained) > 0 {
		p.Recorder.Eventf(p.ControlPlane, nil, corev1.EventTypeWarning, "Retained", "Delete",
			"the AKS cluster %s is retained, because deleting it would delete the retained pools %s", p.Ref(), capi.JoinNames(retained))
	}
	return len(retained) > 0, err
}

// deleteAgentPools deletes the pools of a retained cluster that have the policy Delete, as their objects go.
// It returns nil once there are none. Nothing could delete them after the control plane has gone.
func (p *planePass) deleteAgentPools(ctx context.Context) error {
	if p.cluster == nil || !capi.RefersTo(p.cluster.Spec.ControlPlaneRef, p.Kinds.ControlPlane, p.ControlPlane) {
		return nil
	}
	if err := p.findPools(ctx); err != nil {
		return err
	}
	var waiting []string
	for _, pool := range p.pools {
		if capi.IsDeleting(pool.object) || p.wouldDelete(pool.object) {
			waiting = append(waiting, pool.object.Name)
		}
	}
	p.pools = slices.DeleteFunc(p.pools, func(pool *agentPool) bool { return !capi.IsDeleting(pool.object) })
	p.planPools(ctx)
	for _, pool := range p.pools {
		err := take(ctx, p, "the agent pool "+aks.PoolName(pool.object), pool.steps, p.sendToPool)
		pool.verdict = reconcile.MostSevere(pool.verdict, err)
	}
	if len(waiting) > 0 {
		return reconcile.Wait(p.Intervals.Poll, "WaitingForPools", "the AKS cluster stays, but the agent pools %s have the "+
			"policy Delete: waiting for their MachinePools to be deleted; to keep one, set its deletionPolicy to Retain",
			capi.JoinNames(waiting))
	}
	return nil
}

// wouldDelete reports whether deleting the object would delete an agent pool of the retained cluster.
func (p *planePass) wouldDelete(pool *infrav1.AzureManagedMachinePool) bool {
	have := aks.FindPool(p.have, aks.PoolName(pool))
	if have == nil || !owner.Owns(pool, have.Tags) || retainsAgentPool(pool, p.ControlPlane) {
		return false
	}
	_, err := aks.PoolDeletion(*have, *p.have)
	return err == nil
}

// finally sends one of the last writes. It never returns nil.
func (p *planePass) finally(ctx context.Context, reason, message string, send func(context.Context) (model.Operation, error)) error {
	if err := p.checkIdle(); err != nil {
		return reconcile.MostSevere(p.Operations.Failure(message), err)
	}
	return p.Try(ctx, tracker.Write{Job: message, Reason: reason, Message: message, Send: send})
}

// awaitPools keeps the control plane while scale-set pools need its network and its policy.
func (p *planePass) awaitPools(ctx context.Context) error {
	joined, err := p.scaleSetPools(ctx, p.APIReader)
	if err != nil || len(joined) == 0 {
		return err
	}
	return reconcile.Wait(0, "WaitingForPools", "the scale sets of %s are in the node resource group: waiting for their MachinePools to be deleted", capi.JoinNames(joined))
}

func (p *planePass) deleteCluster(ctx context.Context) error {
	if err := p.checkCAPZ(ctx); err != nil {
		return err
	}
	if err := p.drainCluster(ctx); err != nil {
		return err
	}
	return p.finally(ctx, "Deleting", "deleting the AKS cluster", func(ctx context.Context) (model.Operation, error) { return p.Cloud.DeleteCluster(ctx, p.Ref()) })
}

func (p *planePass) deleteNetwork(ctx context.Context) error {
	group, have, network := p.view.group, p.view.network, p.Network()
	if running := p.Operations.Running(); running != nil {
		return running.Waiting()
	}
	left := func(what, why string) {
		p.Recorder.Eventf(p.ControlPlane, nil, corev1.EventTypeWarning, "Left", "Delete", "%s was made for this cluster, but stays: %.800s", what, why)
	}
	if message := "deleting the network " + network.String(); have != nil && owner.Owns(p.ControlPlane, have.Tags) {
		switch {
		case have.State.Busy():
			return reconcile.Wait(p.Intervals.Poll, "Deleting", "waiting for an operation on the network")
		case !model.Includes([]string{network.Subnet}, have.Subnets):
			left("the network "+network.String(), "it has other subnets")
		case errors.Is(p.Operations.Failure(message), model.ErrInUse):
			left("the network "+network.String(), "something else is attached to it")
		default:
			return p.finally(ctx, "Deleting", message, func(ctx context.Context) (model.Operation, error) { return p.Cloud.DeleteNetwork(ctx, network.Ref) })
		}
	}
	name := p.Ref().Group
	if group == nil || !owner.Owns(p.ControlPlane, group.Tags) {
		return nil
	}
	if group.State.Busy() {
		return reconcile.Wait(p.Intervals.Poll, "Deleting", "waiting for an operation on the resource group")
	}
	contents, err := p.Cloud.Contents(ctx, name)
	if err != nil {
		return err
	}
	// That list is slow to drop what has been deleted.
	if others := slices.DeleteFunc(contents, func(id string) bool {
		return strings.EqualFold(id, p.Ref().ClusterID()) || have == nil && strings.EqualFold(id, network.NetworkID())
	}); len(others) > 0 || have != nil && strings.EqualFold(network.Group, name) {
		left("the resource group "+name, "it holds "+capi.JoinNames(others))
		return nil
	}
	return p.finally(ctx, "Deleting", "deleting the resource group "+name, func(ctx context.Context) (model.Operation, error) { return p.Cloud.DeleteGroup(ctx, name) })
}
