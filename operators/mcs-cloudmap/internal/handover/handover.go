// Package handover detects the AWS controller, so that the two never run in one cluster.
package handover

import (
	"context"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
)

const awsLease = "aws-cloud-map-mcs-controller-for-k8s-lock"

// +kubebuilder:rbac:groups=coordination.k8s.io,resources=leases,resourceNames=aws-cloud-map-mcs-controller-for-k8s-lock,verbs=list;watch

// AWSLeaseOnly narrows a list of Leases to the one that we may read.
var AWSLeaseOnly = client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector("metadata.name", awsLease)}

// CheckAWSControllerStopped returns an error unless it is sure that the AWS controller holds no lease here.
// Each controller would delete what the other writes.
func CheckAWSControllerStopped(ctx context.Context, reader client.Reader, options ...client.ListOption) error {
	var leases coordinationv1.LeaseList
	if err := reader.List(ctx, &leases, options...); err != nil {
		return fmt.Errorf("looking for the AWS controller's Lease: %w", err)
	}
	for _, lease := range leases.Items {
		if lease.Name == awsLease && isHeld(lease.Spec) {
			return reconcile.NeedsUser("AWSControllerRunning",
				"the AWS controller holds the Lease %s/%s, so nothing is written: scale its Deployment to zero",
				lease.Namespace, lease.Name)
		}
	}
	return nil
}

func isHeld(lease coordinationv1.LeaseSpec) bool {
	if ptr.Deref(lease.HolderIdentity, "") == "" || lease.RenewTime == nil {
		return false
	}
	duration := time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 15)) * time.Second
	return time.Since(lease.RenewTime.Time) < duration
}
