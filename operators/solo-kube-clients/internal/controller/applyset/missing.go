package applyset

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
)

// deletionGrace is how long pruning waits after a source ConfigMap is deleted. Scripts, and kubectl replace --force,
// update one by deleting it and creating it again.
const deletionGrace = 5 * time.Second

// missingSources holds the ConfigMaps that are on record as sources, and were not read. The value is when each was
// first found deleted, or the zero time for one that exists. A map is not changed once it has been built.
type missingSources map[string]time.Time

// observeMissingSources finds out whether each recorded source that was not read still exists.
func (r *Reconciler) observeMissingSources(
	ctx context.Context, observed observation, recorded sets.Set[string], previous missingSources,
) (missingSources, error) {
	missing := missingSources{}
	for _, name := range sets.List(recorded.Difference(observed.configMaps)) {
		key := client.ObjectKey{Namespace: r.syncer.Set.Namespace, Name: name}
		configMap, err := reconcile.Find[corev1.ConfigMap](ctx, r.syncer.Cluster, key)
		switch {
		case err != nil:
			return nil, fmt.Errorf("looking for the source ConfigMap %s: %w", name, err)
		case configMap != nil:
			missing[name] = time.Time{}
		case previous[name].IsZero():
			missing[name] = time.Now()
		default:
			missing[name] = previous[name]
		}
	}
	return missing, nil
}

// gaps returns the sources that may be missing by mistake, which stay on record, and a message for each.
func (m missingSources) gaps(source Source) (names sets.Set[string], gaps []string) {
	names = sets.New[string]()
	for _, name := range sets.List(sets.KeySet(m)) {
		switch deletedAt := m[name]; {
		case deletedAt.IsZero():
			gaps = append(gaps, fmt.Sprintf("the source ConfigMap %s no longer has the label that selects it (%s); "+
				"label it again, or delete it to prune its objects", name, source.Selector))
		case time.Since(deletedAt) < deletionGrace:
			gaps = append(gaps, fmt.Sprintf("the source ConfigMap %s was deleted; "+
				"pruning waits %s for it to be created again", name, deletionGrace))
		default:
			continue
		}
		names.Insert(name)
	}
	return names, gaps
}

// graceRemaining returns the time until pruning stops waiting for some deleted source, if it waits for one.
func (m missingSources) graceRemaining() (shortest time.Duration, waiting bool) {
	for _, deletedAt := range m {
		remaining := deletionGrace - time.Since(deletedAt)
		if remaining > 0 && (!waiting || remaining < shortest) {
			shortest, waiting = remaining, true
		}
	}
	return shortest, waiting
}
