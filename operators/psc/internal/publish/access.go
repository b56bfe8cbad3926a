package publish

import (
	"cmp"
	"slices"

	"github.com/microoperators/microoperators/common/reconcile"
	networkingv1 "github.com/microoperators/microoperators/operators/psc/api/networking/v1"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// planRevokeOnly applies the spec's revocations, and reports the error that blocks the rest of the spec.
func planRevokeOnly(in Input, plan Plan, lists *listMatcher, blockedErr error) Plan {
	plan = planRevoke(in, plan, lists)
	plan.Err = cmp.Or(plan.Err, blockedErr)
	return plan
}

func planRevoke(in Input, plan Plan, lists *listMatcher) Plan {
	spec, current := in.Object.Spec, *in.Current
	staysAutomatic := current.Automatic && spec.ConnectionPreference != networkingv1.AcceptManual
	if in.Owned() == nil || staysAutomatic {
		return plan
	}
	access := withKeptConsumers(in, plan.Intent, KeptConsumers(spec, plan.Progress.Unlisted), lists)
	if access.Automatic {
		if len(access.Rejected) == 0 {
			return plan
		}
		// The attachment is not opened to everyone, but the spec's rejections apply.
		access.Automatic = false
		access.Allowed = slices.Clone(current.Allowed)
	}
	plan.ListsApplied = lists.matches(access)
	if Revokes(access, current) {
		if !plan.ListsApplied {
			access = WithoutGrants(access, current)
		}
		patch := AccessPatch(access, current, lists.matches(access))
		if len(patch.Fields) > 0 {
			return planPatch(in, plan, lists, patch)
		}
	}
	plan.Converged = []model.Ref{in.Resolver.Ref(current.Name)}
	return plan
}

// planPatch plans a patch. While the cloud refuses it, smaller patches apply its changes to who may connect.
func planPatch(in Input, plan Plan, lists *listMatcher, patch model.AttachmentPatch) Plan {
	current := *in.Current
	whole := patchAction(in, patch)
	plan.Actions = []Action{whole}
	// The only write to an attachment that is being adopted is the one that marks it.
	if in.Owned() == nil || in.failure(whole) == nil {
		return plan
	}

	kept := KeptConsumers(in.Object.Spec, plan.Progress.Unlisted)
	access := patch.Settings.Access
	for first := true; ; first = false {
		smaller := AccessPatch(access, current, lists.matches(access))
		if len(smaller.Fields) == 0 {
			return plan
		}
		action := patchAction(in, smaller)
		if first && len(smaller.Fields) == len(patch.Fields) {
			action = whole
		}
		err := in.failure(action)
		if err == nil {
			// An untried patch goes alone, because the retries of refused ones could otherwise starve it.
			plan.Actions = []Action{action}
			return plan
		}
		if remaining := withoutRefusedConsumer(kept, access, current, err); len(remaining) < len(kept) {
			plan.Progress.Unlisted = remaining
			plan.SaveProgress = true
			plan.Actions = nil
			plan.Err = reconcile.ErrRequeue
			return plan
		}
		next, found := fallbackAccess(access, current, err)
		// Only the first and the last are retried. Retrying those between them would cost a write per bad entry.
		if first || !found {
			plan.Actions = append(plan.Actions, action)
		}
		if !found {
			return plan
		}
		access = next
	}
}

// withoutRefusedConsumer stops keeping the consumer that the cloud's error names, if it names one.
// The cloud refuses a kept consumer if its project is deleted, or if the spec already lists it by number.
func withoutRefusedConsumer(
	kept []networkingv1.UnlistedConsumer, failed model.Access, current model.Attachment, err error,
) []networkingv1.UnlistedConsumer {
	consumer := ConsumerNamedIn(failed, err.Error())
	if !model.IsRefused(err) || consumer == "" {
		return kept
	}
	return ForgetConsumer(kept, consumer, current)
}

// fallbackAccess returns shorter lists to try in place of lists that failed with err.
func fallbackAccess(failed model.Access, current model.Attachment, err error) (next model.Access, found bool) {
	if !model.IsRefused(err) {
		return model.Access{}, false
	}
	if consumer := ConsumerNamedIn(failed, err.Error()); consumer != "" {
		return Without(failed, consumer), true
	}
	if !Revokes(failed, current) {
		return model.Access{}, false
	}
	for _, next := range []model.Access{WithoutGrants(failed, current), OnlyConnected(failed, current)} {
		if !EqualLists(next, failed) {
			return next, true
		}
	}
	return model.Access{}, false
}
