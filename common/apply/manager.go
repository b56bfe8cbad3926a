package apply

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// byHand are the field managers of kubectl's commands, but for rollout: undoing its restart would be another.
var byHand = []string{
	"kubectl", "kubectl-client-side-apply", "kubectl-last-applied", "kubectl-create", "kubectl-edit", "kubectl-patch", "kubectl-replace",
	"kubectl-label", "kubectl-annotate", "kubectl-set", "kubectl-expose", "kubectl-run", "before-first-apply",
}

// Manager applies under one field manager. It takes over what was set with kubectl, so that what its manifests lack is removed; what controllers add stays.
type Manager struct {
	Client client.Client
	Name   string
	// Replaces names more field managers to take over.
	Replaces []string
}

// Applied reports whether the manager has applied the object. Labels do not show that, because controllers copy them to what they make.
func (m Manager) Applied(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), m.owns)
}

func (m Manager) owns(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == m.Name && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

func (m Manager) takes(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" && (slices.Contains(byHand, entry.Manager) || slices.Contains(m.Replaces, entry.Manager))
}

// InSync reports whether applying a prepared manifest would change nothing. The live object needs its managedFields.
func (m Manager) InSync(desired, live *unstructured.Unstructured) bool {
	entries := live.GetManagedFields()
	own := slices.IndexFunc(entries, m.owns)
	return own >= 0 && live.GetAnnotations()[DigestAnnotation] == desired.GetAnnotations()[DigestAnnotation] &&
		!slices.ContainsFunc(entries, m.takes) && fieldsOf(entries[own]).coversObject(desired.Object, live.Object)
}

// Apply applies a prepared manifest by force, and returns the stored metadata. live is nil if there was no such object.
func (m Manager) Apply(ctx context.Context, desired, live *unstructured.Unstructured) (*metav1.PartialObjectMetadata, error) {
	if live != nil && slices.ContainsFunc(live.GetManagedFields(), m.takes) {
		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error { return m.takeOver(ctx, stub(desired)) }); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	stored := stub(desired)
	return stored, m.send(ctx, desired, stored)
}

func (m Manager) send(ctx context.Context, desired *unstructured.Unstructured, into client.Object, options ...client.PatchOption) error {
	body, err := desired.MarshalJSON()
	if err != nil {
		return err
	}
	return m.Client.Patch(ctx, into, client.RawPatch(types.ApplyPatchType, body), append(options, client.FieldOwner(m.Name), client.ForceOwnership)...)
}

// takeOver drops the digest in the same write, or a process that died before it applied would leave an edit that looks like its own.
func (m Manager) takeOver(ctx context.Context, live *metav1.PartialObjectMetadata) error {
	if err := m.Client.Get(ctx, client.ObjectKeyFromObject(live), live); err != nil {
		return err
	}
	taken := sets.New[string]()
	for i, entry := range live.ManagedFields {
		if m.takes(entry) {
			// csaupgrade knows only managers that update.
			live.ManagedFields[i].Operation = metav1.ManagedFieldsOperationUpdate
			taken.Insert(entry.Manager)
		}
	}
	if err := csaupgrade.UpgradeManagedFields(live, taken, m.Name); err != nil {
		return err
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
		"resourceVersion": live.ResourceVersion, "managedFields": live.ManagedFields, "annotations": map[string]any{DigestAnnotation: nil},
	}})
	if err != nil {
		return err
	}
	return m.Client.Patch(ctx, live, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(m.Name))
}

// Delete deletes that very object, and its dependents in the background. One that has gone is no error.
// It fails if the labels or annotations have changed since the object was read, because those say whose it is and whether it may go.
func (m Manager) Delete(ctx context.Context, live client.Object) error {
	version := live.GetResourceVersion()
	return client.IgnoreNotFound(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		now := stub(live)
		refusal := m.Client.Delete(ctx, now, client.Preconditions{UID: new(live.GetUID()), ResourceVersion: &version}, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if !apierrors.IsConflict(refusal) {
			return refusal
		}
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(now), now); err != nil || now.UID != live.GetUID() {
			return err
		}
		if !maps.Equal(now.Labels, live.GetLabels()) || !maps.Equal(now.Annotations, live.GetAnnotations()) {
			return errors.New("it is not deleted yet, because its labels or annotations have just changed")
		}
		version = now.ResourceVersion
		return refusal
	}))
}
