package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Merge does for metadata what server-side apply would. It records what desired sets, and adds to desired
// what live has from other writers. It reports whether the record has changed.
func Merge(desired, live metav1.Object, apiVersion string) (changed bool, err error) {
	before, err := appliedFields(live.GetManagedFields())
	if err != nil {
		return false, err
	}
	now := metadataFields(desired)
	record, err := add(nil, newApplyEntry(apiVersion), now)
	if err != nil {
		return false, err
	}
	desired.SetManagedFields(record)
	claimed := before.Union(now)
	desired.SetLabels(mergeMap(desired.GetLabels(), live.GetLabels(), claimed, label))
	desired.SetAnnotations(mergeMap(desired.GetAnnotations(), live.GetAnnotations(), claimed, annotation))
	desired.SetFinalizers(mergeList(desired.GetFinalizers(), live.GetFinalizers(), claimed, finalizer))
	desired.SetOwnerReferences(mergeList(desired.GetOwnerReferences(), live.GetOwnerReferences(), claimed, owner))
	return !now.Equals(before), nil
}

func mergeMap(
	desired, live map[string]string, claimed *fieldpath.Set, path func(string) fieldpath.Path,
) map[string]string {
	for key, value := range live {
		if !claimed.Has(path(key)) {
			if desired == nil {
				desired = map[string]string{}
			}
			desired[key] = value
		}
	}
	return desired
}

func mergeList[T any](desired, live []T, claimed *fieldpath.Set, path func(T) fieldpath.Path) []T {
	return append(desired, slices.DeleteFunc(slices.Clone(live), func(item T) bool { return claimed.Has(path(item)) })...)
}
