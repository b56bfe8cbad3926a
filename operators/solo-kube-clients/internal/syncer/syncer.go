// Package syncer observes a cluster, and carries out plans in it.
package syncer

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// Reporter is told what happens, perhaps from several goroutines.
type Reporter interface {
	// Done is called in the plan's order for each step that has succeeded, with the action that it turned out to be.
	Done(plan.Step)
	// Progress replaces the last such news.
	Progress(string)
	// Notice is news that should stay.
	Notice(string)
}

// Syncer keeps one input applied.
type Syncer struct {
	Cluster *cluster.Cluster
	// Namespace is that of objects which name none.
	Namespace string
	Set       applyset.Set
	Policy    plan.Policy
	Reporter  Reporter
	// DeletionPatience is how long to wait for an object to go before it can be made again. By default a minute.
	DeletionPatience time.Duration
}

// InputError is a fault of the input, found before any write.
type InputError struct{ error }

func (e InputError) Unwrap() error { return e.error }

func (s *Syncer) manager() apply.Manager {
	return apply.Manager{Client: s.Cluster, Name: applyset.Tool}
}

// Plan reads the cluster, and writes nothing.
func (s *Syncer) Plan(ctx context.Context, documents []manifest.Document) (plan.Plan, error) {
	desired, err := s.resolve(documents)
	if err != nil {
		return plan.Plan{}, err
	}
	return s.checkedPlan(ctx, desired)
}

// Sync plans and acts. With an error, the plan is zero if nothing has been written.
func (s *Syncer) Sync(ctx context.Context, documents []manifest.Document) (plan.Plan, error) {
	desired, err := s.resolve(documents)
	if err != nil {
		return plan.Plan{}, err
	}
	// The first plan needs no lock, so that a sync with nothing to do writes nothing at all.
	p, err := s.checkedPlan(ctx, desired)
	if err != nil {
		return plan.Plan{}, err
	}
	if !p.Writes() || !s.Set.Exists() {
		return p, s.execute(ctx, p)
	}
	if err := s.makeHome(ctx, p); err != nil {
		return plan.Plan{}, err
	}
	p = plan.Plan{}
	waiting := func(holder string) { s.Reporter.Notice("waiting for another sync of this set, by " + holder) }
	err = s.Cluster.WithLock(ctx, s.Set, waiting, func(ctx context.Context) (err error) {
		// The last holder may have added kinds as well as objects.
		if err := s.Cluster.Rediscover(); err != nil {
			return err
		}
		if p, err = s.plan(ctx, desired); err != nil {
			return err
		}
		return s.execute(ctx, p)
	})
	return p, err
}

func (s *Syncer) resolve(documents []manifest.Document) ([]manifest.Document, error) {
	if err := s.Cluster.Rediscover(); err != nil {
		return nil, err
	}
	desired, err := plan.Resolve(documents, s.Namespace, s.Set, s.Cluster.Namespaced)
	if err != nil {
		return nil, InputError{err}
	}
	return desired, nil
}

func (s *Syncer) checkedPlan(ctx context.Context, desired []manifest.Document) (plan.Plan, error) {
	p, err := s.plan(ctx, desired)
	if err != nil {
		return plan.Plan{}, err
	}
	if err := s.checkShapes(ctx, p); err != nil {
		return plan.Plan{}, InputError{err}
	}
	return p, nil
}

func (s *Syncer) plan(ctx context.Context, desired []manifest.Document) (plan.Plan, error) {
	observed, err := s.observe(ctx, desired)
	if err != nil {
		return plan.Plan{}, err
	}
	p, err := plan.Make(desired, observed, s.Set, s.Policy)
	if err != nil {
		return plan.Plan{}, InputError{err}
	}
	return p, nil
}

func (s *Syncer) observe(ctx context.Context, desired []manifest.Document) (observed plan.Observed, err error) {
	observed.Record = s.Set.NewRecord()
	if s.Set.Exists() {
		parent, err := s.Cluster.Read(ctx, s.Set.WithVersion("v1"), s.Set.Namespace, s.Set.Name)
		if observed.HasParent = parent != nil; observed.HasParent {
			observed.Record, err = s.Set.Read(parent)
		}
		if err != nil {
			return observed, err
		}
	}
	var recorded []cluster.Place
	if s.Policy.Prune {
		if recorded, err = s.Cluster.Places(observed.Record); err != nil {
			return observed, fmt.Errorf("looking for what to prune: %w", err)
		}
	}
	wanted := make([]*unstructured.Unstructured, len(desired))
	for i, document := range desired {
		wanted[i] = document.Object
	}
	observed.Objects, err = s.Cluster.Find(ctx, wanted, s.Set, recorded)
	return observed, err
}

// makeHome creates the namespace of the parent and the lease, if the input has it. The sync then adopts it.
func (s *Syncer) makeHome(ctx context.Context, p plan.Plan) error {
	if p.Observed.HasParent {
		return nil
	}
	home := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Set.Namespace}}
	if step, found := p.Find(apply.Key{GroupKind: apply.Namespace, Name: home.Name}); found && step.Live == nil {
		return client.IgnoreAlreadyExists(s.Cluster.Create(ctx, home, client.FieldOwner(applyset.Tool)))
	}
	// A missing namespace would otherwise show only as an endless wait for the lease.
	_, err := s.manager().Preview(ctx, s.Set.Parent(p.Wide), nil)
	if err != nil {
		return fmt.Errorf("cannot make the set's parent, %s: %w", s.Set, err)
	}
	return nil
}
