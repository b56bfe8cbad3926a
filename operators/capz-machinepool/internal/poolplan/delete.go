package poolplan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/related"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// DeletionInput is what the controller has observed of a pool that is being deleted.
type DeletionInput struct {
	Pool   *infrav1.AzureMachinePool
	Owners related.Owners
	Kinds  watch.Kinds

	// Azure is valid unless AzureErr says why the scale set could not be read.
	Azure    Azure
	AzureErr error
	Members  []Member
	// Drained and CAPZErr are as in Input.
	Drained sets.Set[string]
	CAPZErr error
	// GroupTags are those of the scale set's resource group. They are read only if GroupAtRisk.
	GroupTags model.Tags

	Poll time.Duration
}

// OwnsScaleSet reports whether a scale set has been read, and has the pool's owner tag.
func (in DeletionInput) OwnsScaleSet() bool {
	return in.Azure.ScaleSet != nil && owner.Owns(in.Pool, in.Azure.ScaleSet.Tags)
}

// Retains reports whether the pool's VMs must outlast it.
func (in DeletionInput) Retains() bool { return in.Owners.RetainsScaleSet(in.Pool, in.Kinds) }

// DeletesScaleSet reports whether there is a scale set to delete.
func (in DeletionInput) DeletesScaleSet() bool { return in.OwnsScaleSet() && !in.Retains() }

// SkipsDrain reports whether the scale set is deleted with no drain, because its Cluster goes too or it is too late.
func (in DeletionInput) SkipsDrain() bool {
	return in.DeletesScaleSet() && (in.Owners.ClusterDeleting || in.Azure.ScaleSet.State == model.Deleting)
}

// GroupAtRisk reports whether CAPZ may go on to delete the resource group of a retained scale set.
// Cluster API deletes the AzureCluster only after the MachinePools, so the pool can hold that up.
func (in DeletionInput) GroupAtRisk() bool {
	owners := in.Owners
	if !in.OwnsScaleSet() || !in.Retains() || owners.Uninstalling || owners.HandedOver(in.Kinds.Pool) {
		return false
	}
	return owners.Cluster != nil && owners.ClusterDeleting && site.IsCAPZ(owners.Cluster)
}

// NewDeletePlan plans a reconcile of a pool that is being deleted.
// The deletion is complete once a plan with no steps and no error has been applied.
func NewDeletePlan(in DeletionInput) Plan {
	switch {
	case in.Retains() && needsUser(in.AzureErr):
		return releaseWithTag(in, in.AzureErr)
	case in.AzureErr != nil:
		return Plan{Blocked: in.AzureErr}
	case in.Azure.ScaleSet == nil && in.Azure.Running != nil:
		// The operation may be the creation, which a read does not show yet.
		return Plan{Pending: in.Azure.Running}
	case in.Azure.ScaleSet == nil && !in.Retains():
		return release(in, deleteObjects)
	case !in.OwnsScaleSet():
		return Release(in)
	case in.Retains():
		return retainScaleSet(in)
	default:
		plan := deleteScaleSet(in)
		plan.Summary = summarizeDeletion(in)
		return plan
	}
}

func needsUser(err error) bool { return reconcile.Classify(err).Class == reconcile.ClassNeedsUser }

func summarizeDeletion(in DeletionInput) *Summary {
	return newSummary(in.Azure.ScaleSet, in.Members, in.Azure.ScaleSet.Tags.Get(scaleset.ModelTag))
}

// retainScaleSet takes the pool's tags off the scale set, so that another pool can adopt it.
func retainScaleSet(in DeletionInput) Plan {
	current := *in.Azure.ScaleSet
	if in.GroupAtRisk() {
		if tag := owner.CAPZClusterTag(in.Owners.Cluster.Name); in.GroupTags.Get(tag) == "owned" {
			return Plan{Blocked: reconcile.NeedsUser("GroupWouldBeDeleted", "CAPZ owns the resource group %s, and "+
				"would delete it with this retained scale set: annotate the group's ASO ResourceGroup with "+
				"serviceoperator.azure.com/reconcile-policy=skip and remove the group's tag %s, "+
				"or set deletionPolicy to Delete", current.Group, tag)}
		}
	}
	plan := Plan{Summary: summarizeDeletion(in)}
	if err := in.Azure.checkIdle(in.Poll); err != nil {
		return plan.then(Plan{Pending: err})
	}
	if err := in.Azure.Failures[ReleaseJob]; needsUser(err) {
		return releaseWithTag(in, err)
	}
	untag := setTags(current, current.Tags.Without(owner.Tag, scaleset.ModelTag), ReleaseJob,
		"Releasing", "taking this pool's tags off the scale set")
	untag.Optional = true
	return plan.then(step(untag))
}

