// Package reconcile makes the objects in a scope, which is a namespace and a selector, match a list.
//
// A run lists the scope, writes each desired object that differs, and prunes only if every write succeeded. The
// server adds defaults, so a stored object need not equal the desired one. The run therefore records which stored
// body each write led to, in a base.History, and the next run skips a write that would lead to the same body.
// Each write and deletion names the version that was read, and is retried on a fresh read after a conflict.
package reconcile

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/retry"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	soloerrors "github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/base"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// Transition decides whether to write desired over original. Both are copies.
type Transition func(original, desired metav1.Object) (bool, error)

// run is one call of Run.
type run struct {
	base.Source
	base.Listing
	ctx        context.Context
	transition Transition
	// previous and results are the history from the last run and for the next.
	previous, results map[store.Key]base.Result
}

// transitionError marks a transition's error, which ends the run.
type transitionError struct{ error }

// Run writes what differs, and then, if all of that went well, deletes what is not desired. It does not change desired.
func Run(
	source base.Source, history *base.History, namespace string, desired []metav1.Object,
	transition Transition, opts clients.ListOpts,
) error {
	opts = opts.WithDefaults()
	listing, err := source.List(namespace, opts)
	if err != nil {
		return err
	}
	scope := listing.Namespace + "/" + listing.Selector.String()
	r := &run{
		Source: source, Listing: listing, ctx: opts.Ctx, transition: transition,
		previous: history.Load(scope), results: make(map[store.Key]base.Result, len(desired)),
	}
	targets, keys, err := r.prepare(desired, opts)
	if err != nil {
		return err
	}
	defer history.Store(scope, r.results)
	// After a failed write, an object that looks stale may be all that does its successor's job.
	err = r.writeAll(targets)
	if err != nil {
		return err
	}
	return r.pruneAllBut(keys)
}

func (r *run) writeAll(targets []target) error {
	var errs []error
	for _, t := range targets {
		key := store.KeyOf(t.desired)
		err := r.retry(key, t.listed, func(live *store.Entry) error { return r.write(t.desired, live) })
		stop, aborted := errors.AsType[transitionError](err)
		if aborted {
			err = stop.error
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("reconciling %s: %w", key, err))
			if aborted || r.ctx.Err() != nil {
				break
			}
		}
	}
	return errors.Join(errs...)
}

func (r *run) pruneAllBut(keys sets.Set[store.Key]) error {
	var errs []error
	for entry := range r.Known.In(r.Namespace) {
		if keys.Has(entry.Key) {
			continue
		}
		err := r.retry(entry.Key, entry, func(live *store.Entry) error { return r.prune(entry, live) })
		if err != nil {
			errs = append(errs, fmt.Errorf("pruning %s: %w", entry.Key, err))
			if r.ctx.Err() != nil {
				break
			}
		}
	}
	return errors.Join(errs...)
}

// retry calls act with the listed entry, and after each conflict with a fresh one. The entry is nil for an absent
// object.
func (r *run) retry(key store.Key, listed *store.Entry, act func(live *store.Entry) error) error {
	var err error
	for backoff, live := retry.DefaultBackoff, listed; ; {
		err = act(live)
		if !isConflict(err) || backoff.Steps == 1 {
			return err
		}
		select {
		case <-r.ctx.Done():
			return r.ctx.Err()
		case <-time.After(backoff.Step()):
		}
		if live, err = r.read(key); err != nil {
			return err
		}
	}
}

// isConflict reports whether an object was changed or deleted after it was read.
func isConflict(err error) bool {
	return soloerrors.IsResourceVersion(err) || errors.Is(err, soloerrors.ErrNotExist)
}

func (r *run) read(key store.Key) (*store.Entry, error) {
	resource, err := r.Client.Read(key.Namespace, key.Name, clients.ReadOpts{Ctx: r.ctx})
	if soloerrors.IsNotExist(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return r.Entry(resource)
}

// prune deletes an object only while it is selected, and is the one that was listed.
// An empty selector does not say which objects are the program's, so the back end must know that it wrote the object.
func (r *run) prune(listed, live *store.Entry) error {
	if live == nil || live.Object.GetUID() != listed.Object.GetUID() {
		return nil
	}
	if !live.Matches(r.Selector) || live.Object.GetDeletionTimestamp() != nil {
		return nil
	}
	foreign := base.Result{ForeignVersion: live.Object.GetResourceVersion()}
	if previous, found := r.previous[live.Key]; found && previous == foreign {
		r.results[live.Key] = foreign
		return nil
	}
	err := r.Client.Delete(live.Namespace, live.Name, clients.DeleteOpts{
		Ctx: r.ctx, IgnoreNotExist: true, OnlyIfWritten: r.Selector.Empty(),
		Preconditions: metav1.Preconditions{
			UID: new(live.Object.GetUID()), ResourceVersion: new(live.Object.GetResourceVersion()),
		},
	})
	if errors.Is(err, soloerrors.ErrNotWritten) {
		r.results[live.Key] = foreign
		return nil
	}
	return err
}
