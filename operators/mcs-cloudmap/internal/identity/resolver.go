package identity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/log"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// Resolver finds the running operator's ids. It is not safe for concurrent use.
//
// An uninstall may delete the ClusterProperty objects before the exports. An operator that restarts then has no ids,
// and could never withdraw those exports. In that case alone it takes the ids from this cluster's last heartbeat.
type Resolver struct {
	// Given holds the ids that were set by flags.
	Given            model.Identity
	APIReader, Cache client.Reader
	Cloud            *cloudmap.Client
	// ExportFinalizer marks the exports that have instances to withdraw.
	ExportFinalizer string

	// last is the member of the last heartbeat, or the zero Member if there is none. It is nil before the lookup.
	last *record.Member
}

// Identify returns this cluster's ids and UID.
func (r *Resolver) Identify(ctx context.Context) (record.Member, error) {
	known, identifyErr := Identify(ctx, r.APIReader, r.Given)
	if reconcile.Classify(identifyErr).Reason != reasonNoClusterID {
		return known, identifyErr
	}
	deleting, err := r.hasDeletingExport(ctx)
	if err != nil || !deleting {
		return known, cmp.Or(err, identifyErr)
	}
	last, err := r.lastHeartbeat(ctx)
	if err != nil {
		return known, fmt.Errorf("%w; looking for the ids in Cloud Map: %w", identifyErr, err)
	}
	completed := model.Identity{
		Cluster:    cmp.Or(known.Cluster, last.Cluster),
		ClusterSet: cmp.Or(known.ClusterSet, last.ClusterSet),
	}
	if last.UID == "" || completed != last.Identity {
		return known, identifyErr
	}
	log.FromContext(ctx).Info("Taking the missing ids from this cluster's last heartbeat, to withdraw deleted exports")
	return last, nil
}

func (r *Resolver) hasDeletingExport(ctx context.Context) (bool, error) {
	var exports mcs.ServiceExportList
	if err := r.Cache.List(ctx, &exports, client.UnsafeDisableDeepCopy); err != nil {
		return false, fmt.Errorf("listing the ServiceExports: %w", err)
	}
	return slices.ContainsFunc(exports.Items, func(export mcs.ServiceExport) bool {
		return !export.DeletionTimestamp.IsZero() && controllerutil.ContainsFinalizer(&export, r.ExportFinalizer)
	}), nil
}

func (r *Resolver) lastHeartbeat(ctx context.Context) (record.Member, error) {
	if r.last != nil {
		return *r.last, nil
	}
	uid, err := ClusterUID(ctx, r.APIReader)
	if err != nil {
		return record.Member{}, err
	}
	last, err := clusterset.Locate(cloudmap.WithWait(ctx), r.Cloud, uid)
	if err != nil {
		return record.Member{}, err
	}
	r.last = &last
	return last, nil
}
