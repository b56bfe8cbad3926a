package reconcile

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/microoperators/microoperators/common/mapper"
)

// PauseAnnotation tells an operator not to reconcile an object, unless its value is "false".
const PauseAnnotation = "microoperators.io/paused"

// Paused reports whether the object carries PauseAnnotation.
func Paused(object client.Object) bool {
	value, found := object.GetAnnotations()[PauseAnnotation]
	return found && value != "false"
}

// Find reads an object, and returns nil if it does not exist or the key has no name. Any other failure is an error.
func Find[T any, P mapper.Pointer[T]](ctx context.Context, reader client.Reader, key client.ObjectKey) (P, error) {
	if key.Name == "" {
		return nil, nil
	}
	object := P(new(T))
	if err := reader.Get(ctx, key, object); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return object, nil
}

// Patch applies change to the object and stores the difference, if there is one.
// It fails with a conflict if the object is stale, so that it never overwrites another writer's list entries.
func Patch(ctx context.Context, writer client.Writer, object client.Object, change func()) error {
	before := object.DeepCopyObject().(client.Object)
	change()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	return writer.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// AddFinalizer stores the finalizer unless it is there. Call it before creating anything that needs cleaning up.
func AddFinalizer(ctx context.Context, writer client.Writer, object client.Object, finalizer string) error {
	err := Patch(ctx, writer, object, func() { controllerutil.AddFinalizer(object, finalizer) })
	if err != nil {
		return fmt.Errorf("adding finalizer %s: %w", finalizer, err)
	}
	return nil
}

// RemoveFinalizer removes the finalizer if it and the object are still there.
func RemoveFinalizer(ctx context.Context, writer client.Writer, object client.Object, finalizer string) error {
	err := Patch(ctx, writer, object, func() { controllerutil.RemoveFinalizer(object, finalizer) })
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("removing finalizer %s: %w", finalizer, err)
	}
	return nil
}

// WriteStatus is WriteStatusStrict, except that an object that has gone is no error.
func WriteStatus(ctx context.Context, writer client.StatusClient, object client.Object, change func()) error {
	err := WriteStatusStrict(ctx, writer, object, change)
	return client.IgnoreNotFound(err)
}

// WriteStatusStrict applies change to the object and stores its status in one request, or in none if nothing changed.
// It fails with Conflict if the object is stale, and with NotFound if it has gone.
func WriteStatusStrict(ctx context.Context, writer client.StatusClient, object client.Object, change func()) error {
	before := object.DeepCopyObject()
	change()
	if equality.Semantic.DeepEqual(before, object) {
		return nil
	}
	err := writer.Status().Update(ctx, object)
	if err != nil {
		return fmt.Errorf("writing status: %w", err)
	}
	return nil
}
