package aks

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
)

// Autoscaler is the value that the operator gives the annotation replicas-managed-by. It removes no other value.
const Autoscaler = "aks"

// PoolPlan is the writes for one pool, in the order of the fields. If one fails, the rest are skipped.
type PoolPlan struct {
	Pool Pool
	// Owned is the agent pool in Azure. It is nil unless that has the owner tag and the object has its finalizer.
	Owned *model.AgentPool
	// Wanted is nil for a pool that cannot be created.
	Wanted *model.AgentPool

	// Protections, if set, goes in the object's annotations.
	Protections *ProtectionRecord
	// RemoveFinalizer ends the object's deletion, because it has no agent pool to delete.
	RemoveFinalizer bool
	Update          *PoolUpdate
	Drain           *Drain
	Queue           Queue

	// Err says why the pool is not ready, apart from the actions in Queue.
	Err error
}

// PoolUpdate is the changes to a pool's object and to its MachinePool. It also adds the object's finalizer.
type PoolUpdate struct {
	Applied owner.Applied
	// VMsKnown says that ProviderIDs comes from a complete read. Otherwise the object keeps its list.
	VMsKnown    bool
	ProviderIDs []string
	// DetachOtherNodes asks for another pool's Nodes to be taken off the MachinePool. Until they have been, nothing
	// else is written to the MachinePool or to the agent pool.
	DetachOtherNodes bool

	// SetAutoscaler and UnsetAutoscaler change the MachinePool's annotation replicas-managed-by.
	SetAutoscaler, UnsetAutoscaler bool
	// Replicas, if set, copies an autoscaler's count to the MachinePool.
	Replicas *int32
}

// RetainsPool reports whether the agent pool is to stay when its object is deleted.
func RetainsPool(pool *infrav1.AzureManagedMachinePool, plane *infrav1.AzureManagedControlPlane) bool {
	return cmp.Or(pool.Spec.DeletionPolicy, plane.Spec.DeletionPolicy) == infrav1.Retain
}

func planPools(in Input) (plans []PoolPlan) {
	// An agent pool that has no owner tag yet goes to the first object that names it.
	claimed := sets.New[string]()
	for _, pool := range in.Pools {
		if capi.IsDeleting(pool.Object) {
			plans = append(plans, planPoolDeletion(in, pool))
			continue
		}
		name := PoolName(pool.Object)
		have := FindPool(in.Azure.Cluster, name)
		tagged := have != nil && owner.Owns(pool.Object, have.Tags)
		taggedByAnother := have != nil && !tagged && slices.Contains(in.PoolMarks, have.Tags.Get(owner.Tag))

		var plan PoolPlan
		if taggedByAnother || !tagged && claimed.Has(name) {
			plan = newPoolPlan(in, pool)
			plan.Err = reconcile.NeedsUser("OwnedByAnother", "another AzureManagedMachinePool of this Cluster has "+
				"the agent pool %s: recreate this one with another spec.name", name)
		} else {
			claimed.Insert(name)
			plan = planPool(in, pool, have)
		}
		if have != nil {
			plan.Protections = &ProtectionRecord{Protections: have.Protections, Adopted: adoptsPool(in, pool)}
		}
		plans = append(plans, plan)
	}
	return plans
}

// newPoolPlan returns a plan with no writes.
func newPoolPlan(in Input, pool Pool) PoolPlan {
	plan := PoolPlan{Pool: pool, Queue: poolQueue(pool, nil)}
	have := FindPool(in.Azure.Cluster, PoolName(pool.Object))
	// A retained pool keeps its tag. A recreated object has no finalizer yet, and must first describe the pool as it is.
	hasFinalizer := controllerutil.ContainsFinalizer(pool.Object, infrav1.ManagedMachinePoolFinalizer)
	if have != nil && owner.Owns(pool.Object, have.Tags) && hasFinalizer {
		plan.Owned = have
	}
	return plan
}

func adoptsPool(in Input, pool Pool) bool {
	return owner.Adopts(pool.Object) || owner.Adopts(in.Request.ControlPlane)
}

func planPool(in Input, pool Pool, have *model.AgentPool) PoolPlan {
	plan := newPoolPlan(in, pool)
	want, specErr := in.Request.WantedPool(pool.Object, pool.MachinePool, in.Azure.Cluster)
	if have != nil && pool.Object.Spec.Scaling == nil && hasOtherAutoscaler(pool.MachinePool) {
		want.Settings.Count = have.Settings.Count
	}
	if have != nil && plan.Owned == nil {
		plan.Err = checkPoolAdoption(in, pool, want, specErr, *have)
		if plan.Err != nil {
			return plan
		}
	}

	var steps []Step[model.AgentPool]
	stepsErr := reconcile.Wait(0, "WaitingForControlPlane", "waiting for the AKS cluster")
	if specErr == nil {
		plan.Wanted = &want
		if in.Azure.Cluster != nil {
			steps, stepsErr = PoolSteps(want, *in.Azure.Cluster, owner.AppliedBy(pool.Object))
		}
	}
	upToDate := stepsErr == nil && len(steps) == 0
	plan.Update = planPoolUpdate(in, pool, plan.Owned, upToDate)
	if plan.Update.DetachOtherNodes {
		plan.Err = capi.DetachingError(pool.MachinePool)
		return plan
	}
	plan.Queue = poolQueue(pool, steps)
	plan.Err = cmp.Or(specErr, reconcile.MostSevere(stepsErr, checkPoolVMs(in, plan.Owned)))
	return plan
}

