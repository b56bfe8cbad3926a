package site

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azureclusteridentities,verbs=get;list;watch;patch

// Reasons for an identity that cannot be used.
const (
	// IdentityNotFound covers its Secret too.
	IdentityNotFound   = "IdentityNotFound"
	IdentityNotAllowed = "IdentityNotAllowed"
	identityInvalid    = "IdentityInvalid"
)

// DeleteForMove is on an object that clusterctl move has copied, and is about to delete.
const DeleteForMove = "clusterctl.cluster.x-k8s.io/delete-for-move"

// Qualified fills in a reference from the group and the namespace of the object that holds it.
func Qualified(ref infrav1.IdentityReference, group, namespace string) infrav1.IdentityReference {
	return infrav1.IdentityReference{
		APIVersion: cmp.Or(ref.APIVersion, group+"/"+infrav1.GroupVersion.Version), Name: ref.Name, Namespace: cmp.Or(ref.Namespace, namespace),
	}
}

// GroupOf returns the API group of a qualified reference.
func GroupOf(ref infrav1.IdentityReference) string {
	group, _, _ := strings.Cut(ref.APIVersion, "/")
	return group
}

// Principal returns what an object in the namespace signs in as. The reference must be qualified.
// An identity of the operator's own gets a finalizer, so that it outlasts what it has to delete.
func (f Finder) Principal(ctx context.Context, access infrav1.Access, namespace string) (model.Principal, error) {
	key := client.ObjectKey{Namespace: access.IdentityRef.Namespace, Name: access.IdentityRef.Name}
	own, theirs := &infrav1.AzureClusterIdentity{}, &capz.AzureClusterIdentity{}
	var object client.Object
	var spec *infrav1.AzureClusterIdentitySpec
	switch group := GroupOf(access.IdentityRef); {
	case f.Namespace != "" && key.Namespace != f.Namespace:
		return model.Principal{}, reconcile.NeedsUser(IdentityNotFound, "the operator works only in the namespace %s, so the AzureClusterIdentity %s must be there", f.Namespace, key)
	case group == f.Group:
		object, spec = own, &own.Spec
	case group == infrav1.CAPZGroup:
		object, spec = theirs, &theirs.Spec
	default:
		return model.Principal{}, reconcile.NeedsUser(identityInvalid, "identityRef.apiVersion must be in the group %s or %s, not %q", f.Group, infrav1.CAPZGroup, group)
	}
	if err := f.Client.Get(ctx, key, object); isMissing(err) {
		return model.Principal{}, reconcile.NeedsUser(IdentityNotFound, "there is no AzureClusterIdentity %s in %s: create it", key, access.IdentityRef.APIVersion)
	} else if err != nil {
		return model.Principal{}, fmt.Errorf("reading the AzureClusterIdentity %s: %w", key, err)
	}
	if err := f.checkAllowed(ctx, key, spec.AllowedNamespaces, namespace); err != nil {
		return model.Principal{}, err
	}
	if object == client.Object(own) {
		// Otherwise whoever may make an identity could have any namespace's secret copied into an azure.json. CAPZ's kind allows that already.
		if in := spec.ClientSecret.Namespace; in != "" && in != key.Namespace {
			return model.Principal{}, reconcile.NeedsUser(identityInvalid, "the Secret of the AzureClusterIdentity %s must be in its own namespace, not in %s", key, in)
		}
		if own.DeletionTimestamp.IsZero() && !metav1.HasAnnotation(own.ObjectMeta, DeleteForMove) {
			if err := reconcile.AddFinalizer(ctx, f.Client, own, infrav1.InUseFinalizer); err != nil {
				return model.Principal{}, err
			}
		}
	}
	return f.signIn(ctx, key, *spec, cmp.Or(access.AzureEnvironment, infrav1.PublicCloud))
}

func (f Finder) signIn(ctx context.Context, key client.ObjectKey, spec infrav1.AzureClusterIdentitySpec, environment infrav1.Environment) (model.Principal, error) {
	principal := model.Principal{Environment: string(environment), TenantID: spec.TenantID, ClientID: spec.ClientID, Managed: spec.Type == infrav1.UserAssignedMSI}
	switch spec.Type {
	case infrav1.WorkloadIdentity, infrav1.UserAssignedMSI:
		return principal, nil
	case infrav1.ServicePrincipal, infrav1.ManualServicePrincipal:
	default:
		return principal, reconcile.NeedsUser(identityInvalid, "the AzureClusterIdentity %s has the type %s: use WorkloadIdentity, ServicePrincipal or UserAssignedMSI", key, spec.Type)
	}
	secretKey := client.ObjectKey{Namespace: cmp.Or(spec.ClientSecret.Namespace, key.Namespace), Name: spec.ClientSecret.Name}
	secret, err := f.Secrets.Get(ctx, secretKey)
	if isMissing(err) {
		return principal, reconcile.NeedsUser(IdentityNotFound, "there is no Secret %s for the AzureClusterIdentity %s: create it", secretKey, key)
	} else if err != nil {
		return principal, fmt.Errorf("reading the Secret %s of the AzureClusterIdentity %s: %w", secretKey, key, err)
	}
	// A Secret that was made from a file often ends in a newline.
	if principal.Secret = strings.TrimSpace(string(secret.Data["clientSecret"])); principal.Secret == "" {
		return principal, reconcile.NeedsUser(identityInvalid, "the Secret %s has no key clientSecret: put the password there", secretKey)
	}
	return principal, nil
}

func (f Finder) checkAllowed(ctx context.Context, identity client.ObjectKey, allowed *infrav1.AllowedNamespaces, namespace string) error {
	refusal := reconcile.NeedsUser(IdentityNotAllowed, "the AzureClusterIdentity %s may not be used from the namespace %s: add it to allowedNamespaces", identity, namespace)
	switch {
	case allowed == nil:
		return refusal
	case allowed.List == nil && allowed.Selector == nil, slices.Contains(allowed.List, namespace):
		return nil
	case allowed.Selector == nil:
		return refusal
	}
	selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
	if err != nil {
		return reconcile.NeedsUser(identityInvalid, "the AzureClusterIdentity %s has a bad allowedNamespaces.selector: %w", identity, err)
	}
	var object corev1.Namespace
	if err := f.Live.Get(ctx, client.ObjectKey{Name: namespace}, &object); err != nil {
		return fmt.Errorf("reading the labels of the namespace %s: %w", namespace, err)
	}
	if selector.Empty() || !selector.Matches(labels.Set(object.Labels)) {
		return refusal
	}
	return nil
}
