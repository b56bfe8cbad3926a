package azuremachinepool

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

const azureJSONSuffix = "-azure-json"

// azureJSONState is what a reconcile knows of the Secret POOL-azure-json.
type azureJSONState struct {
	// current says that the reconcile has brought the Secret up to date.
	current bool
	// withheldBy names the identity whose password the Secret lacks, because this namespace may not have a copy.
	withheldBy *infrav1.IdentityReference
}

// writeAzureJSON does not wait for the scale set to be read, because the bootstrap data is made from this Secret.
// A Secret of that name that the pool does not own is the user's choice, and is left as it is.
func (r *Reconciler) writeAzureJSON(ctx context.Context, conn connection) (azureJSONState, error) {
	pool, clusterName := conn.request.Pool, conn.cluster.Name
	data, err := conn.request.AzureJSON(conn.principal)
	if err != nil {
		return azureJSONState{}, err
	}
	secret := &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace:       pool.Namespace,
		Name:            pool.Name + azureJSONSuffix,
		Labels:          map[string]string{clusterv1.ClusterNameLabel: clusterName, clusterName: "owned"},
		OwnerReferences: []metav1.OwnerReference{capi.NewOwnerRef(pool, r.deps.Kinds.Pool, true)},
	}}
	owned := true
	err = r.deps.Secrets.Ensure(ctx, secret, func(existing *corev1.Secret) bool {
		owned = r.ownsSecret(pool, existing)
		return owned
	})
	if err != nil {
		return azureJSONState{}, err
	}
	written := azureJSONState{current: true}
	if owned && conn.request.WithholdsPassword(conn.principal) {
		written.withheldBy = &conn.access.IdentityRef
	}
	return written, nil
}

func (r *Reconciler) ownsSecret(pool *infrav1.AzureMachinePool, secret *corev1.Secret) bool {
	return capi.OwnerRef(secret, r.deps.Kinds.Pool).Name == pool.Name
}

// revokePassword is for every reconcile that does not write azure.json, such as that of a paused pool or of one that
// has lost its identity. Access is the one that the network names now, or nil if that is unknown.
func (r *Reconciler) revokePassword(ctx context.Context, scope *poolScope, access *infrav1.Access) {
	kept, err := r.removePasswordUnlessAllowed(ctx, scope.Object, access)
	if kept {
		// No event reports a change to the namespace's labels, or to one of CAPZ's identities.
		scope.RequeueAfter(r.deps.Intervals.Sync)
	}
	// A failure is retried, but neither shows in the status nor holds up a deletion.
	scope.AfterWrite(func(context.Context, error) error { return err })
}

// removePasswordUnlessAllowed reports whether azure.json has a password that the namespace may keep.
func (r *Reconciler) removePasswordUnlessAllowed(
	ctx context.Context, pool *infrav1.AzureMachinePool, access *infrav1.Access,
) (kept bool, err error) {
	secret, err := r.deps.Secrets.Get(ctx, client.ObjectKey{Namespace: pool.Namespace, Name: pool.Name + azureJSONSuffix})
	if err != nil {
		return false, client.IgnoreNotFound(err)
	}
	data, hadPassword := scaleset.WithoutPassword(secret.Data)
	if !hadPassword || !r.ownsSecret(pool, secret) {
		return false, nil
	}
	// The password may be that of the identity that the pool last used, or of the one that it names now.
	allowed, err := r.mayKeepPassword(ctx, pool.Namespace, pool.Status.Access, access)
	if err != nil || allowed {
		return allowed, err
	}
	secret = secret.DeepCopy()
	err = reconcile.Patch(ctx, r.deps.Client, secret, func() { secret.Data = data })
	return false, client.IgnoreNotFound(err)
}

func (r *Reconciler) mayKeepPassword(ctx context.Context, namespace string, accesses ...*infrav1.Access) (bool, error) {
	for _, access := range accesses {
		if access == nil {
			continue
		}
		allowed, err := r.deps.Sites.MayCopySecret(ctx, access.IdentityRef, namespace)
		if !allowed {
			return false, err
		}
	}
	return true, nil
}
