// Package v1 holds ServiceAttachment.
// The same types are served at networking.gke.io/v1 or, on GKE, at psc.microoperators.io/v1.
//
// +kubebuilder:object:generate=true
// +groupName=networking.gke.io
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the default group and version of this package's types.
var GroupVersion = schema.GroupVersion{Group: "networking.gke.io", Version: "v1"}

// AddToScheme registers this package's types in the default group.
func AddToScheme(scheme *runtime.Scheme) error { return AddToSchemeAs(scheme, GroupVersion.Group) }

// AddToSchemeAs registers this package's types in the group that psc's --api-group names. Use one group per scheme.
func AddToSchemeAs(scheme *runtime.Scheme, group string) error {
	version := schema.GroupVersion{Group: group, Version: GroupVersion.Version}
	scheme.AddKnownTypes(version, &ServiceAttachment{}, &ServiceAttachmentList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
