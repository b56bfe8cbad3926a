package syncer

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// observe reads all that a plan depends on.
func (s *Syncer) observe(ctx context.Context, r request) (plan.Input, plan.Observed, error) {
	input := plan.Input{Desired: r.desired, Hooks: r.hooks, Gaps: r.Gaps}
	observed, err := s.observeParent(ctx)
	if err != nil {
		return input, observed, err
	}
	if r.CheckSources != nil {
		sources, gaps, err := r.CheckSources(ctx, observed.Record.Sources)
		if err != nil {
			return input, observed, err
		}
		input.Sources, input.Gaps = sources, slices.Concat(r.Gaps, gaps)
	}
	wanted := objectsOf(r.desired)
	observed.Objects, err = s.observeObjects(ctx, wanted, observed.Record)
	if err != nil {
		return input, observed, err
	}
	s.jobs.observe(ctx, s.Cluster, wanted, observed.Objects)
	observed.FailedJobs = s.jobs.failedEntries()
	observed.Scaling, err = s.observeScaling(ctx, wanted, observed.Objects)
	if err != nil {
		return input, observed, err
	}
	observed.KeepReasons, err = s.observeKeepReasons(ctx, s.Policy.Candidates(input, observed, s.Set))
	return input, observed, err
}

// observeObjects reads the wanted objects and, for pruning, the members in each location on record.
func (s *Syncer) observeObjects(
	ctx context.Context, wanted []*unstructured.Unstructured, record membership.Record,
) (cluster.Objects, error) {
	if !s.Policy.Prune {
		return s.Cluster.Find(ctx, wanted, s.Set, nil)
	}
	locations, err := s.Cluster.Locations(record)
	if err != nil {
		return nil, fmt.Errorf("looking for what to prune: %w", err)
	}
	objects, err := s.Cluster.Find(ctx, wanted, s.Set, locations)
	if !apierrors.IsForbidden(err) {
		return objects, err
	}
	// A deleted namespace takes with it the Role that allowed the search, and has nothing left to prune.
	deleted := s.deletedNamespaces(ctx, record.Namespaces.Clone().Delete(s.Set.Namespace))
	if len(deleted) == 0 {
		return nil, err
	}
	locations = slices.DeleteFunc(locations, func(l cluster.Location) bool { return deleted.Has(l.Namespace) })
	return s.Cluster.Find(ctx, wanted, s.Set, locations)
}

// deletedNamespaces returns those that are known to have gone, or to be going.
func (s *Syncer) deletedNamespaces(ctx context.Context, names sets.Set[string]) sets.Set[string] {
	deleted := sets.New[string]()
	for name := range names {
		live, err := s.Cluster.Read(ctx, apply.Namespace.WithVersion("v1"), "", name)
		if err == nil && (live == nil || live.GetDeletionTimestamp() != nil) {
			deleted.Insert(name)
		}
	}
	return deleted
}

func (s *Syncer) observeParent(ctx context.Context) (plan.Observed, error) {
	observed := plan.Observed{Record: s.Set.NewRecord()}
	if !s.Set.Exists() {
		return observed, nil
	}
	parent, err := s.Cluster.Read(ctx, s.Set.WithVersion("v1"), s.Set.Namespace, s.Set.Name)
	if err != nil || parent == nil {
		return observed, err
	}
	observed.HasParent, observed.ParentUnlabelled = true, membership.LostLabel(parent)
	observed.Record, err = s.Set.Read(parent)
	return observed, err
}

// observeScaling sends no request while every workload is as its manifest says.
func (s *Syncer) observeScaling(
	ctx context.Context, wanted []*unstructured.Unstructured, live cluster.Objects,
) (plan.Scaling, error) {
	scaling := plan.Scaling{Unlisted: sets.New[string](), Definitions: map[schema.GroupKind]*unstructured.Unstructured{}}
	namespaces := sets.New[string]()
	for _, object := range wanted {
		if !namespaces.Has(object.GetNamespace()) && plan.MayBeAutoscaled(object, live[apply.KeyOf(object)]) {
			namespaces.Insert(object.GetNamespace())
		}
	}
	for namespace := range namespaces {
		found, err := s.Cluster.ListKind(ctx, plan.HPA, namespace)
		if apierrors.IsForbidden(err) {
			scaling.Unlisted.Insert(namespace)
		} else if err != nil {
			return scaling, fmt.Errorf("looking for autoscalers: %w", err)
		}
		scaling.Autoscalers = append(scaling.Autoscalers, found...)
	}
	for _, autoscaler := range scaling.Autoscalers {
		target := plan.TargetOf(autoscaler)
		_, known := scaling.Definitions[target.GroupKind]
		if known || live[target] == nil || !plan.IsCustom(target.GroupKind) {
			continue
		}
		crd, err := s.readDefinition(ctx, target.GroupKind)
		if err != nil {
			return scaling, fmt.Errorf("reading the CRD of %s: %w", target, err)
		}
		scaling.Definitions[target.GroupKind] = crd
	}
	return scaling, nil
}

// readDefinition returns nil if the kind has no CRD, or the user may not read it.
func (s *Syncer) readDefinition(ctx context.Context, kind schema.GroupKind) (*unstructured.Unstructured, error) {
	mapping, err := s.Cluster.Mapping(kind)
	if err != nil {
		return nil, err
	}
	crd, err := s.Cluster.Read(ctx, apply.CRD.WithVersion("v1"), "", mapping.Resource.GroupResource().String())
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return crd, err
}
