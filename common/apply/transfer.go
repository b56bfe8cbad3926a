package apply

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Server-side apply removes a field when its last owner stops applying it. So before an apply, one patch of
// managedFields moves fields between owners:
//
//   - What kubectl set is taken over, so that the apply removes it unless the manifest has it. Shares are exempt.
//   - What must outlive the apply, and has no other owner, is handed to a field manager that never writes.

// handoverSuffix is added to the manager's name to name the field manager that never writes.
const handoverSuffix = "-handover"

// Path names a field by the keys that lead to it, such as spec and replicas.
type Path []string

func (p Path) fieldPath() fieldpath.Path {
	path := make(fieldpath.Path, len(p))
	for i := range p {
		path[i].FieldName = &p[i]
	}
	return path
}

// leadingNames returns the part of a path that comes before any list item.
func leadingNames(path fieldpath.Path) (names Path) {
	for _, element := range path {
		if element.FieldName == nil {
			break
		}
		names = append(names, *element.FieldName)
	}
	return names
}

func (p Path) isUnder(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// remove drops a field from the entry, and each parent that is then empty.
func (f fields) remove(path Path) {
	key := "f:" + path[0]
	child, found := f[key]
	if !found {
		return
	}
	if len(path) > 1 {
		child.remove(path[1:])
	}
	if len(path) == 1 || len(child) == 0 {
		delete(f, key)
	}
}

// ownedBy returns the fields of the entries that match. An entry that cannot be read owns nothing.
func ownedBy(entries []metav1.ManagedFieldsEntry, matches func(metav1.ManagedFieldsEntry) bool) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range entries {
		if matches(entry) {
			all = all.Union(setOf(entry))
		}
	}
	return all
}

func setOf(entry metav1.ManagedFieldsEntry) *fieldpath.Set {
	set := fieldpath.NewSet()
	if entry.FieldsV1 == nil || set.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
		return fieldpath.NewSet()
	}
	return set
}

func withSet(entry metav1.ManagedFieldsEntry, set *fieldpath.Set) metav1.ManagedFieldsEntry {
	encoded, _ := set.ToJSON() // Its keys came from JSON.
	entry.FieldsType = "FieldsV1"
	entry.FieldsV1 = metav1.NewFieldsV1(string(encoded))
	return entry
}

// split divides entries into what the manager takes over, and the rest. One entry may have a part in each.
// lastApplied holds the manager's own entry as of its last apply.
func (m Manager) split(
	desired *unstructured.Unstructured, entries, lastApplied []metav1.ManagedFieldsEntry,
) (taken, rest []metav1.ManagedFieldsEntry) {
	for _, entry := range entries {
		if !m.takesOver(entry) {
			rest = append(rest, entry)
			continue
		}
		all := setOf(entry)
		exempt := m.exemptFields(desired, all, ownedBy(lastApplied, m.owns))
		if exempt.Empty() {
			taken = append(taken, entry)
			continue
		}
		rest = append(rest, withSet(entry, exempt))
		if others := all.Difference(exempt); !others.Empty() {
			taken = append(taken, withSet(entry, others))
		}
	}
	return taken, rest
}

// exemptFields returns those of another manager's fields that are not to be taken over.
func (m Manager) exemptFields(desired *unstructured.Unstructured, theirs, own *fieldpath.Set) *fieldpath.Set {
	exempt := fieldpath.NewSet()
	for path := range theirs.All() {
		names := leadingNames(path)
		value, inManifest, _ := unstructured.NestedFieldNoCopy(desired.Object, names...)
		_, isMap := value.(map[string]any)
		shared := slices.ContainsFunc(m.Shares, names.isUnder) && (isMap || !inManifest && !own.Has(path))
		if shared || slices.ContainsFunc(m.Yields, names.isUnder) {
			exempt.Insert(path)
		}
	}
	return exempt
}

// ForeignKeys returns the keys of the shared maps that the live object has, and that the manifest neither has nor
// last had.
func (m Manager) ForeignKeys(desired, live *unstructured.Unstructured) (keys []Path) {
	for _, shared := range m.Shares {
		value, _, _ := unstructured.NestedFieldNoCopy(live.Object, shared...)
		pairs, isMap := value.(map[string]any)
		if !isMap {
			continue
		}
		own := ownedBy(live.GetManagedFields(), m.owns)
		for _, key := range slices.Sorted(maps.Keys(pairs)) {
			path := append(slices.Clone(shared), key)
			_, inManifest, _ := unstructured.NestedFieldNoCopy(desired.Object, path...)
			if !inManifest && !own.Has(path.fieldPath()) {
				keys = append(keys, path)
			}
		}
	}
	return keys
}

