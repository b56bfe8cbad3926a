package apply

import (
	"context"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// kubectlManagers are the field managers of kubectl's commands. kubectl rollout is left out,
// because removing its restart annotation would restart the pods again.
var kubectlManagers = []string{
	"kubectl", "kubectl-client-side-apply", "kubectl-last-applied", "kubectl-create", "kubectl-edit", "kubectl-patch",
	"kubectl-replace",
	"kubectl-label", "kubectl-annotate", "kubectl-set", "kubectl-expose", "kubectl-run", "before-first-apply",
}

// Manager applies manifests under one field manager. It takes over the fields that were set with kubectl,
// so that those which a manifest lacks are removed. Fields that controllers add stay.
type Manager struct {
	Client client.Client
	Name   string
	// Replaces names more field managers to take over.
	Replaces []string
	// Shares names fields, or maps of fields, that are not taken over unless the manifest has them, or last had them.
	Shares []Path
	// Yields names fields that keep their live value, whatever the manifest says.
	// They are applied only to a new object.
	Yields []Path
}

// Applied reports whether the manager has applied the object.
// Labels cannot show that, because controllers copy labels to the objects that they create.
func (m Manager) Applied(live metav1.Object) bool {
	return slices.ContainsFunc(live.GetManagedFields(), m.owns)
}

// Controls reports whether an entry is the manager's own or one that it takes over.
// Apply removes the fields of such an entry that the manifest lacks.
func (m Manager) Controls(entry metav1.ManagedFieldsEntry) bool {
	return m.owns(entry) || m.takesOver(entry)
}

func (m Manager) owns(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == m.Name && entry.Operation == metav1.ManagedFieldsOperationApply && entry.Subresource == ""
}

func (m Manager) takesOver(entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource == "" &&
		(slices.Contains(kubectlManagers, entry.Manager) || slices.Contains(m.Replaces, entry.Manager))
}

// InSync reports whether applying a prepared manifest would change nothing. The live object needs its managedFields.
func (m Manager) InSync(desired, live *unstructured.Unstructured) bool {
	entries := live.GetManagedFields()
	own := slices.IndexFunc(entries, m.owns)
	if own < 0 || live.GetAnnotations()[DigestAnnotation] != desired.GetAnnotations()[DigestAnnotation] {
		return false
	}
	if KeyOf(desired).GroupKind == Secret && (!hasSecretValues(desired, live) || hasSecretCopies(live)) {
		return false
	}
	desired = m.withoutYielded(desired)
	if taken, _ := m.split(desired, entries, entries); len(taken) > 0 {
		return false
	}
	owned := fieldsOf(entries[own])
	for _, path := range m.Yields {
		owned.remove(path)
	}
	return owned.coversObject(desired.Object, live.Object)
}

// Apply applies a prepared manifest by force, and returns the stored metadata. live is nil if there was no such object.
func (m Manager) Apply(
	ctx context.Context, desired, live *unstructured.Unstructured,
) (*metav1.PartialObjectMetadata, error) {
	if live != nil {
		desired = m.withoutYielded(desired)
		err := m.transferFields(ctx, desired, live)
		if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	stored := stub(desired)
	err := m.sendApply(ctx, desired, stored)
	return stored, err
}

func (m Manager) sendApply(
	ctx context.Context, desired *unstructured.Unstructured, into client.Object, options ...client.PatchOption,
) error {
	body, err := desired.MarshalJSON()
	if err != nil {
		return err
	}
	options = append(options, client.FieldOwner(m.Name), client.ForceOwnership)
	return m.Client.Patch(ctx, into, client.RawPatch(types.ApplyPatchType, body), options...)
}

// Delete deletes the object with live's UID, and its dependents in the background. An object that has already gone is
// no error. Delete fails if the labels or annotations have changed since live was read, because they say who owns the
// object and whether it may be deleted.
func (m Manager) Delete(ctx context.Context, live client.Object) error {
	version := live.GetResourceVersion()
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := stub(live)
		unchanged := client.Preconditions{UID: new(live.GetUID()), ResourceVersion: &version}
		deleteErr := m.Client.Delete(ctx, current, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground))
		if !apierrors.IsConflict(deleteErr) {
			return deleteErr
		}
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(current), current); err != nil {
			return err
		}
		if current.UID != live.GetUID() {
			// The object has gone, and another has its name.
			return nil
		}
		if !maps.Equal(current.Labels, live.GetLabels()) || !maps.Equal(current.Annotations, live.GetAnnotations()) {
			return errors.New("the object is not deleted yet, because its labels or annotations have just changed")
		}
		version = current.ResourceVersion
		return deleteErr
	})
	return client.IgnoreNotFound(err)
}
