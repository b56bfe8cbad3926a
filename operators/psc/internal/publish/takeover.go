package publish

import (
	"fmt"
	"strings"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
)

const (
	// TakeOverAnnotation confirms a takeover that changes where an attachment's consumers are sent.
	// Its value is the token that the Ready condition gives.
	TakeOverAnnotation = "psc.microoperators.io/take-over"
	// ReasonTakeOverRequired means that an object waits for the annotation.
	ReasonTakeOverRequired = "TakeOverRequired"
)

// Mark returns the mark that an existing attachment should have. A takeover from another cluster is counted in it.
func (r AttachmentResolver) Mark(a model.Attachment) owner.Mark {
	mark := r.NewMark(a.Name)
	mark.TakeOvers = owner.ParseMark(a.Description).TakeOvers
	if r.Claim(a) != owner.Owned {
		mark.TakeOvers++
	}
	return mark
}

// AwaitsHandOver reports whether the attachment comes from ingress-gce, and the user has not confirmed changes to it.
func (r AttachmentResolver) AwaitsHandOver(a model.Attachment) bool {
	return r.inherited && r.Claim(a) == owner.Owned && !r.mayTakeOver(a)
}

// CheckHandOver fails if the spec would change the traffic of an attachment from ingress-gce.
// That controller never applies a new target or turns the PROXY protocol off, so a spec can be wrong for a long time.
func (r AttachmentResolver) CheckHandOver(a model.Attachment, target model.Ref, proxyProtocol bool) error {
	var changes []string
	if !target.Matches(a.Target) {
		changes = append(changes, fmt.Sprintf("send its consumers to forwarding rule %s instead of %s",
			target.Name, a.Target.Name))
	}
	if a.ProxyProtocol && !proxyProtocol {
		changes = append(changes, "turn proxyProtocol off")
	}
	if len(changes) == 0 {
		return nil
	}
	return reconcile.NeedsUser(ReasonTakeOverRequired,
		"the previous controller never applied this spec to attachment %s, and applying it would %s; "+
			"correct the spec, or confirm with: %s", a.Name, strings.Join(changes, " and "), r.takeOverCommand(a))
}

func (r AttachmentResolver) token(a model.Attachment) string {
	return r.cluster.TakeOverToken(a.ID, owner.ParseMark(a.Description).TakeOvers)
}

func (r AttachmentResolver) mayTakeOver(a model.Attachment) bool { return r.takeOver == r.token(a) }

func (r AttachmentResolver) takeOverCommand(a model.Attachment) string {
	return r.annotateCommand(TakeOverAnnotation, r.token(a))
}

func (r AttachmentResolver) annotateCommand(annotation, value string) string {
	return fmt.Sprintf("kubectl -n %s annotate --overwrite serviceattachments.%s %s %s=%s",
		r.key.Namespace, r.cluster.Group, r.key.Name, annotation, value)
}

func (r AttachmentResolver) takeOverRequired(a model.Attachment) error {
	return reconcile.NeedsUser(ReasonTakeOverRequired,
		"attachment %s belongs to another cluster, which may still serve its %d connected consumers; "+
			"deleting this object leaves it alone; to cut over to this cluster once its pods are ready, run: %s",
		a.Name, len(a.Connected()), r.takeOverCommand(a))
}

// takeBack returns an attachment that this cluster has lost, if the user has asked for it back.
func (r AttachmentResolver) takeBack(lost model.Attachment, target model.Ref) (*model.Attachment, error) {
	if r.Claim(lost) == owner.Foreign {
		return nil, notOwnedError(lost)
	}
	if r.mayTakeOver(lost) && target != (model.Ref{}) {
		return &lost, nil
	}
	return nil, reconcile.NeedsUser(owner.ReasonNotOwned,
		"another cluster has taken attachment %s over, so this spec has no effect, and deleting this object leaves it "+
			"alone; "+
			"to cut back to this cluster once its load balancer and pods are ready, run: %s", lost.Name, r.takeOverCommand(lost))
}

// IsTakenOver reports whether another cluster now has the attachment that this one had.
func (r AttachmentResolver) IsTakenOver(existing map[string]model.Attachment) bool {
	a, found := existing[r.reported]
	return found && r.claimed && (r.Claim(a) == owner.Restored || r.Claim(a) == owner.Unnamed)
}

// checkRepublish fails if the attachment has gone since another cluster took it over, unless the user wants it back.
// That cluster may be recreating it, and its consumers would connect to whatever has the same URL.
func (r AttachmentResolver) checkRepublish() error {
	if !r.takenOver || r.mayTakeOver(model.Attachment{}) {
		return nil
	}
	return reconcile.NeedsUser(owner.ReasonNotOwned,
		"another cluster took attachment %s over, and it has since been deleted; "+
			"to publish it from this cluster again, run: %s",
		r.reported, r.takeOverCommand(model.Attachment{}))
}
