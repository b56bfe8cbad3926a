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
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azureclusteridentities,verbs=get;list;watch;patch

// Reasons for an identity that cannot be used.
const (
	// IdentityNotFound is also the reason for a missing Secret.
	IdentityNotFound   = "IdentityNotFound"
	IdentityNotAllowed = "IdentityNotAllowed"
	identityInvalid    = "IdentityInvalid"
)

// Qualified fills in a reference from the group and the namespace of the object that holds it.
func Qualified(ref infrav1.IdentityReference, group, namespace string) infrav1.IdentityReference {
	return infrav1.IdentityReference{
		APIVersion: cmp.Or(ref.APIVersion, group+"/"+infrav1.GroupVersion.Version),
		Name:       ref.Name,
		Namespace:  cmp.Or(ref.Namespace, namespace),
	}
}

// GroupOf returns the API group of a qualified reference.
func GroupOf(ref infrav1.IdentityReference) string {
	group, _, _ := strings.Cut(ref.APIVersion, "/")
	return group
}

// Identity is an AzureClusterIdentity of the operator's group or of CAPZ's.
type Identity struct {
	Group string
	Key   client.ObjectKey
	Spec  infrav1.AzureClusterIdentitySpec
	// Deleting says that the object is being deleted.
	Deleting bool
}

// NewIdentity describes an object of the group that has the spec.
func NewIdentity(group string, object client.Object, spec infrav1.AzureClusterIdentitySpec) Identity {
	return Identity{
		Group:    group,
		Key:      client.ObjectKeyFromObject(object),
		Spec:     spec,
		Deleting: object.GetDeletionTimestamp() != nil,
	}
}

// Is reports whether a qualified reference names the identity.
func (i Identity) Is(ref infrav1.IdentityReference) bool {
	return GroupOf(ref) == i.Group && ref.Namespace == i.Key.Namespace && ref.Name == i.Key.Name
}

// Principal returns what an object in the namespace signs in as. The reference must be qualified.
// An identity of the operator's own, and the Secret of any, get a finalizer, so that they outlast what they have to
// delete.
func (f Finder) Principal(ctx context.Context, access infrav1.Access, namespace string) (model.Principal, error) {
	identity, object, err := f.usableIdentity(ctx, access.IdentityRef, namespace)
	if err != nil {
		return model.Principal{}, err
	}
	if identity.Group == f.Group && !identity.Deleting && !capi.IsMoved(object) {
		if err := reconcile.AddFinalizer(ctx, f.Client, object, infrav1.InUseFinalizer); err != nil {
			return model.Principal{}, err
		}
	}
	principal, err := f.SignIn(ctx, identity, access.AzureEnvironment)
	principal.MayCopySecret = mayCopySecret(identity, object, namespace)
	return principal, err
}

// SignIn returns an identity's principal. It does not check who may use the identity.
func (f Finder) SignIn(
	ctx context.Context,
	identity Identity,
	environment infrav1.Environment,
) (principal model.Principal, err error) {
	spec := identity.Spec
	principal = model.Principal{
		Environment: string(cmp.Or(environment, infrav1.PublicCloud)),
		TenantID:    spec.TenantID,
		ClientID:    spec.ClientID,
		Managed:     spec.Type == infrav1.UserAssignedMSI,
	}
	switch spec.Type {
	case infrav1.WorkloadIdentity, infrav1.UserAssignedMSI:
		return principal, nil
	case infrav1.ServicePrincipal, infrav1.ManualServicePrincipal:
		principal.Secret, err = f.password(ctx, identity)
		return principal, err
	default:
		return principal, reconcile.NeedsUser(identityInvalid,
			"the AzureClusterIdentity %s has the type %s: use WorkloadIdentity, ServicePrincipal or UserAssignedMSI",
			identity.Key, spec.Type)
	}
}

// usableIdentity reads an identity, and fails unless the namespace may use it.
func (f Finder) usableIdentity(
	ctx context.Context,
	ref infrav1.IdentityReference,
	namespace string,
) (Identity, client.Object, error) {
	key, group := client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, GroupOf(ref)
	own, capzObject := &infrav1.AzureClusterIdentity{}, &capz.AzureClusterIdentity{}
	var object client.Object
	var spec *infrav1.AzureClusterIdentitySpec
	switch {
	case f.Namespace != "" && key.Namespace != f.Namespace:
		return Identity{}, nil, reconcile.NeedsUser(IdentityNotFound,
			"the operator works only in the namespace %s, so the AzureClusterIdentity %s must be there", f.Namespace, key)
	case group == f.Group:
		object, spec = own, &own.Spec
	case group == infrav1.CAPZGroup:
		object, spec = capzObject, &capzObject.Spec
	default:
		return Identity{}, nil, reconcile.NeedsUser(identityInvalid,
			"identityRef.apiVersion must be in the group %s or %s, not %q", f.Group, infrav1.CAPZGroup, group)
	}
	if err := f.Client.Get(ctx, key, object); isMissing(err) {
		return Identity{}, nil, reconcile.NeedsUser(IdentityNotFound,
			"there is no AzureClusterIdentity %s in %s: create it", key, ref.APIVersion)
	} else if err != nil {
		return Identity{}, nil, fmt.Errorf("reading the AzureClusterIdentity %s: %w", key, err)
	}
	if err := f.checkAllowed(ctx, key, spec.AllowedNamespaces, namespace); err != nil {
		return Identity{}, nil, err
	}
	// Otherwise whoever may create an identity could have any namespace's secret copied into an azure.json. CAPZ's kind
	// allows that already.
	if in := spec.ClientSecret.Namespace; group == f.Group && in != "" && in != key.Namespace {
		return Identity{}, nil, reconcile.NeedsUser(identityInvalid,
			"the Secret of the AzureClusterIdentity %s must be in its own namespace, not in %s", key, in)
	}
	return NewIdentity(group, object, *spec), object, nil
}

// Allows reports whether objects in the namespace may use the identity.
func (f Finder) Allows(ctx context.Context, identity Identity, namespace string) (bool, error) {
	err := f.checkAllowed(ctx, identity.Key, identity.Spec.AllowedNamespaces, namespace)
	if reconcile.Classify(err).Class == reconcile.ClassNeedsUser {
		return false, nil
	}
	return err == nil, err
}

func (f Finder) checkAllowed(
	ctx context.Context,
	identity client.ObjectKey,
	allowed *infrav1.AllowedNamespaces,
	namespace string,
) error {
	notAllowedErr := reconcile.NeedsUser(
		IdentityNotAllowed,
		"the AzureClusterIdentity %s may not be used from the namespace %s: add it to allowedNamespaces",
		identity,
		namespace,
	)
	switch {
	case allowed == nil:
		return notAllowedErr
	case allowed.List == nil && allowed.Selector == nil, slices.Contains(allowed.List, namespace):
		return nil
	case allowed.Selector == nil:
		return notAllowedErr
	}
	selector, err := metav1.LabelSelectorAsSelector(allowed.Selector)
	if err != nil {
		return reconcile.NeedsUser(identityInvalid,
			"the AzureClusterIdentity %s has a bad allowedNamespaces.selector: %w", identity, err)
	}
	var object corev1.Namespace
	if err := f.Live.Get(ctx, client.ObjectKey{Name: namespace}, &object); err != nil {
		return fmt.Errorf("reading the labels of the namespace %s: %w", namespace, err)
	}
	if selector.Empty() || !selector.Matches(labels.Set(object.Labels)) {
		return notAllowedErr
	}
	return nil
}
