package controller

import (
	"context"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
)

// recordProtections stores those of the AKS cluster and of its agent pools.
func (p *planePass) recordProtections(ctx context.Context, want model.Cluster) error {
	if p.have == nil {
		return nil
	}
	plane := p.ControlPlane
	err := reconcile.Patch(ctx, p.Client, plane, func() {
		owner.RecordProtections(&plane.ObjectMeta, aks.Protections(want, *p.have), owner.Adopts(plane))
	})
	if err != nil {
		return err
	}
	for _, pool := range p.pools {
		have := aks.FindPool(p.have, aks.PoolName(pool.object))
		if have == nil || capi.IsDeleting(pool.object) {
			continue
		}
		adopted := owner.Adopts(plane) || owner.Adopts(pool.object)
		err := reconcile.Patch(ctx, p.Client, pool.object, func() {
			owner.RecordProtections(&pool.object.ObjectMeta, have.Protections, adopted)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
