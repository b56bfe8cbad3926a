package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

const azureJSONSuffix = "-azure-json"

// writeAzureJSON comes before all else, because the bootstrap data is made from it.
// A Secret of that name that is not the pool's is the user's choice.
func (p *poolPass) writeAzureJSON(ctx context.Context, principal model.Principal) error {
	data, err := p.AzureJSON(principal)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{Data: data, ObjectMeta: metav1.ObjectMeta{
		Namespace:       p.Pool.Namespace,
		Name:            p.Pool.Name + azureJSONSuffix,
		Labels:          map[string]string{clusterv1.ClusterNameLabel: p.cluster.Name, p.cluster.Name: "owned"},
		OwnerReferences: []metav1.OwnerReference{capi.NewOwnerRef(p.Pool, p.Kinds.Pool, true)},
	}}
	ours := true
	err = p.Secrets.Ensure(ctx, secret, func(have *corev1.Secret) bool {
		ours = p.ownsSecret(have)
		return ours
	})
	if err != nil {
		return err
	}
	p.azureJSONCurrent = true
	p.passwordWithheld = ours && p.WithholdsPassword(principal)
	return nil
}

// reportAzureJSON leaves Ready alone, because most VMs never call Azure with this file.
func (p *poolPass) reportAzureJSON(conditions *status.Conditions) {
	switch {
	case p.passwordWithheld:
		identity := p.access.IdentityRef
		message := fmt.Sprintf("new VMs get no password in the Secret %s, because the identity's Secret is in another "+
			"namespace. If they call Azure, give them a managed identity in spec.identity, or annotate the "+
			"AzureClusterIdentity %s/%s with %s=true",
			p.Pool.Name+azureJSONSuffix, identity.Namespace, identity.Name, infrav1.AllowSecretCopyAnnotation)
		conditions.Warn(infrav1.AzureJSONComplete, metav1.ConditionFalse, "PasswordWithheld", message)
	case p.azureJSONCurrent:
		conditions.Remove(infrav1.AzureJSONComplete)
	}
}

func (p *poolPass) ownsSecret(secret *corev1.Secret) bool {
	return capi.OwnerRef(secret, p.Kinds.Pool).Name == p.Pool.Name
}

// revokePassword takes the password out of azure.json if the namespace may no longer have it. It covers every
// reconcile that ends before writeAzureJSON, such as that of a paused pool or of one that has lost its identity.
func (p *poolPass) revokePassword(ctx context.Context) error {
	if p.azureJSONCurrent {
		return nil
	}
	secret, err := p.Secrets.Get(ctx, client.ObjectKey{Namespace: p.Pool.Namespace, Name: p.Pool.Name + azureJSONSuffix})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	data, hadPassword := scaleset.WithoutPassword(secret.Data)
	if !hadPassword || !p.ownsSecret(secret) {
		return nil
	}
	allowed, err := p.mayKeepPassword(ctx)
	if err != nil {
		return err
	}
	if allowed {
		// No event tells of a change to the namespace's labels, or to one of CAPZ's identities.
		return reconcile.Wait(p.Intervals.Sync, "", "checking again whether the namespace may hold the password")
	}
	secret = secret.DeepCopy()
	err = reconcile.Patch(ctx, p.Client, secret, func() { secret.Data = data })
	return client.IgnoreNotFound(err)
}

// mayKeepPassword asks both the identity that the pool last used and the one that it names now, since the password
// may be either's.
func (p *poolPass) mayKeepPassword(ctx context.Context) (bool, error) {
	for _, access := range []*infrav1.Access{p.Pool.Status.Access, p.access} {
		if access == nil {
			continue
		}
		allowed, err := p.Sites.MayCopySecret(ctx, access.IdentityRef, p.Pool.Namespace)
		if !allowed {
			return false, err
		}
	}
	return true, nil
}
