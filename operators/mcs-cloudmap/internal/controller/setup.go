// Package controller wires up the operator: the export, import and clean-up controllers, the membership of the
// clusterset, and the resync.
package controller

import (
	"context"
	"errors"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/controller/cleanup"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/controller/serviceexport"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/controller/serviceimport"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/derived"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/handover"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/identity"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/mirror"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/publish"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/resync"
)

// Options are the operator's own settings.
type Options struct {
	// Identity holds the ids that were given as flags. The others come from ClusterProperty objects.
	Identity model.Identity
	Timing   clusterset.Timing
	// ExpireLast lets expiry remove even an import's last ready endpoints.
	ExpireLast bool
	// MigrationPeriod is the resync period while some cluster keeps no index. Migrating applies it from the start.
	MigrationPeriod time.Duration
	Migrating       bool
	// Cleanup removes the empty services and namespaces that we created.
	Cleanup bool
}

// NarrowCache limits the cache to the AWS controller's Lease, in whichever namespace that runs,
// and to the managed fields that prove an object to be ours.
func NarrowCache(options *manager.Options) {
	options.Cache.DefaultTransform = derived.KeepOwnFieldManager
	options.Cache.ByObject[&coordinationv1.Lease{}] = cache.ByObject{
		Namespaces: map[string]cache.Config{},
		Field:      handover.AWSLeaseOnly.Selector,
	}
}

// Setup adds everything that the operator runs to a manager whose options have been through NarrowCache.
func Setup(
	ctx context.Context, mgr manager.Manager, cloud *cloudmap.Client, options Options, env operator.Environment,
) error {
	cached := mgr.GetClient()
	queues := &triggers{
		mirror:  mirror.New(cloud, options.Timing.Resync),
		syncers: publish.NewPool(cloud, options.Timing.Heartbeat),
	}
	members := newMembership(ctx, mgr, cloud, options, queues)

	exports := &serviceexport.Reconciler{
		Client:    cached,
		Syncers:   queues.syncers,
		Mirror:    queues.mirror,
		Members:   members,
		Timing:    options.Timing,
		Namespace: env.Namespace,
		Reread:    queues.reread,
		CleanUp:   queues.cleanups.Add,
	}
	imports := &serviceimport.Reconciler{
		Client:      cached,
		Mirror:      queues.mirror,
		Members:     members,
		Timing:      options.Timing,
		Namespace:   env.Namespace,
		ExpireLast:  options.ExpireLast,
		ServiceRead: queues.serviceRead,
	}
	cleanups := &cleanup.Reconciler{Cloud: cloud, Members: members, Enabled: options.Cleanup}
	resyncer := &resync.Runner{
		Cloud:           cloud,
		Mirror:          queues.mirror,
		Members:         members,
		Timing:          options.Timing,
		MigrationPeriod: options.MigrationPeriod,
		Migrating:       options.Migrating,
		Namespace:       env.Namespace,
		CanImportInto:   imports.CanImportInto,
		Reread:          queues.reread,
	}
	if options.Cleanup {
		resyncer.CleanUp = queues.cleanups.AddLowPriority
	}
	return errors.Join(
		derived.RegisterIndexes(ctx, mgr.GetFieldIndexer()),
		exports.SetupWithManager(mgr, &queues.exports),
		imports.SetupWithManager(mgr, &queues.imports),
		cleanups.SetupWithManager(mgr, &queues.cleanups),
		mgr.Add(members),
		mgr.Add(resyncer),
		registerMetrics(members),
	)
}

func newMembership(
	ctx context.Context, mgr manager.Manager, cloud *cloudmap.Client, options Options, queues *triggers,
) *clusterset.Membership {
	cached := mgr.GetClient()
	resolver := &identity.Resolver{
		Given:           options.Identity,
		APIReader:       mgr.GetAPIReader(),
		Cache:           cached,
		Cloud:           cloud,
		ExportFinalizer: serviceexport.Finalizer,
	}
	var members *clusterset.Membership
	members = clusterset.New(clusterset.Config{
		Cloud:        cloud,
		Timing:       options.Timing,
		Identify:     resolver.Identify,
		Blocked:      func(ctx context.Context) error { return handover.CheckAWSControllerStopped(ctx, cached) },
		HintsChanged: func(keys []model.Key) { queues.imports.Add(keys...) },
		StateChanged: func() { queues.addAll(ctx, cached, members) },
	})
	return members
}
