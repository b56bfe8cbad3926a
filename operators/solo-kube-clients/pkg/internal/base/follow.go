package base

import (
	"context"
	"errors"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/resources"
)

var errEnded = errors.New("the base client ended its watch")

// follow returns a full feed.
func (s Source) follow(namespace string, opts clients.WatchOpts) (*store.Feed, error) {
	if c, ok := s.builtIn(); ok {
		return c.backend.Follow(opts.Ctx, namespace, opts.RefreshRate)
	}
	lists, errs, err := s.Client.Watch(namespace, opts)
	if err != nil {
		return nil, err
	}
	r := &relay{Source: s, lists: lists, errs: errs}
	if err := r.next(opts.Ctx); err != nil {
		return nil, err
	}
	go func() {
		for opts.Ctx.Err() == nil && r.lists != nil {
			if err := r.next(opts.Ctx); err != nil {
				r.feed.Fail(err)
			}
		}
	}()
	return &r.feed, nil
}

// relay fills a feed from the channels of a client that is not this library's.
type relay struct {
	Source
	lists <-chan resources.ResourceList
	errs  <-chan error
	feed  store.Feed
}

// next publishes one list, or returns one error.
func (r *relay) next(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err, open := <-r.errs:
			if err != nil {
				return err
			}
			if !open {
				r.errs = nil
			}
		case list, open := <-r.lists:
			if !open {
				r.lists = nil
				return errEnded
			}
			set, err := r.index(list)
			if err == nil {
				old, _ := r.feed.Read()
				r.feed.Publish(old.Become(set))
			}
			return err
		}
	}
}
