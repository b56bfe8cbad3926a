// Package digest hashes objects. It reads them in place and writes nothing, which marshalling cannot promise:
// a Quantity caches its text. Equal objects hash alike in every process.
package digest

import (
	"reflect"
	"sync"

	"github.com/cespare/xxhash/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Digest is three hashes of one object, each of which covers the one before. None covers resourceVersion or
// managedFields.
type Digest struct {
	// Body covers all but metadata and status: a spec, or data.
	Body uint64
	// Intent adds the metadata that a writer chooses: labels, annotations, finalizers and owners.
	Intent uint64
	// Full adds the identity, the rest of the metadata, and the status.
	Full uint64
}

type plan struct {
	seed                           uint64
	meta                           int
	body, intent, assigned, status walker
}

var plans sync.Map

// Of hashes a pointer to a struct that embeds ObjectMeta.
func Of(o metav1.Object) Digest {
	v := reflect.ValueOf(o).Elem()
	found, ok := plans.Load(v.Type())
	if !ok {
		found, _ = plans.LoadOrStore(v.Type(), newPlan(v.Type()))
	}
	p := found.(*plan)
	meta := v.Field(p.meta)
	body := p.body(p.seed, v)
	intent := p.intent(body, meta)
	return Digest{Body: body, Intent: intent, Full: spread(p.status(p.assigned(intent, meta), v))}
}

func newPlan(t reflect.Type) *plan {
	meta, _ := t.FieldByName("ObjectMeta")
	c := compiler{}
	return &plan{
		seed: xxhash.Sum64String(t.Name()), meta: meta.Index[0],
		body:   c.fields(t, except("TypeMeta", "ObjectMeta", "Status")),
		status: c.fields(t, only("Status")),
		intent: c.fields(meta.Type, only("Labels", "Annotations", "Finalizers", "OwnerReferences")),
		assigned: c.fields(meta.Type, except(
			"Labels", "Annotations", "Finalizers", "OwnerReferences", "ResourceVersion", "ManagedFields")),
	}
}

// mix is one-to-one in each argument, so a change to a single value always shows.
func mix(h, x uint64) uint64 {
	h = (h ^ x) * 0x9e3779b97f4a7c15
	return (h ^ h>>29) + 1
}

// spread makes a hash fit to be summed with others.
func spread(h uint64) uint64 { return mix(mix(h, 0), 0) }

func mixString(h uint64, s string) uint64 {
	if s == "" {
		return mix(h, 0)
	}
	return mix(h, xxhash.Sum64String(s))
}
