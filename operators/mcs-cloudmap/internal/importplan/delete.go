package importplan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/derived"
)

// DeleteImport plans the deletion of an import that no cluster exports.
// It does not leave the children to the garbage collector, which can take half a minute to notice a new CRD.
func DeleteImport(imported *mcs.ServiceImport, children Children) []Action {
	actions := deleteChildren(children)
	return append(actions, Action{Verb: Delete, Kind: mcs.ServiceImportKindName, Object: imported})
}

// DeleteSlices plans for a service that is still exported but has no endpoints. The import keeps its IP.
func DeleteSlices(children Children) []Action { return deletions(kindSlice, children.Slices) }

// DeleteLeftovers plans the deletion of the children of an import that has gone. The garbage collector cannot delete
// them once the import's CRD has gone too, and they would keep sending traffic to endpoints that nothing updates.
func DeleteLeftovers(children Children) []Action {
	return slices.DeleteFunc(deleteChildren(children), func(action Action) bool { return !isLeftover(action.Object) })
}

// isLeftover is for a child whose import we cannot find. A child without an owner was orphaned on purpose.
// A child whose owner is at another version may still have that owner: the AWS controller's CRD serves only v1alpha1.
func isLeftover(child metav1.Object) bool {
	return derived.OwningImport(child) != "" && metav1.GetControllerOf(child).APIVersion == mcs.GroupVersion.String()
}

func deleteChildren(children Children) []Action {
	return slices.Concat(deletions(kindSlice, children.Slices), deletions(kindService, children.Services))
}

func deletions[T client.Object](kind string, objects []T) []Action {
	var actions []Action
	for _, object := range objects {
		actions = append(actions, Action{Verb: Delete, Kind: kind, Object: object})
	}
	return actions
}
