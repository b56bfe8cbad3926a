package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
	"github.com/microoperators/microoperators/operators/psc/internal/operations"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
	"github.com/microoperators/microoperators/operators/psc/internal/publish"
)

const (
	// ReasonRecreationRequired is that of a change which would close the connections.
	ReasonRecreationRequired = "RecreationRequired"
	// AllowRecreateAnnotation lets such a change go ahead, if it is "true".
	AllowRecreateAnnotation = "psc.microoperators.io/allow-recreate"
)

// sync returns nil if the cloud is as the spec says.
func (p *attachmentPass) sync(ctx context.Context) error {
	if err := p.idle(ctx); err != nil {
		return err
	}
	current, newName, err := p.observe(ctx)
	if err != nil {
		return err
	}
	// Only now, so that an object can be deleted where the cloud has never let psc read.
	if err := reconcile.AddFinalizer(ctx, p.client, p.object, p.finalizer); err != nil {
		return err
	}
	if p.target.forbidden {
		return p.target.err
	}
	desired, err := publish.Desire(p.object.Spec, p.Site)
	if err != nil {
		return err
	}
	desired.Target = p.target.rule
	if desired.ReconcileConnections, err = p.reconcileConnections(ctx, current); err != nil {
		return err
	}
	switch {
	case current != nil:
		// Without a target the rest is still applied: a revocation must not wait for a Service.
		return cmp.Or(p.update(ctx, desired, *current), p.target.err)
	case p.target.err != nil:
		return p.target.err
	default:
		return p.create(ctx, newName, desired)
	}
}

// observe finds the target, and the attachment that the object has or may adopt, or else the name for a new one.
func (p *attachmentPass) observe(ctx context.Context) (current *model.Attachment, newName string, err error) {
	existing, err := p.home.attachments.Select(ctx, p.recently(), p.seeker.Concerns)
	if err != nil {
		return nil, "", err
	}
	if p.target = p.findTarget(ctx, existing); isQuiet(ctx, p.target.err) {
		return nil, "", p.target.err
	}
	current, err = p.seeker.Choose(existing, p.target.rule)
	if current == nil && err == nil && p.target.err == nil {
		if existing, err = p.home.attachments.Select(ctx, p.memory.absence.since(string(p.object.UID)), p.seeker.Concerns); err != nil {
			return nil, "", err
		}
		current, err = p.seeker.Choose(existing, p.target.rule)
	}
	if err != nil {
		return nil, "", err
	}
	newName = p.seeker.NewName(existing)
	p.observed, p.makingAgain = true, current == nil && p.seeker.IsReported(newName)
	if current != nil {
		p.memory.absence = question{}
		if p.seeker.Claim(*current) == owner.Held {
			p.held = current
		}
	}
	return current, newName, nil
}

// reconcileConnections stores the annotation that goes with the value before it returns that.
func (p *attachmentPass) reconcileConnections(ctx context.Context, current *model.Attachment) (bool, error) {
	before := p.object.Annotations[publish.UnsyncedFieldAnnotation]
	value, annotation := publish.ReconcileConnections(p.object.Spec.ReconcileConnections, p.object.Annotations, current)
	if err := reconcile.Patch(ctx, p.client, p.object, func() {
		if delete(p.object.Annotations, publish.UnsyncedFieldAnnotation); annotation != nil {
			metav1.SetMetaDataAnnotation(&p.object.ObjectMeta, publish.UnsyncedFieldAnnotation, *annotation)
		}
	}); err != nil {
		return false, fmt.Errorf("annotating the object: %w", err)
	}
	if annotation != nil && *annotation != "" && *annotation != before {
		p.recorder.Eventf(p.object, nil, corev1.EventTypeWarning, eventUnsyncedField, "Reconcile",
			"The attachment has reconcileConnections on, and the spec leaves it out; it stays on until the spec sets it")
	}
	return value, nil
}

func (p *attachmentPass) create(ctx context.Context, name string, desired model.AttachmentSettings) error {
	if err := p.confirm(ctx, p.object); err != nil {
		return err
	}
	settings := publish.Fresh(desired, p.Cluster.AttachmentMark(p.key, name))
	return p.home.try(ctx, p.wake, operations.Change{
		Target: p.ref(name), Reason: operations.ReasonCreating, Summary: "creating attachment " + name, Content: content(settings), Receipt: publish.Digest(desired.Access),
		Start: func(ctx context.Context) (model.Operation, error) {
			return p.home.cloud.CreateAttachment(ctx, name, settings)
		},
	})
}

func (p *attachmentPass) update(ctx context.Context, desired model.AttachmentSettings, current model.Attachment) error {
	var same bool
	if same, p.listsDigest = publish.SameLists(desired.Access, current.Access, p.listsDigest, p.home.operations.TakeReceipt(p.ref(current.Name))); same {
		p.sameLists, p.memory.spelling = []model.Access{desired.Access}, p.listsDigest
	}
	plan := publish.Compare(desired, p.Cluster.AttachmentMark(p.key, current.Name), current, same)
	switch {
	case len(plan.Patch.Fields) > 0:
		changes := []operations.Change{p.patch(current, plan.Patch)}
		// An attachment that is being adopted is not touched but by the write that marks it.
		if part, useful := plan.AccessOnly(current); useful && p.held != nil {
			changes = append(changes, p.patch(current, part))
		}
		return p.home.try(ctx, p.wake, changes...)
	case plan.Recreate && p.target.err == nil:
		return p.recreate(ctx, current)
	default:
		p.home.operations.Settle(p.ref(current.Name))
		return nil
	}
}

func (p *attachmentPass) patch(current model.Attachment, patch model.AttachmentPatch) operations.Change {
	change := operations.Change{
		Target: p.ref(current.Name), Reason: operations.ReasonUpdating, Summary: fmt.Sprintf("changing %v of attachment %s", patch.Fields, current.Name), Content: content(patch),
		Start: func(ctx context.Context) (model.Operation, error) {
			return p.home.cloud.PatchAttachment(ctx, current, patch)
		},
	}
	if slices.Contains(patch.Fields, model.FieldConsumers) {
		change.Receipt = publish.Digest(patch.Settings.Access)
	}
	return change
}

// recreate deletes the attachment, so that a later pass makes it again under the name in the status.
func (p *attachmentPass) recreate(ctx context.Context, current model.Attachment) error {
	safe := func(a *model.Attachment) bool {
		return len(a.Connections) == 0 || p.object.Annotations[AllowRecreateAnnotation] == "true"
	}
	if !safe(&current) {
		return reconcile.NeedsUser(ReasonRecreationRequired, "domainNames changes only by making the attachment anew, which would close its connections; "+
			"undo the change, wait until no consumer is left, or annotate this object with %s=true", AllowRecreateAnnotation)
	}
	if !p.seeker.IsReported(current.Name) {
		return reconcile.Wait(0, operations.ReasonUpdating, "about to make attachment %s anew, to change domainNames", current.Name)
	}
	// A delete carries no fingerprint, and a consumer may have come since the last list.
	fresh, err := p.home.attachments.Read(ctx, current.Name)
	if err != nil {
		return err
	}
	if fresh == nil || fresh.Fingerprint != current.Fingerprint || !safe(fresh) {
		return model.ErrAgain
	}
	return p.delete(ctx, current.Name, "making attachment "+current.Name+" anew, to change domainNames")
}

// content spells out a write, pointers' values too.
func content[T any](write T) string {
	text, _ := json.Marshal(write) // The model's types always encode.
	return string(text)
}