func checkPoolAdoption(in Input, pool Pool, want model.AgentPool, specErr error, have model.AgentPool) error {
	title := poolTitle(pool.Object)
	if !owner.Owns(pool.Object, have.Tags) && !adoptsPool(in, pool) {
		return owner.NotAdopted(title)
	}
	if specErr != nil {
		return specErr
	}
	return owner.Matches(title, PoolDifferences(want, have))
}

// checkPoolVMs returns an error while the list of an agent pool's VMs is incomplete, or may still change.
func checkPoolVMs(in Input, owned *model.AgentPool) error {
	if owned == nil {
		return nil
	}
	vms, read := in.Azure.VMs[owned.Name]
	if read && !owned.State.Busy() {
		return vms.Err
	}
	busy := reconcile.Wait(0, cmp.Or(string(owned.State), "Busy"), "waiting for an operation on the agent pool")
	return reconcile.MostSevere(busy, vms.Err)
}

func planPoolUpdate(in Input, pool Pool, owned *model.AgentPool, upToDate bool) *PoolUpdate {
	object := pool.Object
	scaling := object.Spec.Scaling != nil
	applied := owner.Applied{Tags: model.Tags(object.Spec.AdditionalTags).Names()}
	update := &PoolUpdate{
		Applied:         nextApplied(object, applied, upToDate),
		SetAutoscaler:   scaling && !capi.ReplicasManagedExternally(pool.MachinePool),
		UnsetAutoscaler: !scaling && hasAKSAutoscaler(pool.MachinePool),
	}
	if owned == nil {
		return update
	}
	if vms, read := in.Azure.VMs[owned.Name]; read && vms.Err == nil {
		update.VMsKnown = true
		update.ProviderIDs = vms.ProviderIDs
		update.DetachOtherNodes = !object.Status.Ready && capi.ListsOtherNodes(pool.MachinePool, vms.ProviderIDs)
	}
	if scaling || hasOtherAutoscaler(pool.MachinePool) {
		update.Replicas = new(owned.Settings.Count)
	}
	return update
}

func hasAKSAutoscaler(machinePool *clusterv1.MachinePool) bool {
	return machinePool.Annotations[clusterv1.ReplicasManagedByAnnotation] == Autoscaler
}

func hasOtherAutoscaler(machinePool *clusterv1.MachinePool) bool {
	return capi.ReplicasManagedExternally(machinePool) && !hasAKSAutoscaler(machinePool)
}

// errPoolReleased is the status of an object that has lost the operator's finalizer, and is held by another.
var errPoolReleased = reconcile.Wait(0, "Deleting", "the agent pool stays, or is deleted with its cluster")

func planPoolDeletion(in Input, pool Pool) PoolPlan {
	plan := newPoolPlan(in, pool)
	if plan.Owned == nil && in.Running != nil {
		// The operation may be the pool's creation, which a read does not show yet.
		plan.Err = in.Running
		return plan
	}
	if plan.Owned == nil {
		plan.RemoveFinalizer, plan.Err = true, errPoolReleased
		return plan
	}

	steps, err := PoolDeletion(*plan.Owned, *in.Azure.Cluster)
	switch {
	case err == nil:
		plan.Queue = poolQueue(pool, steps)
		plan.Drain = planPoolDrain(in, pool, *plan.Owned)
	case pool.ClusterDeleting || capi.IsDeleting(in.Request.ControlPlane):
		// The last System pool stays with its retained cluster.
		plan.RemoveFinalizer, plan.Err = true, errPoolReleased
	default:
		plan.Err = err
	}
	return plan
}

func planPoolDrain(in Input, pool Pool, owned model.AgentPool) *Drain {
	if owned.State == model.Deleting || pool.ClusterDeleting || pool.DrainExcluded || !in.RunsPods() {
		return nil
	}
	return &Drain{
		Resource:    poolTitle(pool.Object),
		NodeGroup:   in.Azure.Cluster.Fixed.NodeGroup,
		Pool:        owned.Name,
		ProviderIDs: slices.Concat(pool.Object.Spec.ProviderIDList, in.Azure.VMs[owned.Name].ProviderIDs),
	}
}
