package poolplan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// raiseCapacity asks for that many VMs, with fresh bootstrap data. A capacity of 0 asks for no more.
// The failure of the last attempt is reported for as long as it has left a failed VM.
func (p idlePool) raiseCapacity(capacity int) Plan {
	var plan Plan
	vms, replicas := p.vmCount(), p.desired.replicas
	healthy := !slices.ContainsFunc(p.members, func(m Member) bool { return m.HasVM() && m.VM.State.Broken() })
	if healthy && vms >= replicas {
		plan = finished(FillJob)
	}
	switch {
	case capacity == 0 && healthy:
		return plan.then(finished(CreateJob, GrowJob))
	case capacity == 0:
		return plan.then(Plan{Pending: cmp.Or(p.in.Azure.Failures[GrowJob], p.in.Azure.Failures[CreateJob])})
	case p.scaleSet().Capacity != vms && p.deletingVMs():
		// Azure does not document whether the capacity still counts a VM that is being deleted.
		return plan
	case p.in.BootstrapErr != nil:
		return plan.then(Plan{Pending: p.in.BootstrapErr})
	}
	grow := p.setCapacity(GrowJob, capacity)
	if vms < replicas && replicas < capacity {
		// A quota that has no room for the surge may have room for the replicas.
		grow.QuotaFallback = new(p.setCapacity(FillJob, replicas))
	}
	return plan.then(step(grow))
}

func (p idlePool) setCapacity(job Job, capacity int) AdjustScaleSet {
	current := p.scaleSet()
	// After a failed allocation there are fewer VMs than the capacity. Sending the same capacity again retries it.
	capacity = max(capacity, current.Capacity)
	message := fmt.Sprintf("raising the capacity to %d", capacity)
	adjust := p.withFreshBootstrap(setTags(current, p.desired.tags, job, "AddingVMs", message))
	adjust.Capacity = &capacity
	adjust.Intent = fmt.Sprint(p.desired.replicas, current.Tags.Get(scaleset.ModelTag))
	return adjust
}

// trimCapacity takes back capacity that a failed allocation has left empty, and that is no longer wanted. Azure would
// fill it at the next write. The capacity never goes below the VMs that exist, so this deletes none.
func (p idlePool) trimCapacity(wanted int) (plan Plan, needed bool) {
	current, limit := p.scaleSet(), max(p.vmCount(), wanted)
	if current.Capacity <= limit || p.in.autoscaled() || p.deletingVMs() {
		return Plan{}, false
	}
	if err := p.checkAllListed(); err != nil {
		return Plan{Pending: err}, true
	}
	message := fmt.Sprintf("lowering the capacity to %d, because the rest has no VMs", limit)
	// The new capacity may still have room for more VMs than exist, and those need fresh bootstrap data.
	adjust := p.withFreshBootstrap(setTags(current, current.Tags, TrimJob, "Updating", message))
	adjust.Capacity = &limit
	return step(adjust), true
}

func (p idlePool) deletingVMs() bool { return slices.ContainsFunc(p.members, Member.vmDeleting) }

// checkAllListed fails while the list of VMs may only be lagging behind the capacity.
// Once the reads have agreed for a while, the missing VMs were never created.
func (p idlePool) checkAllListed() error {
	if p.memory.Shortfall == 0 || p.in.Azure.ReadAt.Sub(p.memory.ShortSince) >= p.in.Pending {
		return nil
	}
	return reconcile.Wait(p.in.Poll, "WaitingForVMs",
		"the scale set has a capacity of %d, and lists %d VMs fewer", p.scaleSet().Capacity, p.memory.Shortfall)
}
