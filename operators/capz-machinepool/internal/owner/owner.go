// Package owner marks Azure resources as one object's, and decides who may change them.
package owner

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// Tag holds NAMESPACE/NAME of the object that a resource belongs to. It has no UID, so that it survives clusterctl move
// and a restore from backup.
const Tag = "microoperators.io_capz-machinepool_owner"

// The tags that CAPZ and cloud-provider-azure look for.
const (
	capzClusterTag     = "sigs.k8s.io_cluster-api-provider-azure_cluster_"
	capzRoleTag        = "sigs.k8s.io_cluster-api-provider-azure_role"
	providerClusterTag = "kubernetes.io_cluster_"
)

// Mark returns the value of Tag for an object.
func Mark(object metav1.Object) string { return object.GetNamespace() + "/" + object.GetName() }

// Owns reports whether a resource with those tags is the object's.
func Owns(object metav1.Object, tags model.Tags) bool { return tags.Get(Tag) == Mark(object) }

// CAPZClusterTag names the tag that has the value "owned" on the resources of a Cluster.
func CAPZClusterTag(cluster string) string { return capzClusterTag + cluster }

// Tags returns the tags of a resource that the object creates for a Cluster.
func Tags(object metav1.Object, cluster string) model.Tags {
	return model.Tags{Tag: Mark(object), CAPZClusterTag(cluster): "owned"}
}

// NodeTags returns the tags of a scale set.
func NodeTags(object metav1.Object, cluster, name string) model.Tags {
	nodeTags := model.Tags{capzRoleTag: "node", providerClusterTag + cluster: "owned", "Name": name}
	return Tags(object, cluster).With(nodeTags)
}

// Adopts reports whether the object asks to take over what it finds.
func Adopts(object metav1.Object) bool {
	return object.GetAnnotations()[infrav1.AdoptAnnotation] == "true"
}

// MayAdopt returns nil if the object may take over a resource that is not its own. What names the resource.
func MayAdopt(object metav1.Object, what string, tags model.Tags) error {
	if other := tags.Get(Tag); other != "" {
		return reconcile.NeedsUser("OwnedByAnother", "%s belongs to %s, and is left alone: use another name; "+
			"or delete that object with deletionPolicy Retain, or remove the tag %s if it is gone", what, other, Tag)
	}
	if !Adopts(object) {
		return NotAdopted(what)
	}
	return nil
}

// NotAdopted is the error for a resource that exists, where adoption was not asked for.
func NotAdopted(what string) error {
	return reconcile.NeedsUser("NotAdopted", "%s exists and was not made by this object, so it is left alone: "+
		"use another name, or set the annotation %s=true to take it over", what, infrav1.AdoptAnnotation)
}

// Matches returns nil if there are no differences. Adoption waits for that, so that it never replaces or removes a VM.
func Matches(what string, differences model.Differences) error {
	if len(differences) == 0 {
		return nil
	}
	return reconcile.NeedsUser("SpecDiffers", "%s is adopted only once the spec describes it as it is "+
		"(for a field that cannot change, recreate this object): %s", what, differences)
}
