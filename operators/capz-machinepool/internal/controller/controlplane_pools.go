package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
)

// aksAutoscaler is the value of the annotation replicas-managed-by that the operator sets, and so the only one that it removes.
const aksAutoscaler = "aks"

// agentPool is an AzureManagedMachinePool during its control plane's pass.
type agentPool struct {
	object *infrav1.AzureManagedMachinePool
	// machinePool may be nil for one that is being deleted.
	machinePool *clusterv1.MachinePool
	// clusterGoing is known only for one that is being deleted.
	clusterGoing bool

	// planned says that the verdict is the pool's own. Want is nil for one that cannot be made.
	planned bool
	want    *model.AgentPool
	steps   []aks.Step[model.AgentPool]
	verdict error
	// have is set once the agent pool has the object's owner tag, and listed once the spec has its VMs.
	have   *model.AgentPool
	listed bool
}

// findPools finds those that this pass answers for, System pools first. The pools' own reconciler answers for the others.
func (p *planePass) findPools(ctx context.Context) error {
	var list infrav1.AzureManagedMachinePoolList
	if err := p.Client.List(ctx, &list, client.InNamespace(p.cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: p.cluster.Name}); err != nil {
		return err
	}
	slices.SortFunc(list.Items, func(a, b infrav1.AzureManagedMachinePool) int {
		return cmp.Or(cmp.Compare(a.Spec.Mode, b.Spec.Mode), a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	for _, object := range list.Items {
		p.marks = append(p.marks, owner.Mark(&object))
		owners, err := p.Related.Owners(ctx, &object)
		if err != nil {
			return err
		}
		inUse := !capi.IsDeleting(&object) && capi.CheckOwners(&object, p.Kinds.ManagedPool, owners.MachinePool, owners.Cluster) == nil
		if !capi.IsPaused(&object, owners.Cluster) && (inUse || capi.IsDeleting(&object) && p.deletesAgentPool(&object, owners)) {
			p.pools = append(p.pools, &agentPool{object: &object, machinePool: owners.MachinePool, clusterGoing: owners.ClusterDeleting})
		}
	}
	return nil
}

func (p *planePass) planPools(ctx context.Context) {
	// An agent pool that is not tagged yet goes to the first object that names it.
	taken := map[string]string{}
	for _, pool := range p.pools {
		name := aks.PoolName(pool.object)
		have := aks.FindPool(p.have, name)
		tagged := have != nil && owner.Owns(pool.object, have.Tags)
		// A retained pool keeps its tag. An object that is made again has no finalizer yet, and must first describe the pool as it now is.
		if tagged && controllerutil.ContainsFinalizer(pool.object, infrav1.ManagedMachinePoolFinalizer) {
			pool.have = have
		}
		switch pool.planned = true; {
		case capi.IsDeleting(pool.object) && pool.have == nil && p.Operations.Running() != nil:
			// It may be the pool's creation, which a read does not show yet.
			pool.verdict = p.Operations.Running().Waiting()
		case capi.IsDeleting(pool.object) && pool.have == nil:
			pool.verdict = cmp.Or(reconcile.RemoveFinalizer(ctx, p.Client, pool.object, infrav1.ManagedMachinePoolFinalizer), errReleased)
		case capi.IsDeleting(pool.object):
			pool.steps, pool.verdict = aks.PoolDeletion(*have, *p.have)
			if pool.verdict != nil && (pool.clusterGoing || capi.IsDeleting(p.ControlPlane)) {
				// The last System pool stays with its retained cluster.
				err := reconcile.RemoveFinalizer(ctx, p.Client, pool.object, infrav1.ManagedMachinePoolFinalizer)
				pool.verdict = cmp.Or(err, errReleased)
			}
		case !tagged && (taken[name] != "" || have != nil && slices.Contains(p.marks, have.Tags.Get(owner.Tag))):
			pool.verdict = reconcile.NeedsUser("OwnedByAnother", "another AzureManagedMachinePool of this Cluster has the agent pool %s: make this one again with another spec.name", name)
		default:
			taken[name], pool.verdict = pool.object.Name, p.planPool(ctx, pool, have)
		}
	}
	p.drainDeletedPools(ctx)
}

func (p *planePass) planPool(ctx context.Context, pool *agentPool, have *model.AgentPool) error {
	want, specErr := p.WantedPool(pool.object, pool.machinePool, p.have)
	if have != nil && pool.object.Spec.Scaling == nil && capi.ReplicasManagedExternally(pool.machinePool) && !p.setByAKS(pool) {
		want.Settings.Count = have.Settings.Count
	}
	if have != nil && pool.have == nil {
		what := "the agent pool " + want.Name
		if !owner.Owns(pool.object, have.Tags) && !owner.Adopts(pool.object) && !owner.Adopts(p.ControlPlane) {
			return owner.NotAdopted(what)
		}
		if err := cmp.Or(specErr, owner.Matches(what, aks.PoolDifferences(want, *have))); err != nil {
			return err
		}
	}
	var steps []aks.Step[model.AgentPool]
	planErr := reconcile.Wait(0, "WaitingForControlPlane", "waiting for the AKS cluster")
	if specErr == nil && p.have != nil {
		steps, planErr = aks.PoolSteps(want, *p.have, owner.AppliedBy(pool.object))
	}
	if err := p.publishPool(ctx, pool, planErr == nil && len(steps) == 0); err != nil {
		return err
	}
	if specErr == nil {
		pool.want, pool.steps = &want, steps
	}
	if pool.have == nil {
		return cmp.Or(specErr, planErr)
	}
	vms, read := p.view.pools[want.Name]
	if state := pool.have.State; state.Busy() || !read {
		planErr = reconcile.MostSevere(planErr, reconcile.Wait(0, cmp.Or(string(state), "Busy"), "waiting for an operation on the agent pool"))
	}
	return cmp.Or(specErr, reconcile.MostSevere(planErr, vms.err))
}

func (p *planePass) setByAKS(pool *agentPool) bool {
	return pool.machinePool.Annotations[clusterv1.ReplicasManagedByAnnotation] == aksAutoscaler
}

// publishPool stores the finalizer before the agent pool is made, and its VMs only from a read that is whole.
func (p *planePass) publishPool(ctx context.Context, pool *agentPool, settled bool) error {
	object, machinePool := pool.object, pool.machinePool
	vms, read := p.view.pools[aks.PoolName(object)]
	listed := pool.have != nil && read && vms.err == nil
	if err := reconcile.Patch(ctx, p.Client, object, func() {
		controllerutil.AddFinalizer(object, infrav1.ManagedMachinePoolFinalizer)
		if listed {
			object.Spec.ProviderIDList = vms.providerIDs
		}
		applied := owner.Applied{Tags: model.Tags(object.Spec.AdditionalTags).Names()}
		if !settled {
			applied = applied.And(owner.AppliedBy(object))
		}
		applied.Record(&object.ObjectMeta)
	}); err != nil {
		return err
	}
	pool.listed = listed
	if listed && !object.Status.Ready {
		if err := capi.DetachOtherNodes(ctx, p.Client, machinePool, vms.providerIDs); err != nil {
			return err
		}
	}
	return reconcile.Patch(ctx, p.Client, machinePool, func() {
		switch scaling := object.Spec.Scaling != nil; {
		case scaling && !capi.ReplicasManagedExternally(machinePool):
			metav1.SetMetaDataAnnotation(&machinePool.ObjectMeta, clusterv1.ReplicasManagedByAnnotation, aksAutoscaler)
		case !scaling && p.setByAKS(pool):
			delete(machinePool.Annotations, clusterv1.ReplicasManagedByAnnotation)
		}
		if pool.have != nil && capi.ReplicasManagedExternally(machinePool) {
			machinePool.Spec.Replicas = new(pool.have.Settings.Count)
		}
	})
}

func (p *planePass) reportPool(ctx context.Context, pool *agentPool, planeVerdict error) error {
	object, s := pool.object, &pool.object.Status
	switch {
	case reconcile.IsStale(planeVerdict):
		return nil
	case !pool.planned || pool.verdict == nil && (len(pool.steps) > 0 || !pool.listed):
		pool.verdict = reconcile.Wait(0, "WaitingForControlPlane", "see the Ready condition of the AzureManagedControlPlane %s", p.ControlPlane.Name)
	}
	return p.conclude(ctx, object, &s.Observed, pool.verdict, fmt.Sprintf("the agent pool has %d VMs", len(object.Spec.ProviderIDList)), func(*status.Conditions) {
		if !pool.listed {
			return
		}
		s.Replicas = int32(len(object.Spec.ProviderIDList))
		if pool.have.State != model.Creating && !capi.ListsOtherNodes(pool.machinePool, object.Spec.ProviderIDList) {
			s.Ready, s.Initialization.Provisioned = true, true
		}
		if pool.have.State == model.Succeeded {
			s.Version = "v" + pool.have.Version
		}
	})
}
