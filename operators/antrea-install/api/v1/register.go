// Package v1 holds AntreaInstall.
//
// +kubebuilder:object:generate=true
// +groupName=operator.antrea.vmware.com
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of this package's types.
var GroupVersion = schema.GroupVersion{Group: "operator.antrea.vmware.com", Version: "v1"}

// AddToScheme registers this package's types.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &AntreaInstall{}, &AntreaInstallList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
