package syncer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// execution is one plan being carried out.
type execution struct {
	*Syncer
	plan     plan.Plan
	recorded applyset.Record
	// unlabelled is true until a parent that lost its label has been written.
	unlabelled bool
	finished   atomic.Int32
	// started holds the Jobs that delete themselves, once they have been applied.
	started applyset.Record
}

// execute goes on after a failed write, but then prunes nothing: what failed may be the successor of what would be
// pruned.
func (s *Syncer) execute(ctx context.Context, p plan.Plan) error {
	e := &execution{Syncer: s, plan: p, recorded: p.Observed.Record, started: s.Set.NewRecord()}
	e.unlabelled = p.Observed.ParentUnlabelled
	if err := e.record(ctx, p.Wide); err != nil {
		return err
	}
	err := e.removeDigests(ctx)
	for _, stage := range byStage(p.Applies) {
		done, failures := e.each(ctx, stage, e.apply)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err = errors.Join(err, failures, e.follow(ctx, done))
	}
	if err == nil {
		err = e.awaitBeforePruning(ctx)
	}
	for _, stage := range byStage(p.Prunes) {
		if err != nil {
			break
		}
		_, err = e.each(ctx, stage, e.prune)
	}
	if err != nil {
		return err
	}
	err = e.record(ctx, p.Narrow)
	return errors.Join(err, p.Incomplete)
}

// removeDigests takes the digests of their values off Secrets that no apply will reach.
func (e *execution) removeDigests(ctx context.Context) (err error) {
	for _, step := range e.plan.Undigest {
		changed := step.Live.DeepCopy()
		unstructured.RemoveNestedField(changed.Object, "metadata", "annotations", apply.DigestAnnotation)
		problem := e.Cluster.Patch(ctx, changed, client.MergeFrom(step.Live), client.FieldOwner(applyset.Tool))
		if client.IgnoreNotFound(problem) != nil {
			err = errors.Join(err, failure(step, problem))
		}
	}
	return err
}

func (e *execution) record(ctx context.Context, record applyset.Record) error {
	if !e.Set.Exists() || record.Equal(e.recorded) && !e.unlabelled {
		return nil
	}
	if _, err := e.manager().Apply(ctx, e.Set.Parent(record), nil); err != nil {
		return fmt.Errorf("writing the set's parent, %s: %w", e.Set, err)
	}
	e.recorded, e.unlabelled = record, false
	return nil
}

// follow does what a stage calls for before the next.
func (e *execution) follow(ctx context.Context, done []plan.Step) (err error) {
	for _, step := range done {
		if plan.DeletesItself(step.Desired.Object) {
			e.started.Jobs.Insert(applyset.JobEntry(step.Desired.Object))
		}
		if step.Key.GroupKind == apply.CRD {
			err = errors.Join(err, e.awaitServed(ctx, step))
		}
	}
	return errors.Join(err, e.record(ctx, e.recorded.Union(e.started)))
}

func byStage(steps []plan.Step) (stages [][]plan.Step) {
	for len(steps) > 0 {
		end := slices.IndexFunc(steps, func(s plan.Step) bool { return s.Stage() != steps[0].Stage() })
		if end < 0 {
			end = len(steps)
		}
		stages, steps = append(stages, steps[:end]), steps[end:]
	}
	return stages
}

// each takes steps side by side, and returns those that succeeded.
func (e *execution) each(
	ctx context.Context, steps []plan.Step, take func(context.Context, plan.Step) (plan.Action, error),
) (done []plan.Step, err error) {
	steps, errs := slices.Clone(steps), make([]error, len(steps))
	var group errgroup.Group
	group.SetLimit(cluster.Concurrency)
	for i, step := range steps {
		group.Go(func() error {
			finished := e.finished.Add(1)
			if step.Action.Writes() {
				e.Reporter.Progress(fmt.Sprintf("%d of %d: %s", finished, len(e.plan.Applies)+len(e.plan.Prunes), step.Key))
				steps[i].Action, errs[i] = take(ctx, step)
			}
			return nil
		})
	}
	_ = group.Wait()
	for i, step := range steps {
		if errs[i] != nil {
			err = errors.Join(err, failure(step, errs[i]))
			continue
		}
		done = append(done, step)
		e.Reporter.Done(step)
	}
	return done, err
}

func (e *execution) apply(ctx context.Context, step plan.Step) (plan.Action, error) {
	if step.Action == plan.Create && step.Live != nil {
		if err := e.awaitGone(ctx, step); err != nil {
			return "", err
		}
		step.Live = nil
	}
	stored, err := e.managerFor(step).Apply(ctx, step.Desired.Object, step.Live)
	if err == nil {
		e.jobs.applied(step.Desired.Object, step.Live, stored.ResourceVersion)
	}
	switch {
	case isImmutable(step, err):
		return plan.Replace, e.replace(ctx, step, err)
	case err == nil && step.Live != nil && stored.ResourceVersion == step.Live.GetResourceVersion():
		return plan.Unchanged, nil
	default:
		return step.Action, err
	}
}

func (e *execution) prune(ctx context.Context, step plan.Step) (plan.Action, error) {
	if step.Action == plan.Prune {
		return plan.Prune, e.manager().Delete(ctx, step.Live)
	}
	return plan.Release, e.release(ctx, step.Live)
}

// release fails if the object's labels or annotations have changed since it was read, as a deletion does. Other
// changes are expected, because pruning may have waited for minutes.
func (e *execution) release(ctx context.Context, planned *unstructured.Unstructured) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := e.Cluster.Read(ctx, planned.GroupVersionKind(), planned.GetNamespace(), planned.GetName())
		if err != nil || live == nil || live.GetUID() != planned.GetUID() {
			return err
		}
		if !maps.Equal(live.GetLabels(), planned.GetLabels()) || !maps.Equal(live.GetAnnotations(), planned.GetAnnotations()) {
			return errors.New("it is not released yet, because its labels or annotations have just changed")
		}
		patch := client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})
		return e.Cluster.Patch(ctx, withoutMembership(live), patch, client.FieldOwner(applyset.Tool))
	})
	return client.IgnoreNotFound(err)
}

// withoutMembership also drops the digest, which tells a released object from a member that lost its label.
func withoutMembership(live *unstructured.Unstructured) *unstructured.Unstructured {
	released := live.DeepCopy()
	unstructured.RemoveNestedField(released.Object, "metadata", "labels", applyset.PartOfLabel)
	unstructured.RemoveNestedField(released.Object, "metadata", "annotations", apply.DigestAnnotation)
	return released
}
