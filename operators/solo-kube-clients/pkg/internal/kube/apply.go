package kube

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/ownership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

var appliedMetadata = []string{
	"name", "namespace", "resourceVersion", "labels", "annotations", "finalizers", "ownerReferences",
}

// absentVersion is older than every object. An apply with it creates an object, and conflicts with one that exists.
const absentVersion = "1"

// apply is a forced server-side apply.
func (b *backend) apply(ctx context.Context, o metav1.Object) (metav1.Object, error) {
	live, err := b.Get(ctx, store.KeyOf(o))
	if err != nil && !errors.IsNotExist(err) {
		return nil, err
	}
	if err := store.Apply.Admit(o, live); err != nil {
		return nil, err
	}
	o.SetResourceVersion(absentVersion)
	if live != nil {
		version, err := b.takeOver(ctx, o, live)
		if err != nil {
			return nil, err
		}
		o.SetResourceVersion(version)
	}
	document, err := b.kind.Encode(o)
	if err != nil {
		return nil, err
	}
	delete(document.Object, "status")
	metadata, _ := document.Object["metadata"].(map[string]any)
	maps.DeleteFunc(metadata, func(field string, _ any) bool { return !slices.Contains(appliedMetadata, field) })
	dropNulls(document.Object)
	request := b.at(store.KeyOf(o), b.client.Patch(types.ApplyPatchType)).
		Param("fieldManager", ownership.Manager).Param("force", "true")
	return b.sendJSON(ctx, request, document.Object)
}

// takeOver returns the version that live has afterwards.
func (b *backend) takeOver(ctx context.Context, o, live metav1.Object) (string, error) {
	entries, err := ownership.TakeOver(o, live, b.kind.GVK().GroupVersion().String(), b.cluster.program)
	if entries == nil || err != nil {
		return live.GetResourceVersion(), err
	}
	metadata := map[string]any{"resourceVersion": live.GetResourceVersion(), "managedFields": entries}
	request := b.at(store.KeyOf(o), b.client.Patch(types.MergePatchType))
	live, err = b.sendJSON(ctx, request, map[string]any{"metadata": metadata})
	if err != nil {
		return "", err
	}
	return live.GetResourceVersion(), nil
}

// dropNulls removes the fields that a Go type prints although they are unset, so that they are not claimed.
func dropNulls(value any) {
	switch value := value.(type) {
	case map[string]any:
		maps.DeleteFunc(value, func(_ string, field any) bool {
			dropNulls(field)
			return field == nil
		})
	case []any:
		for _, item := range value {
			dropNulls(item)
		}
	}
}
