package kube

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// catchUpTimeout is how long a read waits for the cache to show this process's writes.
const catchUpTimeout = 2 * time.Second

// position is what the server held at a version.
type position struct {
	set     store.Set
	version string
}

// write is a change that this process has made. For a deletion, the version is one that the object had before.
type write struct {
	key     store.Key
	uid     types.UID
	version string
	deleted bool
	serial  int
}

func (p position) shows(w write) bool {
	if p.version == "" {
		return false
	}
	// An aggregated server's versions may have no order, and then there is nothing to wait for.
	if order, err := resourceversion.CompareResourceVersion(p.version, w.version); err == nil && order < 0 {
		return false
	}
	entry := p.set.Get(w.key)
	return !w.deleted || entry == nil || entry.Object.GetUID() != w.uid || entry.Object.GetDeletionTimestamp() != nil
}

// cache is an informer's feed, and the writes that it has yet to show.
type cache struct {
	feed store.Feed
	// attempted is closed once the feed is full or has failed.
	attempted chan struct{}
	once      sync.Once

	mu      sync.Mutex
	at      position
	pending []write
	serial  int
}

func (c *cache) advance(at position) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.at, c.pending = at, slices.DeleteFunc(c.pending, at.shows)
	c.feed.Publish(at.set)
	c.once.Do(func() { close(c.attempted) })
}

func (c *cache) fail(err error) {
	c.feed.Fail(err)
	c.once.Do(func() { close(c.attempted) })
}

func (c *cache) filled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.at.version != ""
}

func (c *cache) expect(w write) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.at.shows(w) {
		c.serial++
		w.serial = c.serial
		c.pending = append(c.pending, w)
	}
}

// read waits for the first fill, and then for the writes made before the call. If those take too long, current is
// false.
func (c *cache) read(ctx context.Context) (set store.Set, current bool, err error) {
	select {
	case <-ctx.Done():
		return set, false, ctx.Err()
	case <-c.attempted:
	}
	waiting, cancel := context.WithTimeout(ctx, catchUpTimeout)
	defer cancel()
	wake := make(chan struct{}, 1)
	c.feed.Notify(waiting, wake)

	c.mu.Lock()
	last := c.serial
	c.mu.Unlock()
	for {
		c.mu.Lock()
		set, err = c.feed.Read()
		current = len(c.pending) == 0 || c.pending[0].serial > last
		c.mu.Unlock()
		if current || err != nil {
			return set, current, err
		}
		select {
		case <-waiting.Done():
			return set, false, ctx.Err()
		case <-wake:
		}
	}
}
