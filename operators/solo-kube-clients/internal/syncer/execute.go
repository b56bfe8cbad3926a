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
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// execution is the progress of one plan.
type execution struct {
	syncer *Syncer
	plan   plan.Plan
	// recorded is what the parent holds now.
	recorded membership.Record
	// unlabelled is true until a parent that lost its label has been written.
	unlabelled bool
	// begun counts the steps that have begun, for the progress message.
	begun atomic.Int32
	done  plan.Counts
}

func (s *Syncer) execute(ctx context.Context, p plan.Plan) (Result, error) {
	e := &execution{
		syncer: s, plan: p, recorded: p.Observed.Record, unlabelled: p.Observed.ParentUnlabelled, done: plan.Counts{},
	}
	err := e.run(ctx)
	return Result{Plan: p, Done: e.done}, err
}

// run prunes nothing after a failed write, because the object that failed may replace one that would be pruned.
func (e *execution) run(ctx context.Context) error {
	err := e.record(ctx, e.plan.InitialRecord)
	if err != nil {
		return err
	}
	err = e.applyAll(ctx)
	if err != nil {
		return err
	}
	err = e.awaitBeforePruning(ctx)
	if err != nil {
		return err
	}
	for _, stage := range byStage(e.plan.Prunes) {
		_, err = e.each(ctx, stage, e.prune)
		if err != nil {
			return err
		}
	}
	err = e.record(ctx, e.plan.FinalRecord)
	return errors.Join(err, e.plan.Incomplete)
}

// applyAll continues after a failed write, and returns every error.
func (e *execution) applyAll(ctx context.Context) error {
	err := e.removeDigests(ctx)
	startedJobs := e.syncer.Set.NewRecord()
	for _, stage := range byStage(e.plan.Applies) {
		done, applyErr := e.each(ctx, stage, e.apply)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		servedErr := e.awaitDefinitions(ctx, done)
		startedJobs.Jobs.Insert(selfDeletingJobs(done)...)
		recordErr := e.record(ctx, e.recorded.Union(startedJobs))
		err = errors.Join(err, applyErr, servedErr, recordErr)
	}
	return err
}

// removeDigests takes the digests of their values off Secrets that no apply will reach.
func (e *execution) removeDigests(ctx context.Context) (err error) {
	for _, step := range e.plan.DigestRemovals {
		changed := step.Live.DeepCopy()
		unstructured.RemoveNestedField(changed.Object, "metadata", "annotations", apply.DigestAnnotation)
		patchErr := e.syncer.Cluster.Patch(ctx, changed, client.MergeFrom(step.Live), client.FieldOwner(membership.Tool))
		if client.IgnoreNotFound(patchErr) != nil {
			err = errors.Join(err, stepError(step, patchErr))
		}
	}
	return err
}

func (e *execution) record(ctx context.Context, record membership.Record) error {
	if !e.syncer.Set.Exists() || record.Equal(e.recorded) && !e.unlabelled {
		return nil
	}
	_, err := e.syncer.manager().Apply(ctx, e.syncer.Set.Parent(record), nil)
	if err != nil {
		return fmt.Errorf("writing the set's parent, %s: %w", e.syncer.Set, err)
	}
	e.recorded, e.unlabelled = record, false
	return nil
}

// awaitDefinitions waits until the kinds of the applied CRDs are served, because a later stage may need them.
func (e *execution) awaitDefinitions(ctx context.Context, applied []plan.Step) (err error) {
	for _, step := range applied {
		if step.Key.GroupKind == apply.CRD {
			err = errors.Join(err, e.awaitServed(ctx, step))
		}
	}
	return err
}

// selfDeletingJobs returns the record's entry for each Job that the cluster deletes once it has ended.
func selfDeletingJobs(steps []plan.Step) (entries []string) {
	for _, step := range steps {
		if plan.DeletesItself(step.Desired.Object) {
			entries = append(entries, membership.JobEntry(step.Desired.Object))
		}
	}
	return entries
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

// each executes the steps concurrently, and returns those that succeeded.
func (e *execution) each(
	ctx context.Context, steps []plan.Step, take func(context.Context, plan.Step) (plan.Action, error),
) (done []plan.Step, err error) {
	steps, errs := slices.Clone(steps), make([]error, len(steps))
	var group errgroup.Group
	group.SetLimit(cluster.Concurrency)
	for i, step := range steps {
		group.Go(func() error {
			begun := e.begun.Add(1)
			if step.Action.Writes() {
				total := len(e.plan.Applies) + len(e.plan.Prunes)
				e.syncer.Reporter.Progress(fmt.Sprintf("%d of %d: %s", begun, total, step.Key))
				steps[i].Action, errs[i] = take(ctx, step)
			}
			return nil
		})
	}
	_ = group.Wait()
	for i, step := range steps {
		if errs[i] != nil {
			err = errors.Join(err, stepError(step, errs[i]))
			continue
		}
		done = append(done, step)
		e.done[step.Action]++
		e.syncer.Reporter.Done(step)
	}
	return done, err
}

func (e *execution) apply(ctx context.Context, step plan.Step) (plan.Action, error) {
	if step.Action == plan.Create && step.Live != nil {
		if err := e.syncer.awaitGone(ctx, step); err != nil {
			return "", err
		}
		step.Live = nil
	}
	stored, err := e.syncer.managerFor(step).Apply(ctx, step.Desired.Object, step.Live)
	if err == nil {
		e.syncer.jobs.applied(step.Desired.Object, step.Live, stored.ResourceVersion)
	}
	switch {
	case isImmutable(step, err):
		err = e.syncer.replace(ctx, step, err)
		return plan.Replace, err
	case err == nil && step.Live != nil && stored.ResourceVersion == step.Live.GetResourceVersion():
		return plan.Unchanged, nil
	default:
		return step.Action, err
	}
}

func (e *execution) prune(ctx context.Context, step plan.Step) (plan.Action, error) {
	if step.Action == plan.Prune {
		err := e.syncer.manager().Delete(ctx, step.Live)
		return plan.Prune, err
	}
	err := e.release(ctx, step.Live)
	return plan.Release, err
}

// release fails if the object's labels or annotations have changed since it was read, as a deletion does. Other
// changes are expected, because pruning may have waited for minutes.
func (e *execution) release(ctx context.Context, planned *unstructured.Unstructured) error {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := e.syncer.Cluster.Read(ctx, planned.GroupVersionKind(), planned.GetNamespace(), planned.GetName())
		if err != nil || live == nil || live.GetUID() != planned.GetUID() {
			return err
		}
		if !maps.Equal(live.GetLabels(), planned.GetLabels()) ||
			!maps.Equal(live.GetAnnotations(), planned.GetAnnotations()) {
			return errors.New("it is not released yet, because its labels or annotations have just changed")
		}
		patch := client.MergeFromWithOptions(live, client.MergeFromWithOptimisticLock{})
		return e.syncer.Cluster.Patch(ctx, withoutMembership(live), patch, client.FieldOwner(membership.Tool))
	})
	return client.IgnoreNotFound(err)
}

// withoutMembership also drops the digest, which tells a released object from a member that lost its label.
func withoutMembership(live *unstructured.Unstructured) *unstructured.Unstructured {
	released := live.DeepCopy()
	unstructured.RemoveNestedField(released.Object, "metadata", "labels", membership.PartOfLabel)
	unstructured.RemoveNestedField(released.Object, "metadata", "annotations", apply.DigestAnnotation)
	return released
}
