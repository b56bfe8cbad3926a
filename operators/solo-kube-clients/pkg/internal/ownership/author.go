package ownership

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// outsideBody holds the parts of an object that are not its spec or data.
var outsideBody = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata"), fieldpath.MakePathOrDie("status"))

// WrittenBy reports whether managedFields show that the program, or a Reconcile, wrote the object.
// To have labelled or annotated what another writer made does not count.
func WrittenBy(live metav1.Object, program string) (bool, error) {
	var wroteMetadata, othersWroteBody bool
	for _, entry := range live.GetManagedFields() {
		if entry.Subresource != "" {
			continue
		}
		fields, err := decode(entry)
		if err != nil {
			return false, err
		}
		wroteBody := !fields.RecursiveDifference(outsideBody).Empty()
		switch {
		case !isApplyEntry(entry) && entry.Manager != program:
			othersWroteBody = othersWroteBody || wroteBody
		case wroteBody:
			return true, nil
		default:
			wroteMetadata = true
		}
	}
	return wroteMetadata && !othersWroteBody, nil
}
