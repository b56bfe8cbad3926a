package site

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
)

// SecretKey names the Secret that holds the identity's password. It is zero for a type that has none.
func (i Identity) SecretKey() client.ObjectKey {
	if i.Spec.Type != infrav1.ServicePrincipal && i.Spec.Type != infrav1.ManualServicePrincipal {
		return client.ObjectKey{}
	}
	return client.ObjectKey{
		Namespace: cmp.Or(i.Spec.ClientSecret.Namespace, i.Key.Namespace),
		Name:      i.Spec.ClientSecret.Name,
	}
}

// password reads the identity's Secret, and adds the finalizer that holds it.
func (f Finder) password(ctx context.Context, identity Identity) (string, error) {
	key := identity.SecretKey()
	secret, err := f.Secrets.Get(ctx, key)
	if isMissing(err) {
		return "", reconcile.NeedsUser(IdentityNotFound,
			"there is no Secret %s for the AzureClusterIdentity %s: create it", key, identity.Key)
	} else if err != nil {
		return "", fmt.Errorf("reading the Secret %s of the AzureClusterIdentity %s: %w", key, identity.Key, err)
	}
	// A Secret that was made from a file often ends in a newline.
	password := strings.TrimSpace(string(secret.Data["clientSecret"]))
	if password == "" {
		return "", reconcile.NeedsUser(
			identityInvalid,
			"the Secret %s has no key clientSecret: put the password there",
			key,
		)
	}
	if identity.Deleting || capi.IsMoved(secret) {
		return password, nil
	}
	if err := f.Secrets.Hold(ctx, secret); err != nil {
		return "", fmt.Errorf("adding a finalizer to the Secret %s: %w", key, err)
	}
	return password, nil
}

// MayCopySecret reports whether the namespace may hold a copy of an identity's password. It may not if the identity
// has gone, or no longer allows the namespace.
func (f Finder) MayCopySecret(ctx context.Context, ref infrav1.IdentityReference, namespace string) (bool, error) {
	identity, object, err := f.usableIdentity(ctx, ref, namespace)
	if reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	return mayCopySecret(identity, object, namespace), nil
}

// mayCopySecret reads an annotation and not a field, so that CAPZ's identities can allow copies too.
func mayCopySecret(identity Identity, object client.Object, namespace string) bool {
	return identity.SecretKey().Namespace == namespace ||
		object.GetAnnotations()[infrav1.AllowSecretCopyAnnotation] == "true"
}

// IdentitiesWithSecret returns the identities of both groups whose password is in the Secret. It reads past the cache.
func (f Finder) IdentitiesWithSecret(ctx context.Context, secret client.ObjectKey) (identities []Identity, err error) {
	var own infrav1.AzureClusterIdentityList
	err = f.Live.List(ctx, &own, client.InNamespace(secret.Namespace))
	if err != nil && !isMissing(err) {
		return nil, fmt.Errorf("listing AzureClusterIdentities: %w", err)
	}
	for _, item := range own.Items {
		identities = append(identities, NewIdentity(f.Group, &item, item.Spec))
	}
	if f.Group != infrav1.CAPZGroup {
		var capzList capz.AzureClusterIdentityList
		err = f.Live.List(ctx, &capzList, client.InNamespace(f.Namespace))
		if err != nil && !isMissing(err) {
			return nil, fmt.Errorf("listing CAPZ's AzureClusterIdentities: %w", err)
		}
		for _, item := range capzList.Items {
			identities = append(identities, NewIdentity(infrav1.CAPZGroup, &item, item.Spec))
		}
	}
	return slices.DeleteFunc(identities, func(identity Identity) bool { return identity.SecretKey() != secret }), nil
}
