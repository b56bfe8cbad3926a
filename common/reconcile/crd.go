package reconcile

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OperatorLabel marks a CRD, or another cluster-scoped object, as belonging to the operator that its value names.
const OperatorLabel = "microoperators.io/operator"

// CRDMetadata returns an empty object into which a client reads a CRD's metadata.
func CRDMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"},
	}
}

// CRDDeleting reports whether the named CRD is being deleted, or has gone.
// The API server then deletes every object of that kind, although nobody asked to delete their cloud resources.
//
// The reader must have no cache, because an object's deletion can arrive before its CRD's.
// It needs permission to get the CRD.
func CRDDeleting(ctx context.Context, reader client.Reader, name string) (bool, error) {
	crd := CRDMetadata()
	err := reader.Get(ctx, client.ObjectKey{Name: name}, crd)
	if apierrors.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("reading the CRD %s: %w", name, err)
	}
	return crd.DeletionTimestamp != nil, nil
}
