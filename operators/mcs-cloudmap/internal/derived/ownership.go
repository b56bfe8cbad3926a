package derived

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/mapper"
)

// KeepOwnFieldManager is a cache transform. Of an object's managed fields it keeps only the fact that we wrote some.
func KeepOwnFieldManager(cached any) (any, error) {
	if object, ok := cached.(metav1.Object); ok && object.GetManagedFields() != nil {
		var kept []metav1.ManagedFieldsEntry
		if hasOwnFieldManager(object) {
			kept = []metav1.ManagedFieldsEntry{{Manager: FieldManager}}
		}
		object.SetManagedFields(kept)
	}
	return cached, nil
}

func hasOwnFieldManager(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == FieldManager && entry.Subresource == ""
	})
}

// IsManagedImport reports whether this operator or the AWS controller created the import.
func IsManagedImport(imported *mcs.ServiceImport) bool {
	return metav1.HasAnnotation(imported.ObjectMeta, ServiceAnnotation) || hasOwnFieldManager(imported)
}

// OwningImport returns the name of the import that controls the object, or "".
// Callers go by name and not by UID, which a restore from backup changes.
func OwningImport(object metav1.Object) string {
	if owner := metav1.GetControllerOf(object); owner != nil && mapper.IsKind(*owner, ImportKind) {
		return owner.Name
	}
	return ""
}

// IsServiceOf allows for a Service without an owner, which a restore or an orphaning deletion leaves.
func IsServiceOf(service *corev1.Service, imported *mcs.ServiceImport) bool {
	if !strings.HasPrefix(service.Name, namePrefix) || len(service.Spec.Selector) > 0 {
		return false
	}
	labelled := service.Labels[ImportLabel] == imported.Name
	named := slices.Contains(serviceNames(imported), service.Name)
	if metav1.GetControllerOf(service) == nil {
		return labelled || (named && hasOwnFieldManager(service))
	}
	// Another controller may give the import a Service of its own.
	return OwningImport(service) == imported.Name && (labelled || named || hasOwnFieldManager(service))
}

// isImportedSlice checks the name too, because another controller may give the import slices of its own.
func isImportedSlice(slice *discoveryv1.EndpointSlice) bool {
	if manager := slice.Labels[discoveryv1.LabelManagedBy]; manager == SliceManager || manager == awsSliceManager {
		return true
	}
	return (OwningImport(slice) != "" || hasOwnFieldManager(slice)) && serviceNameOfSlice(slice) != ""
}
