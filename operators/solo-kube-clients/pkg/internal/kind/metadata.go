package kind

import (
	"maps"

	"google.golang.org/protobuf/types/known/wrapperspb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
)

// GetMetadata copies an object's metadata out.
func GetMetadata(o metav1.Object) *core.Metadata {
	meta := &core.Metadata{
		Name: o.GetName(), Namespace: o.GetNamespace(),
		ResourceVersion: o.GetResourceVersion(), Generation: o.GetGeneration(),
		Labels: maps.Clone(o.GetLabels()), Annotations: maps.Clone(o.GetAnnotations()),
	}
	for _, owner := range o.GetOwnerReferences() {
		meta.OwnerReferences = append(meta.OwnerReferences, &core.Metadata_OwnerReference{
			ApiVersion: owner.APIVersion, Kind: owner.Kind, Name: owner.Name, Uid: string(owner.UID),
			Controller: wrapBool(owner.Controller), BlockOwnerDeletion: wrapBool(owner.BlockOwnerDeletion),
		})
	}
	return meta
}

// SetMetadata copies metadata in, and leaves the object's other fields alone.
func SetMetadata(o metav1.Object, meta *core.Metadata) {
	o.SetName(meta.GetName())
	o.SetNamespace(meta.GetNamespace())
	o.SetResourceVersion(meta.GetResourceVersion())
	o.SetGeneration(meta.GetGeneration())
	o.SetLabels(maps.Clone(meta.GetLabels()))
	o.SetAnnotations(maps.Clone(meta.GetAnnotations()))
	var owners []metav1.OwnerReference
	for _, owner := range meta.GetOwnerReferences() {
		owners = append(owners, metav1.OwnerReference{
			APIVersion: owner.ApiVersion, Kind: owner.Kind, Name: owner.Name, UID: types.UID(owner.Uid),
			Controller: unwrapBool(owner.Controller), BlockOwnerDeletion: unwrapBool(owner.BlockOwnerDeletion),
		})
	}
	o.SetOwnerReferences(owners)
}

func wrapBool(b *bool) *wrapperspb.BoolValue {
	if b == nil {
		return nil
	}
	return wrapperspb.Bool(*b)
}

func unwrapBool(b *wrapperspb.BoolValue) *bool {
	if b == nil {
		return nil
	}
	return new(b.Value)
}
