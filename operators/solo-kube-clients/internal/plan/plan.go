// Package plan decides what a sync does. It does no I/O, and diff, sync and run all follow it.
package plan

import (
	"cmp"
	"errors"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
)

// Step is one object's part in a plan.
type Step struct {
	Action Action
	Key    apply.Key
	// Desired is zero for an object that has left the input.
	Desired manifest.Document
	// Live is nil if the object does not exist.
	Live *unstructured.Unstructured
	// Reason explains Release and Spare.
	Reason string
}

// Observed is what the cluster has of the input, and of the set.
type Observed struct {
	Objects map[apply.Key]*unstructured.Unstructured
	Record  applyset.Record
	// HasParent is false for a set that has never been synced.
	HasParent bool
}

// Plan is all of one sync.
type Plan struct {
	// Applies is in order of stages, and Prunes in reverse.
	Applies, Prunes []Step
	// Wide must be on record before any write. Narrow may be after a sync that left nothing undone.
	Wide, Narrow applyset.Record
	Observed     Observed
}

// Writes reports whether there is anything to do.
func (p Plan) Writes() bool {
	writes := func(s Step) bool { return s.Action.Writes() }
	return slices.ContainsFunc(p.Applies, writes) || slices.ContainsFunc(p.Prunes, writes) || !p.Narrow.Equal(p.Observed.Record)
}

// Find returns the step that applies an object.
func (p Plan) Find(key apply.Key) (Step, bool) {
	if i := slices.IndexFunc(p.Applies, func(s Step) bool { return s.Key == key }); i >= 0 {
		return p.Applies[i], true
	}
	return Step{}, false
}

var manager = apply.Manager{Name: applyset.Tool}

// Make plans the sync of resolved documents. It refuses the whole if any part would take what is another's, or break the policy.
func Make(desired []manifest.Document, observed Observed, set applyset.Set, policy Policy) (Plan, error) {
	p := Plan{Observed: observed, Narrow: set.NewRecord()}
	var err error
	for _, document := range desired {
		key := apply.KeyOf(document.Object)
		step := Step{Key: key, Desired: document, Live: observed.Objects[key]}
		step.keepProtection()
		step.Action = step.decide(observed.Record)
		p.Applies, err = append(p.Applies, step), errors.Join(err, step.checkOwner(set))
		if set.Exists() {
			p.Narrow.Add(key)
		}
	}
	if err != nil {
		return Plan{}, err
	}
	slices.SortStableFunc(p.Applies, func(a, b Step) int { return cmp.Compare(a.Stage(), b.Stage()) })
	if p.Prunes, err = policy.prunes(p.Applies, observed, set); err != nil {
		return Plan{}, err
	}
	for _, step := range p.Prunes {
		if step.Action == Spare {
			p.Narrow.Add(step.Key)
		}
	}
	p.Wide = observed.Record.Union(p.Narrow)
	if !policy.Prune {
		p.Narrow = p.Wide.Union(p.Narrow)
		p.Narrow.Jobs.Clear()
	}
	for _, step := range p.Applies {
		if set.Exists() && DeletesItself(step.Desired.Object) {
			p.Narrow.Jobs.Insert(applyset.JobEntry(step.Desired.Object))
		}
	}
	return p, nil
}

// Stage returns that of the step's kind.
func (s Step) Stage() apply.Stage { return apply.StageOf(s.Key.GroupKind) }

// keepProtection adds PruneAnnotation to a manifest that says nothing of it, or one set by hand would be undone as drift.
func (s *Step) keepProtection() {
	if _, stated := s.Desired.Object.GetAnnotations()[PruneAnnotation]; !stated && s.Live != nil && isProtected(s.Live) {
		s.Desired.Object = s.Desired.Object.DeepCopy()
		s.Desired.Object.SetAnnotations(labels.Merge(s.Desired.Object.GetAnnotations(), labels.Set{PruneAnnotation: "false"}))
	}
}

func (s Step) decide(record applyset.Record) Action {
	switch leaving := s.Live == nil || s.Live.GetDeletionTimestamp() != nil; {
	case leaving && DeletesItself(s.Desired.Object) && record.Jobs.Has(applyset.JobEntry(s.Desired.Object)):
		return Unchanged
	case leaving:
		return Create
	case manager.InSync(s.Desired.Object, s.Live):
		return Unchanged
	default:
		return Update
	}
}

func (s Step) checkOwner(set applyset.Set) error {
	if s.Key == set.Key || s.Live != nil && s.Live.GetLabels()[applyset.IDLabel] != "" {
		return s.Desired.Errorf("%s is a set's parent, and cannot be a member", s.Key)
	}
	if s.Live == nil {
		return nil
	}
	if owner := s.Live.GetLabels()[applyset.PartOfLabel]; owner != "" && owner != set.ID() {
		return s.Desired.Errorf("%s belongs to another set, whose parent has the label %s=%s; give that as --applyset, or move the object by removing its label %s",
			s.Key, applyset.IDLabel, owner, applyset.PartOfLabel)
	}
	if owner := metav1.GetControllerOf(s.Live); owner != nil && !manager.Applied(s.Live) && metav1.GetControllerOf(s.Desired.Object) == nil {
		return s.Desired.Errorf("%s exists, and is controlled by %s %s; leave it out, or remove its owner reference", s.Key, owner.Kind, owner.Name)
	}
	return nil
}

// DeletesItself reports whether a manifest is that of a Job which the cluster removes once it has ended.
func DeletesItself(object *unstructured.Unstructured) bool {
	ttl, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "ttlSecondsAfterFinished")
	return ttl != nil && apply.KeyOf(object).GroupKind == schema.GroupKind{Group: "batch", Kind: "Job"}
}
