package antreainstall

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// This file is the part of observe that reads objects which Antrea depends on, and which are not in its manifest.
// Most installs need none of these reads.

// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=antrea-ipsec,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,resourceNames=antrea-install-ipsec-salt,verbs=get;create;patch
// +kubebuilder:rbac:groups=crd.antrea.io,resources=ippools,verbs=list

const (
	// caConfigMap is where Antrea's controller publishes its CA, as caKey.
	caConfigMap = "antrea-ca"
	caKey       = "ca.crt"
	// listTimeout bounds a list that waits for a conversion webhook.
	listTimeout  = 10 * time.Second
	listPageSize = 500
)

// KeyCache configures the cache of the Secret with the IPsec key. It only wakes the controller, so it keeps no value.
func KeyCache() cache.ByObject {
	return cache.ByObject{
		Field: fields.OneTermEqualSelector("metadata.name", release.IPsecName),
		Transform: func(object any) (any, error) {
			if secret, isSecret := object.(*corev1.Secret); isSecret {
				secret.Data, secret.Annotations, secret.ManagedFields = nil, nil, nil
			}
			return object, nil
		},
	}
}

// observeDependencies returns the observed cluster with its IPsec key, its stranded CRDs and its CA.
func (r *Reconciler) observeDependencies(ctx context.Context, observed observation) (plan.Cluster, error) {
	cluster, planner := observed.cluster, r.planner(observed.manifests)
	needsKey, err := planner.NeedsKey(cluster.State, observed.candidate)
	if err != nil {
		return cluster, err
	}
	if needsKey {
		cluster.Key, err = r.observeKey(ctx, cluster.Namespace)
		if err != nil {
			return cluster, err
		}
	}

	kinds, err := planner.StrandedKinds(cluster)
	if err != nil {
		return cluster, err
	}
	cluster.Stranded = map[string]plan.Listing{}
	for crd, kind := range kinds {
		cluster.Stranded[crd] = r.countObjects(ctx, kind)
	}

	if len(cluster.LackingCA()) > 0 {
		var published corev1.ConfigMap
		err := r.live.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: caConfigMap}, &published)
		if client.IgnoreNotFound(err) != nil {
			return cluster, fmt.Errorf("reading the ConfigMap %s: %w", caConfigMap, err)
		}
		cluster.CA = published.Data[caKey]
	}
	return cluster, nil
}

func (r *Reconciler) observeKey(ctx context.Context, namespace string) (plan.ObservedKey, error) {
	key, err := r.readSecret(ctx, client.ObjectKey{Namespace: namespace, Name: release.IPsecName}, "psk")
	if err != nil {
		return plan.ObservedKey{}, err
	}
	salt, err := r.readSecret(ctx, client.ObjectKey{Namespace: namespace, Name: render.SaltName}, render.SaltKey)
	if err != nil {
		return plan.ObservedKey{}, err
	}
	return plan.NewObservedKey(key, salt, []byte(rand.Text())), nil
}

// readSecret returns one value of a Secret, or nil if either is missing.
func (r *Reconciler) readSecret(ctx context.Context, name client.ObjectKey, key string) ([]byte, error) {
	var secret corev1.Secret
	if err := r.live.Get(ctx, name, &secret); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading the Secret %s: %w", name, err)
	}
	return secret.Data[key], nil
}

// countObjects reads every object of a kind, because any one of them may fail to be converted.
func (r *Reconciler) countObjects(ctx context.Context, kind schema.GroupVersionKind) (listing plan.Listing) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var page metav1.PartialObjectMetadataList
	for {
		page.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		listing.Err = r.live.List(ctx, &page, client.Limit(listPageSize), client.Continue(page.Continue))
		listing.Count += len(page.Items)
		if listing.Err != nil || page.Continue == "" {
			return listing
		}
	}
}

// addCA patches the CA in under a field manager of its own, so that the next apply does not remove it.
// The lock keeps it from replacing a CA that Antrea's controller has just written.
func (r *Reconciler) addCA(ctx context.Context, action plan.Apply) error {
	patch := client.MergeFromWithOptions(action.Live, client.MergeFromWithOptimisticLock{})
	return r.applier.Client.Patch(ctx, action.Desired, patch, client.FieldOwner(render.OwnerValue+"-ca"))
}
