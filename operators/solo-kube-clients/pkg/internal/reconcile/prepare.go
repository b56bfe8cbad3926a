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

// prepare puts each object in the pass's scope, or refuses the whole list: what a pass cannot list, it can never delete.
func (p *pass) prepare(desired []metav1.Object, opts clients.ListOpts) ([]target, sets.Set[store.Key], error) {
	var implied map[string]string
	if opts.ExpressionSelector == "" {
		implied = opts.Selector
	}
	targets, keys := make([]target, len(desired)), make(sets.Set[store.Key], len(desired))
	var errs []error
	for i, o := range desired {
		if namespace := p.Kind.Namespace(cmp.Or(o.GetNamespace(), p.Namespace)); namespace != o.GetNamespace() || !hasAll(o.GetLabels(), implied) {
			o = kind.Clone(o)
			o.SetNamespace(namespace)
			o.SetLabels(labels.Merge(implied, o.GetLabels()))
		}
		key := store.KeyOf(o)
		targets[i] = target{o, p.Known.Get(key)}
		if err := p.check(targets[i], keys); err != nil {
			errs = append(errs, fmt.Errorf("desired object %s: %w", key, err))
		}
		keys.Insert(key)
	}
	return targets, keys, errors.Join(errs...)
}

func (p *pass) check(t target, earlier sets.Set[store.Key]) error {
	switch key := store.KeyOf(t.desired); {
	case earlier.Has(key):
		return errors.New("is listed twice")
	case p.Namespace != "" && key.Namespace != p.Namespace:
		return fmt.Errorf("is outside the namespace %s", p.Namespace)
	case !p.Selector.Matches(labels.Set(t.desired.GetLabels())):
		return fmt.Errorf("does not match the selector %q", p.Selector)
	case t.listed == nil:
		return p.Kind.Validate(key.Namespace, key.Name)
	}
	return nil
}

func hasAll(have, want map[string]string) bool {
	for key, value := range want {
		if got, ok := have[key]; !ok || got != value {
			return false
		}
	}
	return true
}
