package applyset

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/syncer"
)

// result is what one sync did. It is valid with an error too.
// It holds neither the plan nor the input, so that their memory is free while the members are read again.
type result struct {
	revision string
	objects  int
	notes    string
	// changes sums up the writes. It is "" if there were none.
	changes string
	unready []syncer.Unready
	// pruneDeferred says that pruning waits for the unready objects.
	pruneDeferred  bool
	missingSources missingSources
}

// apply syncs the input, watches the members, and checks whether they are ready.
func (r *Reconciler) apply(ctx context.Context, observed observation, missing missingSources) (result, error) {
	executed, missing, err := r.sync(ctx, observed, missing)
	synced := result{
		revision: revisionOf(observed.documents), objects: len(observed.documents),
		notes: notes(observed.skipped, executed.Plan), changes: executed.Done.Writes().String(), missingSources: missing,
	}
	if executed.Plan.IsZero() {
		return synced, err
	}
	synced.objects = len(executed.Plan.Applies)

	// Members are watched after a failure too, so that those which were applied are repaired.
	record := executed.Plan.InitialRecord
	if err == nil {
		record = executed.Plan.FinalRecord
	}
	locations, locationsErr := r.syncer.Cluster.Locations(record)
	if locationsErr == nil {
		r.watches.watchMembers(locations)
	}

	if deferred, ok := errors.AsType[*syncer.PruneDeferredError](err); ok {
		synced.unready, synced.pruneDeferred, err = deferred.Unready, true, nil
	}
	err = errors.Join(err, locationsErr)
	if err == nil && !synced.pruneDeferred {
		synced.unready, err = r.syncer.Check(ctx, executed.Plan)
	}
	recordErr := r.syncer.RecordFailedJobs(ctx)
	return synced, errors.Join(err, recordErr)
}

// sync also returns the missing sources. The syncer asks for them each time that it has read the parent's record.
func (r *Reconciler) sync(
	ctx context.Context, observed observation, missing missingSources,
) (syncer.Result, missingSources, error) {
	checkSources := func(ctx context.Context, recorded sets.Set[string]) (sets.Set[string], []string, error) {
		current, err := r.observeMissingSources(ctx, observed, recorded, missing)
		if err != nil {
			return nil, nil, err
		}
		missing = current
		r.watches.missingSources.Store(&current)
		stillRecorded, gaps := current.gaps(r.source)
		return observed.selected.Union(stillRecorded), gaps, nil
	}
	input := syncer.Input{Documents: observed.documents, Gaps: observed.gaps, CheckSources: checkSources}
	executed, err := r.syncer.Sync(ctx, input)
	return executed, missing, err
}

// logReporter is the syncer.Reporter that logs each write.
type logReporter struct{ log logr.Logger }

func (l logReporter) Done(step plan.Step) {
	if step.Action.Writes() {
		l.log.Info("Changed an object", "object", step.Key.String(), "action", step.Action)
	}
}

func (logReporter) Progress(string) {}

func (l logReporter) Notice(text string) { l.log.Info(text) }
