package store

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/digest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

// Key names an object.
type Key struct{ Namespace, Name string }

// KeyOf returns an object's key.
func KeyOf(o metav1.Object) Key { return Key{o.GetNamespace(), o.GetName()} }

// Compare orders by namespace, then name.
func (k Key) Compare(other Key) int {
	if order := strings.Compare(k.Namespace, other.Namespace); order != 0 {
		return order
	}
	return strings.Compare(k.Name, other.Name)
}

func (k Key) String() string { return strings.TrimPrefix(k.Namespace+"."+k.Name, ".") }

// NotExist returns the error for an absent object.
func (k Key) NotExist() error { return errors.NewNotExistErr(k.Namespace, k.Name) }

// Entry is an object that was hashed once, on arrival. Nothing changes it afterwards.
type Entry struct {
	Key
	digest.Digest
	Object metav1.Object
}

// NewEntry takes an object over.
func NewEntry(o metav1.Object) *Entry {
	return &Entry{Key: KeyOf(o), Digest: digest.Of(o), Object: kind.Trim(o)}
}

// Matches reports whether the selector takes the object.
func (e *Entry) Matches(selector labels.Selector) bool {
	return selector.Matches(labels.Set(e.Object.GetLabels()))
}

// Change is one key's entry in two sets. Old or New is nil where the set lacks it.
type Change struct{ Old, New *Entry }

// AltersContent is false if no more than the resourceVersion differs.
func (c Change) AltersContent() bool { return c.Old == nil || c.New == nil || c.Old.Full != c.New.Full }

// AltersAnything is false if the entries are two copies of one version.
func (c Change) AltersAnything() bool {
	return c.AltersContent() || c.Old.Object.GetResourceVersion() != c.New.Object.GetResourceVersion()
}

// Either returns New, or Old if the object is gone.
func (c Change) Either() *Entry {
	if c.New != nil {
		return c.New
	}
	return c.Old
}