// unownedKeys returns the foreign keys that would go with a map that has left the manifest, because no field manager
// has them. A server-side apply of a Secret's stringData leaves such keys.
func (m Manager) unownedKeys(desired, live *unstructured.Unstructured) []Path {
	foreign := m.ForeignKeys(desired, live)
	entries := live.GetManagedFields()
	// The API server gives an owner to each field of an object that has no entries at all.
	if len(foreign) == 0 || len(entries) == 0 {
		return nil
	}
	owned := ownedBy(entries, func(metav1.ManagedFieldsEntry) bool { return true })
	return slices.DeleteFunc(foreign, func(key Path) bool {
		parent, _, _ := unstructured.NestedFieldNoCopy(desired.Object, key[:len(key)-1]...)
		return parent != nil || owned.Has(key.fieldPath())
	})
}

// fieldsToHandOver returns the fields that an apply would remove, and must not.
func (m Manager) fieldsToHandOver(desired, live *unstructured.Unstructured) *fieldpath.Set {
	handed := fieldpath.NewSet()
	for _, path := range m.Yields {
		if ownedBy(live.GetManagedFields(), m.owns).Has(path.fieldPath()) {
			handed.Insert(path.fieldPath())
		}
	}
	for _, key := range m.unownedKeys(desired, live) {
		handed.Insert(key.fieldPath())
	}
	return handed
}

func (m Manager) withoutYielded(desired *unstructured.Unstructured) *unstructured.Unstructured {
	if len(m.Yields) == 0 {
		return desired
	}
	desired = desired.DeepCopy()
	for _, path := range m.Yields {
		unstructured.RemoveNestedField(desired.Object, path...)
	}
	return desired
}

// Successor returns the manifest for an object that replaces the live one. It has the live values of Yields.
func (m Manager) Successor(desired, live *unstructured.Unstructured) *unstructured.Unstructured {
	return withLiveValues(desired, live, m.Yields)
}

func withLiveValues(desired, live *unstructured.Unstructured, paths []Path) *unstructured.Unstructured {
	if len(paths) == 0 {
		return desired
	}
	desired = desired.DeepCopy()
	for _, path := range paths {
		if value, found, _ := unstructured.NestedFieldNoCopy(live.Object, path...); found {
			// It fails only for a manifest of the wrong shape, which the API server then rejects.
			_ = unstructured.SetNestedField(desired.Object, value, path...)
		}
	}
	return desired
}

// transferFields prepares a live object for an apply. It sends nothing if there is nothing to move.
func (m Manager) transferFields(ctx context.Context, desired, live *unstructured.Unstructured) error {
	taken, _ := m.split(desired, live.GetManagedFields(), live.GetManagedFields())
	handed := m.fieldsToHandOver(desired, live)
	if len(taken) == 0 && handed.Empty() && !hasSecretCopies(live) {
		return nil
	}
	// The same write removes the digest. Otherwise, if the process died before it applied,
	// somebody's edit would look like the manager's own, and InSync would accept it.
	removed := map[string]any{DigestAnnotation: nil}
	if hasSecretCopies(live) {
		for _, name := range secretCopies {
			removed[name] = nil
		}
	}
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		current := stub(desired)
		err := m.Client.Get(ctx, client.ObjectKeyFromObject(current), current)
		if err != nil {
			return err
		}
		entries, err := m.entriesAfterTransfer(desired, current.ManagedFields, handed)
		if err != nil {
			return err
		}
		patch, err := json.Marshal(map[string]any{"metadata": map[string]any{
			"resourceVersion": current.ResourceVersion, "managedFields": entries, "annotations": removed,
		}})
		if err != nil {
			return err
		}
		return m.Client.Patch(ctx, current, client.RawPatch(types.MergePatchType, patch), client.FieldOwner(m.Name))
	})
}

// entriesAfterTransfer returns managedFields as it must be after the takeover and the handover.
func (m Manager) entriesAfterTransfer(
	desired *unstructured.Unstructured, entries []metav1.ManagedFieldsEntry, handed *fieldpath.Set,
) ([]metav1.ManagedFieldsEntry, error) {
	taken, rest := m.split(desired, entries, entries)
	names := sets.New[string]()
	for i := range taken {
		// csaupgrade merges only entries whose operation is Update.
		taken[i].Operation = metav1.ManagedFieldsOperationUpdate
		names.Insert(taken[i].Manager)
	}
	if own := slices.IndexFunc(rest, m.owns); own >= 0 {
		taken = append(taken, rest[own])
		rest = slices.Delete(rest, own, own+1)
	}
	merged := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ManagedFields: taken}}
	err := csaupgrade.UpgradeManagedFields(merged, names, m.Name)
	if err != nil {
		return nil, err
	}
	if !handed.Empty() {
		holder := metav1.ManagedFieldsEntry{
			Manager: m.Name + handoverSuffix, Operation: metav1.ManagedFieldsOperationUpdate,
			APIVersion: desired.GetAPIVersion(),
		}
		isHolder := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == holder.Manager }
		holder = withSet(holder, handed.Union(ownedBy(rest, isHolder)))
		rest = append(slices.DeleteFunc(rest, isHolder), holder)
	}
	return append(merged.ManagedFields, rest...), nil
}
