package site

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
)

// RecordIdentity describes an identity of CAPZ's that the namespace may use.
// It returns nil for one of the operator's own, which a finalizer holds.
func (f Finder) RecordIdentity(
	ctx context.Context,
	ref infrav1.IdentityReference,
	namespace string,
) (*infrav1.IdentityRecord, error) {
	if GroupOf(ref) == f.Group {
		return nil, nil
	}
	identity, _, err := f.usableIdentity(ctx, ref, namespace)
	if err != nil {
		return nil, err
	}
	spec := identity.Spec
	return &infrav1.IdentityRecord{
		Type:         spec.Type,
		TenantID:     spec.TenantID,
		ClientID:     spec.ClientID,
		ClientSecret: spec.ClientSecret,
	}, nil
}

// RecordedIdentity returns the identity of CAPZ's that an access has a record of, and whether it has one.
func RecordedIdentity(access *infrav1.Access) (Identity, bool) {
	if access == nil || access.Identity == nil {
		return Identity{}, false
	}
	record := access.Identity
	return Identity{
		Group: infrav1.CAPZGroup,
		Key:   client.ObjectKey{Namespace: access.IdentityRef.Namespace, Name: access.IdentityRef.Name},
		Spec: infrav1.AzureClusterIdentitySpec{
			Type: record.Type, TenantID: record.TenantID, ClientID: record.ClientID, ClientSecret: record.ClientSecret,
		},
	}, true
}

// LostIdentity returns the identity of CAPZ's that an access has a record of, and true, if it no longer exists.
func (f Finder) LostIdentity(ctx context.Context, access *infrav1.Access) (Identity, bool, error) {
	identity, recorded := RecordedIdentity(access)
	if !recorded || f.Group == infrav1.CAPZGroup {
		return Identity{}, false, nil
	}
	err := f.Live.Get(ctx, identity.Key, &capz.AzureClusterIdentity{})
	if err == nil {
		return Identity{}, false, nil
	}
	if !isMissing(err) {
		return Identity{}, false, fmt.Errorf("reading CAPZ's AzureClusterIdentity %s: %w", identity.Key, err)
	}
	identity.Deleting = true
	return identity, true, nil
}
