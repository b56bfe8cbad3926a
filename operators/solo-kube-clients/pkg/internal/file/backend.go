package file

import (
	"context"
	"path/filepath"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/local"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// folder is what all of this process's clients of one root share, whichever factory made them.
type folder struct {
	sync.Mutex
	root    string
	written store.Signal
	// lastRemoved is the highest version that a deleted object had. A new object starts above it, so that a copy of
	// the deleted one cannot overwrite its successor.
	lastRemoved uint64
}

var folders sync.Map

type backend struct {
	local.Objects
	storage storage
}

// New returns the back end of a kind.
func New(k *kind.Kind, root string) (store.Backend, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	f, _ := folders.LoadOrStore(root, &folder{root: root})
	s := storage{f.(*folder), k}
	return backend{local.Objects{Kind: k, Storage: s}, s}, nil
}

func (b backend) List(ctx context.Context, namespace string, _ labels.Selector) (store.Set, error) {
	return (&scanner{storage: b.storage, namespace: namespace}).scan(ctx)
}

func (b backend) Follow(ctx context.Context, namespace string, refresh time.Duration) (*store.Feed, error) {
	written := make(chan struct{}, 1)
	b.storage.written.Notify(ctx, written)
	s, feed := &scanner{storage: b.storage, namespace: namespace}, &store.Feed{}
	set, err := s.scan(ctx)
	if err != nil {
		return nil, err
	}
	feed.Publish(set)
	go func() {
		for tick := time.Tick(refresh); ; {
			select {
			case <-ctx.Done():
				return
			case <-written:
			case <-tick:
			}
			if set, err := s.scan(ctx); err != nil {
				feed.Fail(err)
			} else {
				feed.Publish(set)
			}
		}
	}()
	return feed, nil
}
