package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/azure"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
)

// grow raises the capacity, with fresh bootstrap data. It returns why the last attempt failed for as long as that shows.
func (p *poolPass) grow(ctx context.Context, capacity int) error {
	vms := p.those(member.exists)
	sound := !slices.ContainsFunc(vms, func(m member) bool { return m.vm.State.Broken() })
	if sound && len(vms) >= p.replicas() {
		p.Operations.Done(fillJob)
	}
	if capacity == 0 {
		if sound {
			p.Operations.Done(createJob)
			p.Operations.Done(growJob)
		}
		return cmp.Or(p.Operations.Failure(growJob), p.Operations.Failure(createJob))
	}
	// Whether the capacity still counts a VM that is being deleted is not documented.
	if p.set.Capacity != len(vms) && p.deletingVMs() {
		return nil
	}
	bootstrap, err := p.bootstrap(ctx)
	if err != nil {
		return err
	}
	to := func(job string, capacity int) tracker.Write {
		// After a failed allocation there are fewer VMs than the capacity, and sending it again tries again.
		change := p.withBootstrap(azure.Adjustment{Tags: p.tags(), Capacity: new(max(capacity, p.set.Capacity))}, bootstrap)
		write := p.adjustment(job, "AddingVMs", fmt.Sprintf("raising the capacity to %d", *change.Capacity), change)
		write.Intent = fmt.Sprint(p.replicas(), p.set.Tags.Get(scaleset.ModelTag))
		return write
	}
	err = p.Try(ctx, to(growJob, capacity))
	// A quota that has no room for the surge may have some for the replicas.
	if reconcile.Classify(p.Operations.Failure(growJob)).Reason == azure.QuotaExceeded && len(vms) < p.replicas() && p.replicas() < capacity {
		return reconcile.MostSevere(err, p.Try(ctx, to(fillJob, p.replicas())))
	}
	return err
}

func (p *poolPass) deletingVMs() bool {
	return slices.ContainsFunc(p.members, func(m member) bool { return m.exists() && m.vm.State == model.Deleting })
}

func (p *poolPass) noteShortfall() {
	if missing := max(p.set.Capacity-len(p.those(member.exists)), 0); missing != p.shortfall {
		p.shortfall, p.shortSince = missing, p.ReadAt()
	}
}

// checkListed fails while the list may only be lagging behind the capacity. Once reads have agreed for a while, the VMs were never made.
func (p *poolPass) checkListed() error {
	if p.shortfall > 0 && p.ReadAt().Sub(p.shortSince) < p.Intervals.Pending() {
		return reconcile.Wait(p.Intervals.Poll, "WaitingForVMs", "the scale set has a capacity of %d, and lists %d VMs fewer", p.set.Capacity, p.shortfall)
	}
	return nil
}

// trim takes back capacity that a failed allocation has left empty and that is no longer wanted. Azure would fill it at the next write.
// It never goes below the VMs that exist, so it deletes none. It returns nil if there is nothing to take back.
func (p *poolPass) trim(ctx context.Context, wanted int) error {
	limit := max(len(p.those(member.exists)), wanted)
	if p.set.Capacity <= limit || capi.ReplicasManagedExternally(p.MachinePool) || p.deletingVMs() {
		p.Operations.Done(trimJob)
		return nil
	}
	if err := p.checkListed(); err != nil {
		return err
	}
	change := azure.Adjustment{Tags: p.set.Tags, Capacity: &limit}
	// It may be room for more VMs than there are.
	if bootstrap, err := p.bootstrap(ctx); err == nil {
		change = p.withBootstrap(change, bootstrap)
	}
	return p.Try(ctx, p.adjustment(trimJob, "Updating", fmt.Sprintf("taking the capacity that has no VMs back, to %d", limit), change))
}
