package reconcile

import (
	"cmp"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// target is a desired object, and its listed entry or nil.
type target struct {
	desired metav1.Object
	listed  *store.Entry
}

// prepare puts each object in the run's namespace and gives it the selector's labels. It refuses the whole list if an
// object is still outside that scope, because a later run could never delete it.
func (r *run) prepare(desired []metav1.Object, opts clients.ListOpts) ([]target, sets.Set[store.Key], error) {
	var implied map[string]string
	if opts.ExpressionSelector == "" {
		implied = opts.Selector
	}
	targets, keys := make([]target, len(desired)), make(sets.Set[store.Key], len(desired))
	var errs []error
	for i, o := range desired {
		namespace := r.Kind.Namespace(cmp.Or(o.GetNamespace(), r.Namespace))
		if namespace != o.GetNamespace() || !hasAll(o.GetLabels(), implied) {
			o = kind.Clone(o)
			o.SetNamespace(namespace)
			o.SetLabels(labels.Merge(implied, o.GetLabels()))
		}
		key := store.KeyOf(o)
		targets[i] = target{o, r.Known.Get(key)}
		if err := r.check(targets[i], keys); err != nil {
			errs = append(errs, fmt.Errorf("desired object %s: %w", key, err))
		}
		keys.Insert(key)
	}
	return targets, keys, errors.Join(errs...)
}

func (r *run) check(t target, earlier sets.Set[store.Key]) error {
	switch key := store.KeyOf(t.desired); {
	case earlier.Has(key):
		return errors.New("is listed twice")
	case r.Namespace != "" && key.Namespace != r.Namespace:
		return fmt.Errorf("is outside the namespace %s", r.Namespace)
	case !r.Selector.Matches(labels.Set(t.desired.GetLabels())):
		return fmt.Errorf("does not match the selector %q", r.Selector)
	case t.listed == nil:
		return r.Kind.Validate(key.Namespace, key.Name)
	}
	return nil
}

func hasAll(current, want map[string]string) bool {
	for key, value := range want {
		if got, ok := current[key]; !ok || got != value {
			return false
		}
	}
	return true
}
