package poolplan

import (
	"slices"

	"k8s.io/utils/ptr"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// desired is the spec, completed with what Azure has and the spec does not describe.
type desired struct {
	// scaleSet is nil if specErr is set.
	scaleSet *model.ScaleSet
	specErr  error
	replicas int
	// identities are the managed identities that come from the spec, or did and are still assigned.
	identities []string

	// The remaining fields are set only if the scale set exists.

	protections model.Protections
	// tags are those that the scale set should have, with the model's and the bootstrap data's hashes as they are.
	tags model.Tags
	// model is the hash of the spec's model or, while the spec is unusable, of the scale set's.
	model string
	// modelCurrent says that new VMs are made from the spec.
	modelCurrent bool
}

func resolveDesired(in Input) desired {
	pool, current := in.Request.Pool, in.Azure.ScaleSet
	d := desired{
		specErr:    in.SpecErr,
		replicas:   specReplicas(in),
		identities: specIdentities(in),
	}
	if current != nil {
		d.protections = protectionsToRecord(pool, *current)
		d.tags = current.Tags.Updated(in.Request.Tags(), owner.AppliedBy(pool).Tags)
		d.model = current.Tags.Get(scaleset.ModelTag)
		if in.autoscaled() {
			d.replicas = current.Capacity
		}
	}
	if d.specErr == nil {
		d.specErr = checkProtections(in, d.protections)
	}
	if d.specErr != nil {
		return d
	}
	d.scaleSet = new(*in.Wanted)
	if current != nil {
		// A model update keeps the identities that an adopted scale set came with, or that Azure Policy has added.
		// The model's hash covers only the spec's, so these replace no VM.
		d.scaleSet.Shape = scaleset.KeepOtherIdentities(in.Wanted.Shape, current.Shape, d.identities)
		hash := d.scaleSet.Tags[scaleset.ModelTag]
		d.modelCurrent = hash == d.model && len(scaleset.Differences(*d.scaleSet, *current)) == 0
		d.model = hash
	}
	return d
}

func specReplicas(in Input) int { return int(ptr.Deref(in.Request.MachinePool.Spec.Replicas, 1)) }

// specIdentities keeps an identity that has left the spec on record until it has left the scale set too.
func specIdentities(in Input) []string {
	identities := slices.Clone(in.Request.Pool.Status.AppliedIdentities)
	if in.Wanted == nil {
		return identities
	}
	if current := in.Azure.ScaleSet; current != nil && in.Azure.checkIdle(in.Poll) == nil {
		assigned := scaleset.Identities(current.Shape)
		identities = slices.DeleteFunc(identities, func(name string) bool {
			return !model.Includes(assigned, []string{name})
		})
	}
	identities = append(identities, scaleset.Identities(in.Wanted.Shape)...)
	slices.Sort(identities)
	return slices.Compact(identities)
}

// A scale set can have encryption, trusted launch or extensions that the spec does not describe: it was adopted by an
// earlier release, or was hardened after its creation. An update keeps them, because it starts from what Azure has.
// A creation would not. So the pool records them in an annotation, and a creation that would lack one is refused.

// protectionsToRecord keeps a disk key on record after its last disk has been removed, so that the next disk is not
// created without it.
func protectionsToRecord(pool *infrav1.AzureMachinePool, current model.ScaleSet) model.Protections {
	protections := slices.Clone(current.Protections)
	if len(protections.DiskKeys()) == 0 {
		recorded, _ := owner.RecordedProtections(pool)
		protections = append(protections, recorded.DiskKeys()...)
	}
	slices.Sort(protections)
	return slices.Compact(protections)
}

// checkProtections returns nil if the wanted scale set can be written without weakening the pool.
func checkProtections(in Input, protections model.Protections) error {
	if current := in.Azure.ScaleSet; current != nil {
		return scaleset.CheckAdditions(*in.Wanted, *current, protections.DiskKeys())
	}
	pool := in.Request.Pool
	wasAdopted := owner.Adopts(pool) && pool.Status.Initialization.Provisioned
	return owner.MayRecreate(pool, "the scale set "+in.Request.Ref().String(), wasAdopted)
}
