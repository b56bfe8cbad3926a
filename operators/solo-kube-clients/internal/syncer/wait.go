package syncer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/ready"
)

// waitTimeout bounds the waits inside a sync, which holds its set's lock.
const waitTimeout = time.Minute

// Unready is an object that does not work yet, or one that was pruned and is still there.
type Unready struct {
	plan.Step
	State  ready.State
	Detail string
}

// Err names the object and why it is not ready.
func (u Unready) Err() error { return stepError(u.Step, errors.New(u.Detail)) }

// Check returns what is not ready after a plan has been carried out, the worst first.
func (s *Syncer) Check(ctx context.Context, p plan.Plan) ([]Unready, error) {
	deleted := slices.DeleteFunc(slices.Clone(p.Prunes), func(s plan.Step) bool { return s.Action != plan.Prune })
	steps := slices.Concat(p.Applies, deleted)
	if !p.Writes() {
		return s.findUnready(steps, p.Observed.Objects), nil
	}
	return s.check(ctx, steps)
}

func (s *Syncer) check(ctx context.Context, steps []plan.Step) ([]Unready, error) {
	var wanted []*unstructured.Unstructured
	for _, step := range steps {
		if step.Action != plan.Prune {
			wanted = append(wanted, step.Desired.Object)
		}
	}
	live, err := s.Cluster.Find(ctx, wanted, s.Set, nil)
	if err != nil {
		return nil, err
	}
	s.jobs.observe(ctx, s.Cluster, wanted, live)
	// Pruned objects are read one at a time, because a list would fail once their CRD has gone too.
	for _, step := range steps {
		if step.Action == plan.Prune {
			live[step.Key], err = s.Cluster.Read(ctx, step.Live.GroupVersionKind(), step.Key.Namespace, step.Key.Name)
			if err != nil && !meta.IsNoMatchError(err) {
				return nil, err
			}
		}
	}
	return s.findUnready(steps, live), nil
}

func (s *Syncer) findUnready(steps []plan.Step, objects cluster.Objects) (unready []Unready) {
	for _, step := range steps {
		u := Unready{Step: step}
		switch live := objects[step.Key]; {
		case step.Action == plan.Prune:
			if live != nil && live.GetUID() == step.Live.GetUID() {
				u.State, u.Detail = ready.Pending, fmt.Sprintf("still being deleted, with the finalizers %v", live.GetFinalizers())
			}
		case live != nil:
			u.State, u.Detail = ready.Of(live)
		case !plan.DeletesItself(step.Desired.Object):
			u.State, u.Detail = ready.Failed, "it has been deleted"
		case step.JobFailed || s.jobs.hasFailed(step.Desired.Object):
			u.State, u.Detail = ready.Failed, plan.JobFailedAndGone
		}
		if u.State != ready.Ready {
			unready = append(unready, u)
		}
	}
	slices.SortStableFunc(unready, func(a, b Unready) int { return int(b.State - a.State) })
	return unready
}

// Wait returns nil once Check finds nothing. It returns at once for an object that has failed.
func (s *Syncer) Wait(ctx context.Context, p plan.Plan) error {
	unready, err := s.Check(ctx, p)
	if err != nil {
		return err
	}
	return s.awaitReady(ctx, unready)
}

func (s *Syncer) awaitReady(ctx context.Context, unready []Unready) error {
	return poll(ctx, func() (bool, error) {
		steps := make([]plan.Step, len(unready))
		for i, u := range unready {
			steps[i] = u.Step
		}
		// What is being waited for may be the API server's own network, so a failed read is tried again.
		if now, err := s.check(ctx, steps); err == nil {
			unready = now
		}
		if len(unready) == 0 {
			return true, nil
		}
		s.Reporter.Progress(fmt.Sprintf("%d not ready: %s: %s", len(unready), unready[0].Key, unready[0].Detail))
		var failed, all error
		for _, u := range unready {
			all = errors.Join(all, u.Err())
			if u.State == ready.Failed {
				failed = all
			}
		}
		if failed != nil {
			return true, failed
		}
		return false, all
	})
}

// poll calls check until it is done, and returns its last error, with the context's if that ends first.
func poll(ctx context.Context, check func() (done bool, err error)) error {
	for interval := 20 * time.Millisecond; ; interval = min(2*interval, time.Second) {
		done, err := check()
		if done {
			return err
		}
		select {
		case <-ctx.Done():
			return errors.Join(context.Cause(ctx), err)
		case <-time.After(interval):
		}
	}
}

func (s *Syncer) awaitGone(ctx context.Context, step plan.Step) error {
	timeoutErr := errors.New("the old one is still being deleted; look at its finalizers")
	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(s.DeletionTimeout, waitTimeout), timeoutErr)
	defer cancel()
	return poll(ctx, func() (bool, error) {
		live, err := s.Cluster.Read(ctx, step.Live.GroupVersionKind(), step.Key.Namespace, step.Key.Name)
		return err == nil && (live == nil || live.GetUID() != step.Live.GetUID()), nil
	})
}

// awaitServed waits for a CRD only if the plan writes objects of its kind.
func (e *execution) awaitServed(ctx context.Context, crd plan.Step) error {
	kind := plan.KindDefinedBy(crd.Desired.Object)
	users := slices.DeleteFunc(slices.Clone(e.plan.Applies), func(s plan.Step) bool {
		return s.Key.GroupKind != kind || !s.Action.Writes()
	})
	if len(users) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeoutCause(ctx, waitTimeout, errors.New("it is not established"))
	defer cancel()
	err := poll(ctx, func() (bool, error) {
		unready, err := e.syncer.check(ctx, []plan.Step{crd})
		if len(unready) > 0 {
			return unready[0].State == ready.Failed, errors.New(unready[0].Detail)
		}
		for _, user := range users {
			if _, unserved := e.syncer.Cluster.Namespaced(user.Desired.Object.GroupVersionKind()); unserved != nil {
				return false, errors.Join(unserved, e.syncer.Cluster.Rediscover())
			}
		}
		return err == nil, err
	})
	if err != nil {
		return stepError(crd, err)
	}
	return nil
}
