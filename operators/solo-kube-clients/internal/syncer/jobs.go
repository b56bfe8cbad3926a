package syncer

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/ready"
)

// replayTimeout bounds a watch for events that have already happened.
const replayTimeout = 10 * time.Second

// jobTracker notices the failure of Jobs that delete themselves. Its zero value is ready for concurrent use.
type jobTracker struct {
	mu   sync.Mutex
	jobs map[apply.Key]trackedJob
}

type trackedJob struct {
	// entry is the membership.JobEntry of its manifest.
	entry string
	// version is its resourceVersion when it was last seen, and "" once it has gone.
	version string
	failed  bool
}

func (t *jobTracker) get(desired *unstructured.Unstructured) trackedJob {
	t.mu.Lock()
	defer t.mu.Unlock()
	if job := t.jobs[apply.KeyOf(desired)]; job.entry == membership.JobEntry(desired) {
		return job
	}
	return trackedJob{}
}

func (t *jobTracker) set(desired *unstructured.Unstructured, version string, failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.jobs == nil {
		t.jobs = map[apply.Key]trackedJob{}
	}
	t.jobs[apply.KeyOf(desired)] = trackedJob{entry: membership.JobEntry(desired), version: version, failed: failed}
}

// applied takes any manifest that has just been applied. live is nil if that created the object. A failed Job that is
// changed in place does not run again.
func (t *jobTracker) applied(desired, live *unstructured.Unstructured, version string) {
	if plan.DeletesItself(desired) {
		t.set(desired, version, live != nil && isFailed(live))
	}
}

func (t *jobTracker) hasFailed(desired *unstructured.Unstructured) bool { return t.get(desired).failed }

func (t *jobTracker) failedEntries() sets.Set[string] {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries := sets.New[string]()
	for _, job := range t.jobs {
		if job.failed {
			entries.Insert(job.entry)
		}
	}
	return entries
}

// forgetEnded drops the Jobs that have failed or gone.
func (t *jobTracker) forgetEnded() {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.jobs, func(_ apply.Key, job trackedJob) bool { return job.failed || job.version == "" })
}

// observe takes a read of any manifests. For a Job that has gone since the last read, it finds out how that ended.
func (t *jobTracker) observe(
	ctx context.Context, c client.WithWatch, wanted []*unstructured.Unstructured, objects cluster.Objects,
) {
	for _, desired := range wanted {
		if !plan.DeletesItself(desired) {
			continue
		}
		live, last := objects[apply.KeyOf(desired)], t.get(desired)
		switch {
		case live != nil && membership.JobEntry(live) == membership.JobEntry(desired):
			t.set(desired, live.GetResourceVersion(), isFailed(live))
		case live == nil && last.version != "":
			t.set(desired, "", last.failed || failedSince(ctx, c, desired, last.version))
		}
	}
}

func isFailed(job *unstructured.Unstructured) bool {
	state, _ := ready.Of(job)
	return state == ready.Failed
}

// failedSince replays a deleted Job's events. With a short TTL, it can fail and go between two reads. The API server
// keeps events for a few minutes; without them the answer is false.
func failedSince(ctx context.Context, c client.WithWatch, job *unstructured.Unstructured, version string) bool {
	ctx, cancel := context.WithTimeout(ctx, replayTimeout)
	defer cancel()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(job.GroupVersionKind().GroupVersion().WithKind("JobList"))
	events, err := c.Watch(ctx, &list, client.InNamespace(job.GetNamespace()),
		client.MatchingFields{"metadata.name": job.GetName()},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: version}})
	if err != nil {
		return false
	}
	defer events.Stop()
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if event.Type == watch.Error || !isObject {
			return false
		}
		if event.Type == watch.Deleted {
			return isFailed(object)
		}
	}
	return false
}

// RecordFailedJobs puts on record the Jobs that were seen to fail since the plan, so that they do not count as
// finished once they have gone. Call it after Sync, Check and Wait.
func (s *Syncer) RecordFailedJobs(ctx context.Context) error {
	failed := s.jobs.failedEntries()
	if !s.Set.Exists() || len(failed) == 0 {
		s.jobs.forgetEnded()
		return nil
	}
	unrecorded := func(record membership.Record) sets.Set[string] {
		return failed.Intersection(record.Jobs).Difference(record.FailedJobs)
	}
	observed, err := s.observeParent(ctx)
	if err == nil && len(unrecorded(observed.Record)) > 0 {
		err = s.withLock(ctx, func(ctx context.Context) error {
			observed, err := s.observeParent(ctx)
			if err != nil || !observed.HasParent {
				return err
			}
			record := observed.Record
			record.FailedJobs = record.FailedJobs.Union(unrecorded(record))
			_, err = s.manager().Apply(ctx, s.Set.Parent(record), nil)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("recording a failed Job in the set's parent, %s: %w", s.Set, err)
	}
	s.jobs.forgetEnded()
	return nil
}
