package machinepoolcounts

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
)

// requestRecount annotates the AzureMachinePool, unless it is paused or belongs to another shard.
func (r *Reconciler) requestRecount(ctx context.Context, machinePool *clusterv1.MachinePool) error {
	key := client.ObjectKey{Namespace: machinePool.Namespace, Name: machinePool.Spec.Template.Spec.InfrastructureRef.Name}
	pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, r.deps.Client, key)
	if pool == nil || capi.IsDeleting(pool) || capi.IsPaused(pool, nil) {
		return err
	}
	now := time.Now().UTC().Format(time.RFC3339Nano)
	return reconcile.Patch(ctx, r.deps.Client, pool, func() {
		metav1.SetMetaDataAnnotation(&pool.ObjectMeta, infrav1.RecountAnnotation, now)
	})
}
