// Package ownership records, in managedFields, which fields Reconcile has set. Those are the ones that it may remove.
package ownership

import (
	"bytes"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Manager is Reconcile's field manager.
const Manager = "solo-kube-clients-reconcile"

func label(key string) fieldpath.Path { return fieldpath.MakePathOrDie("metadata", "labels", key) }

func annotation(key string) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "annotations", key)
}

func finalizer(name string) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "finalizers", value.NewValueInterface(name))
}

func owner(reference metav1.OwnerReference) fieldpath.Path {
	return fieldpath.MakePathOrDie("metadata", "ownerReferences", fieldpath.KeyByFields("uid", string(reference.UID)))
}

// metadataFields returns the paths of an object's labels, annotations, finalizers and owners.
func metadataFields(o metav1.Object) *fieldpath.Set {
	set := fieldpath.NewSet()
	for key := range o.GetLabels() {
		set.Insert(label(key))
	}
	for key := range o.GetAnnotations() {
		set.Insert(annotation(key))
	}
	for _, name := range o.GetFinalizers() {
		set.Insert(finalizer(name))
	}
	for _, reference := range o.GetOwnerReferences() {
		set.Insert(owner(reference))
	}
	return set
}

func isApplyEntry(entry metav1.ManagedFieldsEntry) bool {
	return entry.Manager == Manager && entry.Operation == metav1.ManagedFieldsOperationApply
}

func appliedFields(entries []metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	if i := slices.IndexFunc(entries, isApplyEntry); i >= 0 {
		return decode(entries[i])
	}
	return fieldpath.NewSet(), nil
}

func decode(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	set := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return set, nil
	}
	if err := set.FromJSON(bytes.NewReader(entry.FieldsV1.GetRawBytes())); err != nil {
		return nil, fmt.Errorf("reading the managedFields of %s: %w", entry.Manager, err)
	}
	return set, nil
}

// add appends an entry with these fields, unless there are none.
func add(
	entries []metav1.ManagedFieldsEntry, entry metav1.ManagedFieldsEntry, fields *fieldpath.Set,
) ([]metav1.ManagedFieldsEntry, error) {
	if fields.Empty() {
		return entries, nil
	}
	data, err := fields.ToJSON()
	entry.FieldsType, entry.FieldsV1 = "FieldsV1", metav1.NewFieldsV1(string(data))
	return append(entries, entry), err
}

func newApplyEntry(apiVersion string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: Manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: apiVersion,
	}
}
