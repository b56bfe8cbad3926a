package controller

import (
	"context"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// An Azure resource can have encryption, trusted launch or extensions that no spec describes: it was adopted by an
// earlier release, or was hardened after its creation. Updates keep them, because they start from what Azure has.
// Creations would not. So each object records them in an annotation while its resource exists, and a creation that
// would lack one is refused.

// recordProtections stores those of the scale set. A disk key stays on record after its last disk has been removed,
// so that the next disk is not created without it.
func (p *poolPass) recordProtections(ctx context.Context) error {
	if p.set == nil {
		return nil
	}
	recorded, _ := owner.RecordedProtections(p.Pool)
	protections := p.set.Protections
	if len(protections.DiskKeys()) == 0 {
		protections = slices.Concat(protections, recorded.DiskKeys())
	}
	return reconcile.Patch(ctx, p.Client, p.Pool, func() {
		owner.RecordProtections(&p.Pool.ObjectMeta, protections, owner.Adopts(p.Pool))
	})
}

// checkProtections returns nil if the wanted scale set can be written without weakening the pool.
func (p *poolPass) checkProtections() error {
	switch {
	case p.wanted == nil:
		return nil
	case p.set == nil:
		wasAdopted := owner.Adopts(p.Pool) && p.Pool.Status.Initialization.Provisioned
		return owner.MayRecreate(p.Pool, "the scale set "+p.Ref().String(), wasAdopted)
	default:
		recorded, _ := owner.RecordedProtections(p.Pool)
		return scaleset.CheckAdditions(*p.wanted, *p.set, recorded.DiskKeys())
	}
}
