package publish

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
)

// WithMark returns the settings of a new attachment.
func WithMark(desired model.AttachmentSettings, mark owner.Mark) model.AttachmentSettings {
	mark.DomainNames, mark.PropagatedConnectionLimit = len(desired.DomainNames) > 0, desired.PropagatedConnectionLimit
	desired.Description = mark.String()
	return desired
}

// Diff is what an attachment that exists still needs.
type Diff struct {
	// Patch has no fields if nothing that can be patched differs.
	Patch model.AttachmentPatch
	// Recreate is true if the domain names differ, which only a new attachment can mend.
	Recreate bool
}

// Compare plans the changes to an attachment. A zero target keeps the one that it has. sameLists vouches for consumer lists that look different.
func Compare(desired model.AttachmentSettings, mark owner.Mark, current model.Attachment, sameLists bool) Diff {
	had, want := owner.ParseMark(current.Description), WithMark(desired, mark)
	recreate := (len(desired.DomainNames) > 0 || had.DomainNames) && !slices.Equal(desired.DomainNames, current.DomainNames)
	if recreate {
		// The mark speaks of the domain that the attachment has, and must outlast a wait for its consumers to leave.
		kept := owner.ParseMark(want.Description)
		kept.DomainNames = had.DomainNames
		want.Description = kept.String()
	}
	limit := want.PropagatedConnectionLimit
	patch := model.AttachmentPatch{Settings: want}
	for _, check := range []struct {
		field   model.AttachmentField
		differs bool
	}{
		{model.FieldConsumers, consumersDiffer(want.Access, current.Access, sameLists)},
		{model.FieldReconcileConnections, want.ReconcileConnections != current.ReconcileConnections},
		{model.FieldTarget, want.Target != model.Ref{} && !want.Target.Matches(current.Target)},
		{model.FieldNATSubnets, !slices.EqualFunc(want.NATSubnets, current.NATSubnets, model.Ref.Matches)},
		{model.FieldProxyProtocol, want.ProxyProtocol != current.ProxyProtocol},
		{model.FieldPropagationLimit, !ptr.Equal(limit, had.PropagatedConnectionLimit) || limit != nil && *limit != ptr.Deref(current.PropagatedConnectionLimit, 0)},
		{model.FieldDescription, want.Description != had.String()},
	} {
		if check.differs {
			patch.Fields = append(patch.Fields, check.field)
		}
	}
	return Diff{Patch: patch, Recreate: recreate}
}

// AccessPatch returns the patch that changes who may connect, and nothing else. It has no fields if nothing differs.
// sameLists vouches for consumer lists that look different.
func AccessPatch(access model.Access, current model.Attachment, sameLists bool) model.AttachmentPatch {
	patch := model.AttachmentPatch{Settings: current.AttachmentSettings}
	patch.Settings.Access = access
	if consumersDiffer(access, current.Access, sameLists) {
		patch.Fields = append(patch.Fields, model.FieldConsumers)
	}
	if access.ReconcileConnections != current.ReconcileConnections {
		patch.Fields = append(patch.Fields, model.FieldReconcileConnections)
	}
	return patch
}

func consumersDiffer(want, current model.Access, sameLists bool) bool {
	return want.Automatic != current.Automatic || !sameLists && !EqualLists(want, current)
}
