package publish

import (
	"cmp"

	"k8s.io/apimachinery/pkg/types"

	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// Plan is the next step for one ServiceAttachment. Its first group of fields is applied in order.
type Plan struct {
	// VerifyUnchanged asks for a fresh read of Input.Current. The plan is dropped if the attachment differs.
	VerifyUnchanged bool
	// SaveProgress asks for Progress to be stored before the cloud is written.
	SaveProgress bool
	// Converged lists the attachments that need no change, so that their write history can be dropped.
	Converged []model.Ref
	// Actions are alternatives, best first. The first one that is not backing off is started.
	Actions []Action
	// Err says why the spec cannot be met. Any Actions beside it only revoke access.
	Err error

	Progress Progress
	// FoundUnlisted is true if an adoption has added consumers to Progress.Unlisted.
	FoundUnlisted bool
	// AwaitsHandOver is true if the attachment is ingress-gce's and psc cannot claim it yet.
	AwaitsHandOver bool
	// Intent is whom the spec means to admit.
	Intent model.Access
	// ListsApplied is true if the cloud has the consumer lists that follow from Intent.
	ListsApplied bool
	// ListsDigest and PassedTrial are the values for the next Input.
	ListsDigest string
	PassedTrial string
}

// Progress is the part of the status that cannot be read back from the cloud.
type Progress struct {
	Unlisted     []networkingv1.UnlistedConsumer
	RecordedFor  types.UID
	DomainChange *networkingv1.DomainChange
}

// ProgressOf returns the progress that a status holds.
func ProgressOf(status networkingv1.ServiceAttachmentStatus) Progress {
	return Progress{
		Unlisted:     status.UnlistedConsumers,
		RecordedFor:  status.ConsumersRecordedFor,
		DomainChange: status.DomainChange.DeepCopy(),
	}
}

// CopyTo writes the progress into a status.
func (p Progress) CopyTo(status *networkingv1.ServiceAttachmentStatus) {
	status.UnlistedConsumers = p.Unlisted
	status.ConsumersRecordedFor = p.RecordedFor
	status.DomainChange = p.DomainChange.DeepCopy()
}

// NewPlan plans the next step towards the spec.
func NewPlan(in Input) Plan {
	if in.Current == nil {
		return planCreate(in, emptyPlan(in))
	}
	lists := newListMatcher(in)
	plan := planUnlisted(in, emptyPlan(in))
	plan = planExisting(in, plan, lists)
	plan.ListsDigest = lists.digest
	return plan
}

// emptyPlan returns the plan that changes nothing. Each plan function below returns a copy with its own part added.
func emptyPlan(in Input) Plan {
	plan := Plan{Progress: ProgressOf(in.Object.Status), ListsDigest: in.ListsDigest, PassedTrial: in.PassedTrial}
	if in.Current != nil {
		plan.Intent = Intent(in.Object.Spec, *in.Current)
	}
	return plan
}

func planCreate(in Input, plan Plan) Plan {
	spec := in.Object.Spec
	plan.Progress.Unlisted = nil
	if in.Target.Forbidden {
		plan.Err = in.Target.Err
		return plan
	}
	desired, specErr := ParseSpec(spec, in.Site)
	if specErr == nil && !in.IsRecreating() {
		specErr = CheckAllowList(spec)
	}
	plan.Err = cmp.Or(specErr, in.Target.Err)
	if plan.Err != nil {
		return plan
	}

	// A new attachment has no consumers to record.
	plan.Progress.RecordedFor = in.Object.UID
	desired.Target = in.Target.Rule
	desired.ReconcileConnections = ReconcileConnections(spec, model.Attachment{})
	create := createAction(in.Resolver.Ref(in.NewName), WithMark(desired, in.Resolver.NewMark(in.NewName)))
	if plan.Progress.DomainChange != nil {
		return planFinishRecreation(in, plan, create, desired)
	}
	plan.Actions = []Action{create}
	return plan
}

// planExisting applies the whole spec to an attachment that exists, or only its revocations if the rest is blocked.
func planExisting(in Input, plan Plan, lists *listMatcher) Plan {
	spec := in.Object.Spec
	desired, specErr := ParseSpec(spec, in.Site)
	allowListErr := CheckAllowList(spec)
	handOverErr := checkHandOver(in)
	switch {
	case handOverErr != nil:
		plan.AwaitsHandOver = true
		return planRevokeOnly(in, plan, lists, handOverErr)
	case in.Target.Forbidden:
		return planRevokeOnly(in, plan, lists, in.Target.Err)
	case specErr != nil:
		return planRevokeOnly(in, plan, lists, specErr)
	case allowListErr != nil && !in.Current.Automatic:
		return planRevokeOnly(in, plan, lists, allowListErr)
	}

	// A missing target does not block the update, because a revocation must not wait for a Service.
	kept := KeptConsumers(spec, plan.Progress.Unlisted)
	desired.Target = in.Target.Rule
	desired.ReconcileConnections = plan.Intent.ReconcileConnections
	desired.Access = withKeptConsumers(in, desired.Access, kept, lists)
	plan = planUpdate(in, plan, lists, desired)
	if len(plan.Actions) == 0 {
		plan.Err = cmp.Or(plan.Err, in.Target.Err, allowListErr, unlistedError(kept))
	}
	return plan
}

func planUpdate(in Input, plan Plan, lists *listMatcher, desired model.AttachmentSettings) Plan {
	current := *in.Current
	plan.ListsApplied = lists.matches(desired.Access)
	diff := Compare(desired, in.Resolver.Mark(current), current, plan.ListsApplied)
	if !diff.Recreate {
		plan.Progress.DomainChange = nil
	}
	switch {
	case len(diff.Patch.Fields) > 0:
		return planPatch(in, plan, lists, diff.Patch)
	case diff.Recreate && in.Target.Err == nil:
		return planRecreate(in, plan, desired)
	case in.Trial != nil:
		plan.Actions = []Action{deleteTrialAction(in)}
	default:
		plan.PassedTrial = ""
		plan.Converged = []model.Ref{in.Resolver.Ref(current.Name), in.Resolver.TrialRef()}
	}
	return plan
}

// checkHandOver returns an error if the attachment is ingress-gce's and psc cannot claim it yet.
func checkHandOver(in Input) error {
	if !in.Resolver.AwaitsHandOver(*in.Current) {
		return nil
	}
	if in.Target.Err != nil {
		return in.Target.Err
	}
	return in.Resolver.CheckHandOver(*in.Current, in.Target.Rule, in.Object.Spec.ProxyProtocol)
}
