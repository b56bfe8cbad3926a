package controller

import (
	"context"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// recordIdentities stores which managed identities come from the spec, before any write can assign them.
// One that has left the spec stays on record until it has left the scale set too.
func (p *poolPass) recordIdentities(ctx context.Context) error {
	if p.wanted == nil {
		return nil
	}
	applied := slices.Clone(p.Pool.Status.AppliedIdentities)
	if p.set != nil && p.checkIdle() == nil {
		assigned := scaleset.Identities(p.set.Shape)
		applied = slices.DeleteFunc(applied, func(name string) bool { return !model.Includes(assigned, []string{name}) })
	}
	applied = append(applied, scaleset.Identities(p.wanted.Shape)...)
	slices.Sort(applied)
	return reconcile.WriteStatus(ctx, p.Client, p.Pool, func() {
		p.Pool.Status.AppliedIdentities = slices.Compact(applied)
	})
}

// keepOtherIdentities keeps a model update from removing the identities that an adopted scale set came with, or that
// Azure Policy has added. The model's hash covers only the spec's, so these replace no VM.
func (p *poolPass) keepOtherIdentities() {
	if p.wanted != nil && p.set != nil {
		p.wanted.Shape = scaleset.KeepOtherIdentities(p.wanted.Shape, p.set.Shape, p.Pool.Status.AppliedIdentities)
	}
}
