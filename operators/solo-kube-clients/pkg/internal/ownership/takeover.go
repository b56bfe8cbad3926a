package ownership

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// manualManagers are the managers of people's edits. kubectl-rollout is not here: undoing a restart would cause
// another.
var manualManagers = []string{
	"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-edit", "kubectl-patch",
	"kubectl-replace", "kubectl-set", "before-first-apply",
}

// TakeOver returns live's managedFields with Reconcile as the owner of what people, or the program's plain writes, have
// set: all of the body, and such metadata as desired names. Server-side apply would otherwise keep a field that desired
// lacks. Other controllers' fields stay theirs. It returns nil if there is nothing to take.
func TakeOver(desired, live metav1.Object, apiVersion, program string) ([]metav1.ManagedFieldsEntry, error) {
	named := metadataFields(desired)
	taken := fieldpath.NewSet()
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range live.GetManagedFields() {
		if isApplyEntry(entry) {
			continue
		}
		isPlainUpdate := entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == ""
		mayTakeOver := entry.Manager == program || slices.Contains(manualManagers, entry.Manager)
		if !isPlainUpdate || !mayTakeOver || entry.APIVersion != apiVersion {
			entries = append(entries, entry)
			continue
		}
		fields, err := decode(entry)
		if err != nil {
			return nil, err
		}
		left := fields.Difference(fields.RecursiveDifference(outsideBody)).RecursiveDifference(named)
		taken = taken.Union(fields.Difference(left))
		if entries, err = add(entries, entry, left); err != nil {
			return nil, err
		}
	}
	before, err := appliedFields(live.GetManagedFields())
	if err != nil || taken.Empty() {
		return nil, err
	}
	return add(entries, newApplyEntry(apiVersion), before.Union(taken))
}