func deleteScaleSet(in DeletionInput) Plan {
	if in.CAPZErr != nil {
		return Plan{Blocked: in.CAPZErr}
	}
	var plan Plan
	if ids := providerIDsOf(in.Members); !slices.Equal(ids, in.Pool.Spec.ProviderIDList) {
		plan.Sync = []Action{SetProviderIDs{ProviderIDs: ids}}
	}
	actions, err := syncMembers(in.Pool, in.Owners.MachinePool, in.Kinds, in.Members, false)
	plan = plan.then(Plan{Sync: actions, Blocked: err})
	if err != nil {
		return plan
	}
	if !in.SkipsDrain() {
		drainPlan, done := drainAll(in)
		plan = plan.then(drainPlan)
		if !done {
			return plan
		}
	}
	if err := in.Azure.checkIdle(in.Poll); err != nil {
		return plan.then(Plan{Pending: reconcile.MostSevere(in.Azure.Failures[DeleteJob], err)})
	}
	return plan.then(step(DeleteScaleSet{
		Write: Write{Job: DeleteJob, Reason: "Deleting", Message: "deleting the scale set"},
		Ref:   in.Azure.ScaleSet.Ref,
	}))
}

// drainAll deletes every Machine, and reports whether every Node has been drained.
func drainAll(in DeletionInput) (plan Plan, done bool) {
	var released, waiting []Member
	for _, m := range filter(in.Members, Member.HasVM) {
		if m.Machine == nil || m.Released() {
			released = append(released, m)
		} else {
			waiting = append(waiting, m)
		}
	}
	plan, drained := planDrain(in.Pool, in.Owners.MachinePool, released, in.Drained)
	for _, m := range waiting {
		if !m.machineDeleting() {
			plan.Sync = append(plan.Sync, MemberAction{DeleteMachine, m})
		}
	}
	if len(waiting) > 0 {
		plan.Pending = waitForDrain(waiting)
	}
	return plan, len(waiting) == 0 && len(drained) == len(released)
}

// Release plans the removal of a pool's Machines and infra machines that leaves its VMs and Nodes running.
// It uses nothing that comes from Azure.
func Release(in DeletionInput) Plan { return release(in, orphanObjects) }

// releaseWithTag is for a retained scale set whose tags cannot be changed. That must not hold up the deletion.
func releaseWithTag(in DeletionInput, cause error) Plan {
	return Plan{Sync: []Action{WarnTagLeft{Cause: cause}}}.then(Release(in))
}

func release(in DeletionInput, verbsFor func(Member) []Verb) Plan {
	var plan Plan
	if in.Owners.JoinedToAKS(in.Pool, in.Kinds) {
		plan.Sync = append(plan.Sync, SaveRetention{
			ControlPlane: in.Owners.ControlPlane,
			ScaleSet:     scaleset.Request{Pool: in.Pool}.Ref().Name,
			Retained:     in.Owners.Uninstalling || in.Pool.Spec.DeletionPolicy == infrav1.Retain,
		})
	}
	for _, m := range in.Members {
		for _, verb := range verbsFor(m) {
			plan.Sync = append(plan.Sync, MemberAction{verb, m})
		}
	}
	return plan
}

// orphanObjects removes a member's objects and keeps its Node.
func orphanObjects(m Member) []Verb {
	if m.Machine == nil {
		return deleteInfraMachine(m)
	}
	return slices.Concat([]Verb{PauseMachine}, deleteInfraMachine(m), []Verb{OrphanMachine})
}

// deleteObjects removes the objects of a member whose VM has gone, and lets Cluster API delete its Node.
func deleteObjects(m Member) []Verb {
	if m.Machine == nil {
		return deleteInfraMachine(m)
	}
	return append(deleteInfraMachine(m), DeleteMachine, RemoveHook)
}

// deleteInfraMachine comes before the Machine's removal, because Cluster API gives an infra machine that has no
// Machine a new one.
func deleteInfraMachine(m Member) []Verb {
	if m.InfraMachine == nil {
		return nil
	}
	return []Verb{RemoveFinalizer, DeleteInfraMachine}
}
