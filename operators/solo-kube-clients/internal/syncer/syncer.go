// Package syncer observes a cluster, and carries out plans in it. The commands diff, sync and run share it.
//
// A sync may be killed at any point, and may race with another sync of the same set. It stays safe by this order:
//
//  1. It observes and plans with no lock. If the plan has no writes, the sync ends.
//  2. It takes the set's Lease, and observes and plans again, because the last holder may have changed anything.
//  3. It stores a record in the parent that covers both the old members and the new, so that no member is ever
//     where a later sync would not look.
//  4. It applies one stage after another, and continues after a failed write.
//  5. If every write succeeded, it waits for the changed objects if the policy says so, and then prunes.
//  6. It stores a record that covers only the remaining members.
package syncer

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/secret"
)

// Reporter is told what happens, perhaps from several goroutines.
type Reporter interface {
	// Done is called in the plan's order for each step that has succeeded, with the action that it turned out to be.
	Done(plan.Step)
	// Progress is a temporary message, which replaces the previous one.
	Progress(string)
	// Notice is a message that should stay visible.
	Notice(string)
}

// Syncer keeps one input applied.
type Syncer struct {
	Cluster *cluster.Cluster
	// Namespace is that of objects which name none.
	Namespace string
	Set       membership.Set
	Policy    plan.Policy
	Reporter  Reporter
	// DeletionTimeout is how long to wait for an object to go before it can be made again. By default a minute.
	DeletionTimeout time.Duration
	// DeferPruning makes Sync return a *PruneDeferredError where it would wait for Plan.Awaited.
	DeferPruning bool

	jobs jobTracker
}

// Input is the manifests as they were read.
type Input struct {
	Documents []manifest.Document
	// Gaps are reasons to think that part of the input is missing. Each says what to do.
	Gaps []string
	// CheckSources, if set, is given the source ConfigMaps that are on record. It returns those to put on record now,
	// and more gaps.
	CheckSources func(ctx context.Context, recorded sets.Set[string]) (sets.Set[string], []string, error)
}

// request is an Input whose documents have been resolved.
type request struct {
	Input
	desired []manifest.Document
	hooks   []plan.Hook
}

// InputError is a mistake in the input, found before any write.
type InputError struct{ error }

// NewInputError marks an error from reading the input.
func NewInputError(err error) error { return InputError{err} }

func (e InputError) Unwrap() error { return e.error }

func (s *Syncer) manager() apply.Manager {
	return apply.Manager{Client: s.Cluster, Name: membership.Tool}
}

// managerFor knows which fields of the step's object are left to others.
func (s *Syncer) managerFor(step plan.Step) apply.Manager {
	manager := step.Manager()
	manager.Client = s.Cluster
	return manager
}

// Plan reads the cluster, and writes nothing.
func (s *Syncer) Plan(ctx context.Context, input Input) (plan.Plan, error) {
	r, err := s.resolve(input)
	if err != nil {
		return plan.Plan{}, err
	}
	return s.checkedPlan(ctx, r)
}

// Result is what a sync did. It is valid with an error too.
type Result struct {
	// Plan is zero if the sync failed before it wrote anything.
	Plan plan.Plan
	// Done counts the steps that succeeded.
	Done plan.Counts
}

// Sync plans, and executes the plan.
func (s *Syncer) Sync(ctx context.Context, input Input) (Result, error) {
	r, err := s.resolve(input)
	if err != nil {
		return Result{}, err
	}
	// The first plan needs no lock, so that a sync with nothing to do writes nothing at all.
	p, err := s.checkedPlan(ctx, r)
	if err != nil {
		return Result{}, err
	}
	if !p.Writes() || !s.Set.Exists() {
		return s.execute(ctx, p)
	}
	if s.DeferPruning && !p.WritesBeforePruning() {
		if unready := s.findUnready(p.Awaited, p.Observed.Objects); len(unready) > 0 {
			return Result{Plan: p}, &PruneDeferredError{Unready: unready}
		}
	}
	err = s.ensureNamespace(ctx, p)
	if err != nil {
		return Result{}, err
	}
	var result Result
	err = s.withLock(ctx, func(ctx context.Context) (err error) {
		result, err = s.syncLocked(ctx, r)
		return err
	})
	return result, err
}

func (s *Syncer) syncLocked(ctx context.Context, r request) (Result, error) {
	// The last holder of the lock may have added kinds as well as objects.
	if err := s.Cluster.Rediscover(); err != nil {
		return Result{}, err
	}
	p, err := s.plan(ctx, r)
	if err != nil {
		return Result{}, err
	}
	return s.execute(ctx, p)
}

func (s *Syncer) withLock(ctx context.Context, work func(context.Context) error) error {
	waiting := func(holder string) { s.Reporter.Notice("waiting for another sync of this set, by " + holder) }
	return s.Cluster.WithLock(ctx, s.Set, waiting, work)
}

func (s *Syncer) resolve(input Input) (request, error) {
	if err := s.Cluster.Rediscover(); err != nil {
		return request{}, err
	}
	documents, hooks := plan.SplitHooks(input.Documents, s.Namespace)
	desired, err := plan.Resolve(documents, s.Namespace, s.Set, s.Cluster.Namespaced)
	if err != nil {
		return request{}, InputError{err}
	}
	s.Cluster.HideInWarnings(secret.ValuesOf(objectsOf(desired)...))
	return request{Input: input, desired: desired, hooks: hooks}, nil
}

func objectsOf(documents []manifest.Document) []*unstructured.Unstructured {
	objects := make([]*unstructured.Unstructured, len(documents))
	for i, document := range documents {
		objects[i] = document.Object
	}
	return objects
}

func (s *Syncer) checkedPlan(ctx context.Context, r request) (plan.Plan, error) {
	p, err := s.plan(ctx, r)
	if err != nil {
		return plan.Plan{}, err
	}
	if err := s.checkShapes(ctx, p); err != nil {
		return plan.Plan{}, InputError{err}
	}
	return p, nil
}

func (s *Syncer) plan(ctx context.Context, r request) (plan.Plan, error) {
	input, observed, err := s.observe(ctx, r)
	if err != nil {
		return plan.Plan{}, err
	}
	p, err := plan.Make(input, observed, s.Set, s.Policy)
	if err != nil {
		return plan.Plan{}, InputError{err}
	}
	return p, nil
}

// ensureNamespace creates the namespace of the parent and the lease, if the input has it. The sync then adopts it.
func (s *Syncer) ensureNamespace(ctx context.Context, p plan.Plan) error {
	if p.Observed.HasParent {
		return nil
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Set.Namespace}}
	if step, found := p.Find(apply.Key{GroupKind: apply.Namespace, Name: namespace.Name}); found && step.Live == nil {
		err := s.Cluster.Create(ctx, namespace, client.FieldOwner(membership.Tool))
		return client.IgnoreAlreadyExists(err)
	}
	// A missing namespace would otherwise show only as an endless wait for the lease.
	_, err := s.manager().Preview(ctx, s.Set.Parent(p.InitialRecord), nil)
	if err != nil {
		return fmt.Errorf("cannot make the set's parent, %s: %w", s.Set, err)
	}
	return nil
}
