// Package resync has every Cloud Map service read once a period, whatever the index says.
//
// That finds what the index misses: drift, orphans, and the exports of clusters that keep no index.
// The first round runs at full speed. Each later round spreads its calls evenly over the period.
package resync

import (
	"context"
	"maps"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/clusterset"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/mirror"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// Cloud is the part of *cloudmap.Client that a Runner uses.
type Cloud interface {
	Namespaces(ctx context.Context) (map[string]bool, error)
	Services(ctx context.Context, namespace string) ([]model.Key, error)
}

// Runner is the manager.Runnable that does the resync.
type Runner struct {
	Cloud   Cloud
	Mirror  *mirror.Mirror
	Members *clusterset.Membership
	Timing  clusterset.Timing
	// MigrationPeriod is the period while some cluster keeps no index. Migrating applies it from the start.
	MigrationPeriod time.Duration
	Migrating       bool

	// Namespace is the only one to work in, or "".
	Namespace string
	// CanImportInto reports whether a namespace exists in this cluster.
	CanImportInto func(ctx context.Context, namespace string) (bool, error)
	// Reread has services read from Cloud Map.
	Reread func(...model.Key)
	// CleanUp queues services that may be empty. It is nil if clean-up is off.
	CleanUp func(...model.Key)

	// calls counts the calls of this round. previousCalls counts those of the last one, and is 0 during the first.
	calls, previousCalls int
}

// Start runs rounds until ctx ends.
func (r *Runner) Start(ctx context.Context) error {
	ctx = cloudmap.WithLowPriority(ctx)
	for ctx.Err() == nil {
		if state := r.Members.State(); !state.Active || !state.Joined {
			_ = cloudmap.Sleep(ctx, r.Timing.Poll)
			continue
		}
		began, first := time.Now(), r.previousCalls == 0
		if first {
			// The previous process may have left operations running, which end after our first read.
			inherited := r.Members.OwnHintKeys()
			time.AfterFunc(2*r.Timing.Heartbeat, func() { r.Reread(inherited...) })
		}
		r.calls = 0
		r.runRound(ctx)
		r.previousCalls = r.calls
		if !first {
			r.waitForShare(ctx, began, 1)
		}
	}
	return nil
}

func (r *Runner) runRound(ctx context.Context) {
	var createdByUs map[string]bool
	r.listWithRetries(ctx, func() (err error) {
		createdByUs, err = r.Cloud.Namespaces(ctx)
		return err
	})
	mirrored := map[string][]model.Key{}
	for namespace := range createdByUs {
		mirrored[namespace] = nil
	}
	for _, key := range r.Mirror.Keys() {
		mirrored[key.Namespace] = append(mirrored[key.Namespace], key)
	}
	delete(mirrored, record.IndexNamespace)

	for _, namespace := range slices.Sorted(maps.Keys(mirrored)) {
		if r.Namespace == "" || r.Namespace == namespace {
			r.resyncNamespace(ctx, namespace, mirrored[namespace], createdByUs[namespace])
		}
	}
}

// resyncNamespace visits the services that Cloud Map lists, and the mirrored ones, which may have been deleted.
func (r *Runner) resyncNamespace(ctx context.Context, namespace string, mirrored []model.Key, createdByUs bool) {
	canImport, _ := r.CanImportInto(ctx, namespace)
	canCleanUp := r.CleanUp != nil && createdByUs
	if !canImport && !canCleanUp {
		return
	}
	var keys []model.Key
	r.listWithRetries(ctx, func() (err error) {
		keys, err = r.Cloud.Services(ctx, namespace)
		return err
	})
	if canCleanUp && len(keys) == 0 {
		r.CleanUp(model.Key{Namespace: namespace})
	}
	for _, key := range mirrored {
		if !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		r.pace(ctx)
		if canImport {
			r.Reread(key)
		}
		if r.CleanUp != nil && r.Mirror.View(key) == nil {
			r.CleanUp(key)
		}
	}
}

// listWithRetries leaves a listing that keeps failing for the next round, so that it cannot hold up the rest.
func (r *Runner) listWithRetries(ctx context.Context, list func() error) {
	r.pace(ctx)
	err := list()
	for attempts := 1; err != nil && ctx.Err() == nil; attempts++ {
		limit := min(r.period(), time.Minute)
		policy := backoff.Policy{Initial: r.Timing.Poll, Max: 2 * limit}
		delay := policy.Delay(attempts, err)
		if delay >= limit {
			log.FromContext(ctx).Error(err, "Cannot list Cloud Map for the resync")
			return
		}
		_ = cloudmap.Sleep(ctx, delay)
		err = list()
	}
}

// pace counts a call, and waits for its share of the period.
func (r *Runner) pace(ctx context.Context) {
	r.calls++
	if r.previousCalls > 0 {
		r.waitForShare(ctx, time.Now(), max(r.previousCalls, r.calls, len(r.Mirror.Keys())))
	}
}

// waitForShare waits for the period divided by shares. It ends early if the period shrinks meanwhile.
func (r *Runner) waitForShare(ctx context.Context, from time.Time, shares int) {
	for ctx.Err() == nil {
		left := r.period()/time.Duration(shares) - time.Since(from)
		if left <= 0 {
			return
		}
		_ = cloudmap.Sleep(ctx, min(left, r.Timing.Poll))
	}
}

// period is short while a cluster exports without keeping an index, as those that run the AWS controller do.
func (r *Runner) period() time.Duration {
	isUnindexed := func(export model.Export) bool {
		hasForeign := slices.ContainsFunc(export.Endpoints, func(e model.Endpoint) bool { return e.Foreign })
		return hasForeign || !r.Members.Covers(export.Cluster)
	}
	if r.Migrating || r.Mirror.AnyExport(isUnindexed) {
		return min(r.MigrationPeriod, r.Timing.Resync)
	}
	return r.Timing.Resync
}
