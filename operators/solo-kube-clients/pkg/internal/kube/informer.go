package kube

import (
	"context"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// informer keeps a cache current. client-go's own retries a refused connection in silence,
// where a caller here has to learn that its cache cannot fill.
type informer struct {
	cache
	api       api
	namespace string
	stop      context.CancelFunc
	// users is guarded by the cluster's lock.
	users int
}

func startInformer(a api, namespace string) *informer {
	ctx, stop := context.WithCancel(context.Background())
	i := &informer{api: a, namespace: namespace, stop: stop}
	i.attempted = make(chan struct{})
	go i.run(ctx)
	return i
}

func (i *informer) run(ctx context.Context) {
	fresh := wait.Backoff{
		Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 20 * time.Second,
	}
	for backoff := fresh; ctx.Err() == nil; {
		start := time.Now()
		// An expired version is routine, and the next list replaces it.
		if err := i.listAndWatch(ctx); !apierrors.IsResourceExpired(err) && !apierrors.IsGone(err) {
			i.fail(err)
		}
		if time.Since(start) > time.Minute {
			backoff = fresh
		}
		sleep(ctx, backoff.Step())
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

func (i *informer) listAndWatch(ctx context.Context) error {
	listed, err := i.api.list(ctx, i.namespace, labels.Everything())
	if err != nil {
		return err
	}
	set, _ := i.feed.Read()
	for at := (position{set.Become(listed.set), listed.version}); ; {
		earliest := time.Now().Add(time.Second)
		if at, err = i.watch(ctx, at); err != nil {
			return fmt.Errorf("watching %s: %w", i.api.kind.Resource.GroupResource(), err)
		}
		// A proxy that drops every watch at once must not cause a hot loop.
		sleep(ctx, time.Until(earliest))
	}
}

// watch follows one stream to its end.
func (i *informer) watch(ctx context.Context, at position) (position, error) {
	// The server should end it first, but a connection can die unnoticed.
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+time.Minute)
	defer cancel()
	stream, err := i.api.watch(ctx, i.namespace, at.version)
	if err != nil {
		return at, err
	}
	defer stream.Stop()
	// Only now is the list known to stay current.
	i.advance(at)
	for event := range stream.ResultChan() {
		if event.Type == watch.Error {
			return at, apierrors.FromObject(event.Object)
		}
		o, err := i.api.decode(event.Object)
		if err != nil {
			return at, err
		}
		at.version = o.GetResourceVersion()
		switch event.Type {
		case watch.Added, watch.Modified:
			at.set = at.set.With(store.NewEntry(o))
		case watch.Deleted:
			at.set = at.set.Without(store.KeyOf(o))
		}
		i.advance(at)
	}
	return at, nil
}
