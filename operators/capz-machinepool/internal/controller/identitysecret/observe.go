package identitysecret

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identityusers"
)

// observation is a Secret, and the pools and control planes that need it.
type observation struct {
	secret *corev1.Secret
	users  identityusers.Users
}

// getSecret returns nil for a Secret that does not exist, or is outside the operator's namespace.
func (r *Reconciler) getSecret(ctx context.Context, key client.ObjectKey) (*corev1.Secret, error) {
	if key.Name == "" || r.deps.Namespace != "" && key.Namespace != r.deps.Namespace {
		return nil, nil
	}
	secret, err := r.deps.Secrets.Get(ctx, key)
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return secret.DeepCopy(), nil
}

func (r *Reconciler) observe(ctx context.Context, secret *corev1.Secret) (observation, error) {
	key := client.ObjectKeyFromObject(secret)
	identities, err := r.deps.Sites.IdentitiesWithSecret(ctx, key)
	if err != nil {
		return observation{}, err
	}
	users, err := identityusers.Find(ctx, r.deps, identities...)
	if err != nil {
		return observation{}, err
	}
	if len(users.Active) == 0 && controllerutil.ContainsFinalizer(secret, infrav1.InUseFinalizer) {
		users.Active, err = identityusers.OfLostIdentities(ctx, r.deps, key)
	}
	return observation{secret: secret, users: users}, err
}
