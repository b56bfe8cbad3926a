// Package secrets reads Secrets without keeping every Secret of the cluster in memory: only their names and versions are watched.
package secrets

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/reconcile"
)

// +kubebuilder:rbac:namespace=watched,groups="",resources=secrets,verbs=get;list;watch;create;patch

// Metadata returns the object to watch.
func Metadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// NarrowCache drops annotations, in which kubectl apply leaves a copy of the data.
func NarrowCache(options *manager.Options) {
	options.Cache.ByObject[Metadata()] = cache.ByObject{Transform: func(object any) (any, error) {
		if secret, ok := object.(metav1.Object); ok {
			secret.SetAnnotations(nil)
			secret.SetManagedFields(nil)
		}
		return object, nil
	}}
}

// Store remembers the Secrets that are used, until the watch shows another version.
type Store struct {
	client client.Client
	live   client.Reader
	used   *lru.Cache
}

// NewStore takes the manager's client, and a reader with no cache.
func NewStore(c client.Client, live client.Reader) *Store {
	return &Store{client: c, live: live, used: lru.New(2000)}
}

// Get returns a Secret that the caller must not change.
func (s *Store) Get(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	watched := Metadata()
	if known, found := s.used.Get(key); found && s.client.Get(ctx, key, watched) == nil && known.(*corev1.Secret).ResourceVersion == watched.ResourceVersion {
		return known.(*corev1.Secret), nil
	}
	secret := &corev1.Secret{}
	if err := s.live.Get(ctx, key, secret); err != nil {
		s.used.Remove(key)
		return nil, err
	}
	secret.ManagedFields = nil
	s.used.Add(key, secret)
	return secret, nil
}

// Ensure creates the Secret. If it exists, it is given the wanted data where mayChange says so, and is otherwise left as it is.
func (s *Store) Ensure(ctx context.Context, want *corev1.Secret, mayChange func(*corev1.Secret) bool) error {
	have, err := s.Get(ctx, client.ObjectKeyFromObject(want))
	if client.IgnoreNotFound(err) != nil {
		return err
	} else if err != nil {
		return s.client.Create(ctx, want)
	}
	if !mayChange(have) || maps.EqualFunc(have.Data, want.Data, slices.Equal) {
		return nil
	}
	have = have.DeepCopy()
	return reconcile.Patch(ctx, s.client, have, func() { have.Data = want.Data })
}
