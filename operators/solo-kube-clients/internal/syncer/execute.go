package syncer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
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
	finished atomic.Int32
	// started holds the Jobs that delete themselves, once they have been applied.
	started applyset.Record
}

// execute goes on after a failed write, but then prunes nothing: what failed may be the successor of what would be pruned.
func (s *Syncer) execute(ctx context.Context, p plan.Plan) error {
	e := &execution{Syncer: s, plan: p, recorded: p.Observed.Record, started: s.Set.NewRecord()}
	if err := e.record(ctx, p.Wide); err != nil {
		return err
	}
	var err error
	for _, stage := range byStage(p.Applies) {
		done, failures := e.each(ctx, stage, e.apply)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		err = errors.Join(err, failures, e.follow(ctx, done))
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
	return e.record(ctx, p.Narrow)
}

func (e *execution) record(ctx context.Context, record applyset.Record) error {
	if !e.Set.Exists() || record.Equal(e.recorded) {
		return nil
	}
	if _, err := e.manager().Apply(ctx, e.Set.Parent(record), nil); err != nil {
		return fmt.Errorf("writing the set's parent, %s: %w", e.Set, err)
	}
	e.recorded = record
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
func (e *execution) each(ctx context.Context, steps []plan.Step, take func(context.Context, plan.Step) (plan.Action, error)) (done []plan.Step, err error) {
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
	stored, err := e.manager().Apply(ctx, step.Desired.Object, step.Live)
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
	released := withoutMembership(step.Live)
	return plan.Release, client.IgnoreNotFound(e.Cluster.Patch(ctx, released, client.MergeFromWithOptions(step.Live, client.MergeFromWithOptimisticLock{}), client.FieldOwner(applyset.Tool)))
}
