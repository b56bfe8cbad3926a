package memory

import (
	"context"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/local"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

// table is the local.Storage of one kind.
type table struct {
	sync.Mutex
	feed store.Feed
	set  store.Set
	// managed is apart, since entries have no managedFields.
	managed map[store.Key][]metav1.ManagedFieldsEntry
	// version counts for the whole table, so an object that is made again repeats none.
	version uint64
}

func newTable() *table { return &table{managed: map[store.Key][]metav1.ManagedFieldsEntry{}} }

func (t *table) Load(key store.Key) (metav1.Object, error) {
	entry := t.set.Get(key)
	if entry == nil {
		return nil, key.NotExist()
	}
	o := kind.Clone(entry.Object)
	o.SetManagedFields(t.managed[key])
	return o, nil
}

func (t *table) Save(o metav1.Object) error {
	t.version++
	o.SetResourceVersion(strconv.FormatUint(t.version, 10))
	t.managed[store.KeyOf(o)] = o.GetManagedFields()
	t.set = t.set.With(store.NewEntry(kind.Clone(o)))
	t.feed.Publish(t.set)
	return nil
}

func (t *table) Remove(key store.Key) error {
	delete(t.managed, key)
	t.set = t.set.Without(key)
	t.feed.Publish(t.set)
	return nil
}

type backend struct {
	local.Objects
	feed *store.Feed
}

func (b backend) List(ctx context.Context, _ string, _ labels.Selector) (store.Set, error) {
	set, _ := b.feed.Read()
	return set, ctx.Err()
}

func (b backend) Follow(ctx context.Context, _ string, _ time.Duration) (*store.Feed, error) {
	return b.feed, ctx.Err()
}
