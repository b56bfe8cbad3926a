package kube

import (
	"context"
	"fmt"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// create also stores the status of an object that the program has built. A copy of another object starts without one.
func (b *backend) create(ctx context.Context, o metav1.Object) (metav1.Object, error) {
	storesStatus := o.GetResourceVersion() == "" && hasStatus(o)
	o.SetResourceVersion("")
	document, err := b.kind.Encode(o)
	if err != nil {
		return nil, err
	}
	request := b.in(o.GetNamespace(), b.client.Post())
	if !storesStatus {
		return b.sendJSON(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON), document.Object)
	}
	created, err := b.sendWhole(ctx, request, document)
	if err != nil {
		return nil, err
	}
	if statusDiffers, _ := created.Differs(document); !statusDiffers {
		return created.Object, nil
	}
	return b.writeStatusAfter(ctx, created, document)
}

// replace writes o over the object of the same version, status included. It keeps the fields that the Go type lacks.
func (b *backend) replace(ctx context.Context, o metav1.Object) (metav1.Object, error) {
	key := store.KeyOf(o)
	live, err := b.receiveWhole(ctx, b.at(key, b.client.Get()))
	if apierrors.IsNotFound(err) {
		if err := store.Replace.Admit(o, nil); err != nil {
			return nil, err
		}
		return b.create(ctx, o)
	}
	if err != nil {
		return nil, err
	}
	if err := store.Replace.Admit(o, live.Object); err != nil {
		return nil, err
	}
	// An object that was built, and not read, says nothing about the status by having none.
	keepsStatus := o.GetUID() == "" && !hasStatus(o)
	if o.GetUID() == "" {
		// Some kinds are created by a PUT. The UID stops that if the object is deleted meanwhile.
		o.SetUID(live.Object.GetUID())
	}
	desired, err := b.kind.Encode(o)
	if err != nil {
		return nil, err
	}
	if keepsStatus {
		live.KeepStatus(desired)
	}
	statusChanged, restChanged := live.Differs(desired)
	document, err := live.Overlay(desired)
	if err != nil {
		return nil, err
	}
	if statusChanged && !restChanged && b.hasStatusSubresource.Load() {
		return b.writeStatus(ctx, live, document)
	}
	updated, err := b.sendWhole(ctx, b.at(key, b.client.Put()), document)
	if err != nil {
		return nil, err
	}
	if statusDiffers, _ := updated.Differs(desired); !statusChanged || !statusDiffers {
		return updated.Object, nil
	}
	return b.writeStatusAfter(ctx, updated, document)
}

// writeStatusAfter stores the status that the server has left out of a write.
func (b *backend) writeStatusAfter(
	ctx context.Context, written *kind.Stored, document *unstructured.Unstructured,
) (metav1.Object, error) {
	b.cluster.expect(b.kind, written.Object, false)
	stored, err := b.writeStatus(ctx, written, document)
	if apierrors.IsNotFound(err) {
		// The kind has no status subresource, or the write has removed the object's last finalizer.
		return written.Object, nil
	}
	if err != nil {
		return nil, fmt.Errorf("all but the status is stored: %w", err)
	}
	b.hasStatusSubresource.Store(true)
	return stored, nil
}

func (b *backend) writeStatus(
	ctx context.Context, live *kind.Stored, document *unstructured.Unstructured,
) (metav1.Object, error) {
	request := b.at(store.KeyOf(live.Object), b.client.Put()).SubResource("status")
	return b.sendJSON(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON), live.WithStatusOf(document).Object)
}

func hasStatus(o metav1.Object) bool {
	status := reflect.ValueOf(o).Elem().FieldByName("Status")
	return status.IsValid() && !isEmpty(status)
}

// isEmpty is also true of empty lists and maps, which the status in a generated manifest has.
func isEmpty(value reflect.Value) bool {
	switch value.Kind() {
	case reflect.Slice, reflect.Map:
		return value.Len() == 0
	case reflect.Struct:
		for _, field := range value.Fields() {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	default:
		return value.IsZero()
	}
}

func (b *backend) sendWhole(
	ctx context.Context, request *rest.Request, document *unstructured.Unstructured,
) (*kind.Stored, error) {
	request, err := withJSON(request, document.Object)
	if err != nil {
		return nil, err
	}
	return b.receiveWhole(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON))
}

// receiveWhole asks for JSON, because a newer server's built-in kinds also have fields that the Go type lacks.
func (b *backend) receiveWhole(ctx context.Context, request *rest.Request) (*kind.Stored, error) {
	result := request.SetHeader("Accept", runtime.ContentTypeJSON).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	data, err := result.Raw()
	if err != nil {
		return nil, err
	}
	return b.kind.DecodeStored(data)
}
