package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// observe reads the scale set and its machines, and returns nil only if the pool may work on them.
func (p *poolPass) observe(ctx context.Context, specErr error) error {
	if err := p.readPool(ctx, p.Ref()); err != nil {
		return err
	}
	if p.adopting() {
		if err := p.mayAdopt(ctx, specErr); err != nil {
			return err
		}
	} else if err := p.checkCAPZ(ctx); err != nil {
		return err
	}
	p.listed = true
	return nil
}

// checkCAPZ fails if CAPZ has been woken since the scale set was adopted: the two would undo each other's work.
func (p *poolPass) checkCAPZ(ctx context.Context) error {
	if p.set == nil || !owner.Adopts(p.Pool) {
		return nil
	}
	return capz.LeftScaleSet(ctx, p.APIReader, p.Namespace, p.set.Ref, "")
}

func (p *poolPass) readPool(ctx context.Context, ref model.Ref) error {
	roster, err := p.roster(ctx, p.Client)
	if err != nil {
		return err
	}
	staying, drained := roster.expected(p.Pool)
	view, err := p.Get(ctx, ref, func() (view poolView, err error) {
		if view.set, err = p.Cloud.ScaleSet(ctx, ref); err != nil {
			return poolView{}, err
		}
		if view.set != nil {
			view.vms, err = p.readVMs(ctx, *view.set, staying, drained)
			return view, err
		}
		// One 404 is too little to delete every Node on.
		survivors, err := p.Cloud.ExistingVMs(ctx, ref, staying)
		if len(survivors) > 0 {
			return view, fmt.Errorf("the scale set %s cannot be found, though its VM %s can", ref, survivors[0].ComputerName)
		}
		return view, err
	})
	p.view = view
	if err == nil {
		p.set, p.members = view.set, roster.with(p.Pool, view.vms)
	}
	return err
}

// readVMs takes a list's word that a drained VM has gone only if the capacity agrees. That spares a large deletion a read for each VM.
func (p *poolPass) readVMs(ctx context.Context, set model.ScaleSet, staying, drained []string) ([]model.VM, error) {
	vms, err := p.Cloud.VMs(ctx, set, staying)
	if err != nil || len(vms) >= set.Capacity {
		return vms, err
	}
	unlisted, err := p.Cloud.ExistingVMs(ctx, set.Ref, slices.DeleteFunc(slices.Clone(drained), func(id string) bool {
		return slices.ContainsFunc(vms, func(vm model.VM) bool { return strings.EqualFold(vm.ProviderID, id) })
	}))
	return append(vms, unlisted...), err
}

func (p *poolPass) mayAdopt(ctx context.Context, specErr error) error {
	what := "the scale set " + p.set.String()
	if err := owner.MayAdopt(p.Pool, what, p.set.Tags); err != nil {
		return err
	}
	if err := capz.LeftScaleSet(ctx, p.APIReader, p.Namespace, p.set.Ref, p.Pool.Name); err != nil || specErr != nil {
		return cmp.Or(err, specErr)
	}
	differences := slices.Concat(p.set.Protections.Differences(), scaleset.Differences(*p.wanted, *p.set))
	vms := len(p.those(member.exists))
	differences.Note(capi.ReplicasManagedExternally(p.MachinePool) || p.replicas() >= vms, "the number of VMs", p.replicas(), vms)
	return cmp.Or(p.checkManual(), owner.Matches(what, differences))
}

func (p *poolPass) checkManual() error {
	if p.set.SelfUpgrading {
		return reconcile.NeedsUser("SelfUpgrading", "Azure would apply a new model to the running VMs of %s, with no drain: set its upgrade policy to Manual", p.set)
	}
	return nil
}

// adopting reports whether the scale set is about to get the pool's owner tag.
func (p *poolPass) adopting() bool { return p.set != nil && !owner.Owns(p.Pool, p.set.Tags) }
