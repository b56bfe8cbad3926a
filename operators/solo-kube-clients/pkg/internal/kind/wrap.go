package kind

import (
	"fmt"
	"reflect"
	"unsafe"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/core"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

// wrappers is written only while packages initialise.
var wrappers = map[reflect.Type]*Kind{}

// Register declares that W is N under another name, with nothing added. One pointer then serves as both,
// which lets snapshots share the cache's objects.
func Register[W, N any](resource schema.GroupVersionResource, scope Scope) {
	if reflect.TypeFor[W]().Size() != reflect.TypeFor[N]().Size() {
		panic(fmt.Sprintf("%v is more than a %v", reflect.TypeFor[W](), reflect.TypeFor[N]()))
	}
	handle := reflect.TypeFor[*W]()
	wrappers[handle] = &Kind{
		ID: ID{resource, scope, reflect.TypeFor[N]()}, Handle: handle,
		wrap: func(o metav1.Object) resources.Resource {
			return any((*W)(unsafe.Pointer(any(o).(*N)))).(resources.Resource)
		},
		unwrap: func(w any) metav1.Object { return any((*N)(unsafe.Pointer(w.(*W)))).(metav1.Object) },
	}
}

// Of returns the kind of a resource.
func Of(r resources.Resource) (*Kind, error) {
	if b, ok := r.(*box); ok && b.kind != nil {
		return b.kind, nil
	}
	if k := wrappers[reflect.TypeOf(r)]; k != nil {
		return k, nil
	}
	return nil, fmt.Errorf("%T is not a kind of package kubernetes; for another Kubernetes type, use typed.NewClient", r)
}

// For returns the kind of T. It calls sample only for a type that is not registered.
func For[T metav1.Object](sample func() resources.Resource) (*Kind, error) {
	if k := wrappers[reflect.TypeFor[T]()]; k != nil {
		return k, nil
	}
	k, err := Of(sample())
	if err == nil && k.Handle != reflect.TypeFor[T]() {
		return nil, fmt.Errorf("the base client is for %v, not %v", k.Handle, reflect.TypeFor[T]())
	}
	return k, err
}

// Wrap returns the same object as a resource.
func (k *Kind) Wrap(o metav1.Object) resources.Resource { return k.wrap(o) }

// Unwrap returns the plain object in a resource or a handle, without copying it.
func (k *Kind) Unwrap(v any) (metav1.Object, error) {
	if b, ok := v.(*box); ok {
		v = b.Object
	}
	switch {
	case reflect.TypeOf(v) != k.Handle:
		return nil, fmt.Errorf("got a %T where a %v belongs", v, k.Handle)
	case reflect.ValueOf(v).IsNil():
		return nil, fmt.Errorf("got a nil %T", v)
	case k.unwrap != nil:
		return k.unwrap(v), nil
	}
	return v.(metav1.Object), nil
}

// Plain is Unwrap for a handle of any kind.
func Plain(handle metav1.Object) (metav1.Object, error) {
	if k := wrappers[reflect.TypeOf(handle)]; k != nil {
		return k.Unwrap(handle)
	}
	return handle, checkShape(reflect.TypeOf(handle))
}

// As returns the same object as the kind's Handle, which T must be.
func As[T metav1.Object](k *Kind, o metav1.Object) T {
	if k.unwrap != nil {
		return k.wrap(o).(T)
	}
	return o.(T)
}

// AsResource returns a handle of any kind as a resource.
func AsResource(handle metav1.Object) resources.Resource {
	if r, ok := handle.(resources.Resource); ok {
		return r
	}
	return &box{Object: handle}
}

// box makes a resource of a type that has no wrapper.
type box struct {
	metav1.Object
	kind *Kind
}

func (b *box) GetMetadata() *core.Metadata     { return GetMetadata(b.Object) }
func (b *box) SetMetadata(meta *core.Metadata) { SetMetadata(b.Object, meta) }
func (b *box) Clone() resources.Resource       { return &box{Clone(b.Object), b.kind} }

func (b *box) Equal(that any) bool {
	other, ok := that.(*box)
	return ok && reflect.DeepEqual(b.Object, other.Object)
}
