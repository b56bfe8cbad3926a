package publish

import (
	"slices"

	"k8s.io/utils/ptr"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
)

// WithMark returns the settings with their description, which records the owner and the fields that the spec sets.
func WithMark(desired model.AttachmentSettings, mark owner.Mark) model.AttachmentSettings {
	mark.DomainNames = len(desired.DomainNames) > 0
	mark.PropagatedConnectionLimit = desired.PropagatedConnectionLimit
	desired.Description = mark.String()
	return desired
}

// Diff is the difference between an existing attachment and the desired one.
type Diff struct {
	// Patch has no fields if nothing that can be patched differs.
	Patch model.AttachmentPatch
	// Recreate is true if the domain names differ, which needs a new attachment.
	Recreate bool
}

// Compare returns the changes that an attachment needs. A zero target keeps the current one.
// sameLists says that the consumer lists are equal even if they look different.
func Compare(desired model.AttachmentSettings, mark owner.Mark, current model.Attachment, sameLists bool) Diff {
	recorded, want := owner.ParseMark(current.Description), WithMark(desired, mark)
	recreate := (len(desired.DomainNames) > 0 || recorded.DomainNames) &&
		!slices.Equal(desired.DomainNames, current.DomainNames)
	if recreate {
		// The mark describes the current domain, and must stay so while the recreation waits for consumers to leave.
		kept := owner.ParseMark(want.Description)
		kept.DomainNames = recorded.DomainNames
		want.Description = kept.String()
	}
	limit := want.PropagatedConnectionLimit
	limitDiffers := !ptr.Equal(limit, recorded.PropagatedConnectionLimit) ||
		limit != nil && *limit != ptr.Deref(current.PropagatedConnectionLimit, 0)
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
		{model.FieldPropagationLimit, limitDiffers},
		{model.FieldDescription, want.Description != recorded.String()},
	} {
		if check.differs {
			patch.Fields = append(patch.Fields, check.field)
		}
	}
	return Diff{Patch: patch, Recreate: recreate}
}

// AccessPatch returns the patch that changes who may connect, and nothing else. It has no fields if nothing differs.
// sameLists says that the consumer lists are equal even if they look different.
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
