package publish

import (
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const (
	// UnsyncedFieldAnnotation names a field that the spec leaves out and the cloud has set. Once it is empty, a field that is left out is reset.
	UnsyncedFieldAnnotation = "networking.gke.io/unsynced-field"
	// UnsyncedReconcileConnections is its only value but for the empty one.
	UnsyncedReconcileConnections = "ReconcileConnections"
)

// ReconcileConnections returns the value that the attachment should have, and that of UnsyncedFieldAnnotation, nil for none.
// The annotation must be stored first. current is nil if there is no attachment.
func ReconcileConnections(spec *bool, annotations map[string]string, current *model.Attachment) (value bool, annotation *string) {
	unsynced, annotated := annotations[UnsyncedFieldAnnotation]
	switch {
	case spec != nil:
		return *spec, new("")
	case annotated && unsynced == "":
		return false, new("")
	// An attachment that is made anew gets what the last one had.
	case current == nil && annotated, current != nil && current.ReconcileConnections:
		return true, new(UnsyncedReconcileConnections)
	default:
		return false, nil
	}
}
