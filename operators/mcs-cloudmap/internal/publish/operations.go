package publish

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/microoperators/microoperators/common/backoff"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

const (
	// maxBatch bounds the calls of one kind in one reconcile, so that a large service does not hold a worker for long.
	maxBatch    = 32
	maxParallel = 8

	minPollInterval = 200 * time.Millisecond
	maxPollInterval = 5 * time.Second
	initialBackoff  = 200 * time.Millisecond
)

// operation is a write that Cloud Map has accepted. It is next polled at due.
type operation struct {
	id           cloudmap.OperationID
	write        Write
	started, due time.Time
}

// failure is the last of count failed attempts in a row. The next attempt is allowed at due.
type failure struct {
	err    error
	count  int
	due    time.Time
	remove bool
}

func (s *InstanceSyncer) startWrites(ctx context.Context, writes []Write) {
	due, probing := s.dueWrites(writes)
	ids, errs := inParallel(due, func(write Write) (cloudmap.OperationID, error) {
		if write.Remove {
			return s.Cloud.Deregister(ctx, s.Key, write.ID, write.Attributes)
		}
		return s.Cloud.Register(ctx, s.Key, write.ID, write.Attributes)
	})
	for i, write := range due {
		if probing && s.adds(write) && errs[i] == nil {
			s.quota = failure{}
		}
		now := time.Now()
		switch {
		case errs[i] != nil:
			s.recordFailure(ctx, write, errs[i])
		case ids[i] == "":
			s.recordSuccess(write)
		default:
			s.running[write.ID] = operation{id: ids[i], write: write, started: now, due: now.Add(minPollInterval)}
		}
	}
}

// dueWrites returns a batch of the writes whose instance is neither being changed nor backing off, with their stamps.
// probing is true if the batch adds just one instance, to find out whether the quota has room again.
func (s *InstanceSyncer) dueWrites(writes []Write) (due []Write, probing bool) {
	for _, write := range writes {
		if s.waitsForQuota(write) || (probing && s.adds(write)) {
			continue
		}
		_, running := s.running[write.ID]
		last := s.failures[write.ID]
		backingOff := last.remove == write.Remove && time.Now().Before(last.due)
		if running || backingOff || len(due) == maxBatch {
			continue
		}
		if !write.Remove {
			stamp := max(time.Now().UnixMilli(), record.Stamp(s.stored[write.ID])+1)
			write.Attributes = record.Stamped(write.Attributes, stamp)
		}
		due = append(due, write)
		probing = probing || (s.adds(write) && s.quota.err != nil)
	}
	return due, probing
}

// pollOperations polls the operations that are due, less often as they age.
func (s *InstanceSyncer) pollOperations(ctx context.Context) {
	var due []operation
	for _, op := range s.running {
		// Polling a little early keeps operations that began together in one batch.
		if time.Until(op.due) < minPollInterval/8 && len(due) < maxBatch {
			due = append(due, op)
		}
	}
	done, errs := inParallel(due, func(op operation) (bool, error) { return s.Cloud.Finished(ctx, op.id) })
	for i, op := range due {
		switch {
		case !done[i]:
			s.pollLater(op, errs[i])
		case errs[i] != nil:
			delete(s.running, op.write.ID)
			s.recordFailure(ctx, op.write, errs[i])
		default:
			delete(s.running, op.write.ID)
			s.recordSuccess(op.write)
		}
	}
}

func (s *InstanceSyncer) pollLater(op operation, pollErr error) {
	interval := max(time.Since(op.started)/2, minPollInterval, reconcile.Classify(pollErr).After)
	op.due = time.Now().Add(min(interval, maxPollInterval, s.MaxBackoff))
	s.running[op.write.ID] = op
	if pollErr != nil {
		s.failures[op.write.ID] = failure{err: pollErr}
	}
}

func (s *InstanceSyncer) recordSuccess(write Write) {
	if write.Remove {
		delete(s.stored, write.ID)
		s.RetryQuota()
	} else {
		s.stored[write.ID] = write.Attributes
	}
	delete(s.uncertain, write.ID)
	delete(s.failures, write.ID)
	s.writtenAt, s.behindSince = time.Now(), time.Now()
}

func (s *InstanceSyncer) recordFailure(ctx context.Context, write Write, err error) {
	switch {
	case errors.Is(err, cloudmap.ErrGone):
		s.Invalidate(time.Now())
		delete(s.uncertain, write.ID)
		err = reconcile.Wait(500*time.Millisecond, cloudmap.ReasonPending, "%w; creating it again", err)
	case reconcile.Classify(err).Class == reconcile.ClassTransient, errors.Is(err, cloudmap.ErrBusy):
		s.uncertain[write.ID] = write.Attributes
	}
	if reconcile.Classify(err).Class != reconcile.ClassWait && ctx.Err() == nil && !s.hasFailure(err) {
		log.FromContext(ctx).Error(err, "Cannot write to Cloud Map", "service", s.Key, "instance", write.ID)
	}
	next := s.nextFailure(s.failures[write.ID], err)
	next.remove = write.Remove
	if s.adds(write) && reconcile.Classify(err).Reason == cloudmap.ReasonQuotaExceeded {
		// All new instances share this back-off, so that the ready ones are the first to be tried again.
		s.quota = next
		next.due = time.Time{}
	}
	s.failures[write.ID] = next
}

func (s *InstanceSyncer) hasFailure(err error) bool {
	for _, other := range s.failures {
		if other.err.Error() == err.Error() {
			return true
		}
	}
	return false
}

func (s *InstanceSyncer) nextFailure(previous failure, err error) failure {
	count := previous.count + 1
	return failure{err: err, count: count, due: time.Now().Add(s.retryDelay(count, err))}
}

func (s *InstanceSyncer) retryDelay(attempts int, err error) time.Duration {
	classified := reconcile.Classify(err)
	switch {
	case classified.Class == reconcile.ClassNeedsUser:
		return backoff.Policy{Initial: s.MaxBackoff, Max: s.MaxBackoff}.Delay(1, nil)
	case classified.Reason == cloudmap.ReasonPending:
		// Waiting for another operation is not a failure, so the delay does not grow.
		return backoff.Policy{Initial: classified.After, Max: s.MaxBackoff}.Delay(1, nil)
	}
	policy := backoff.Policy{Initial: initialBackoff, Max: s.MaxBackoff}
	return min(policy.Delay(attempts, err), s.MaxBackoff)
}

// inParallel makes a call for each item, several at once, and returns the results in the items' order.
func inParallel[Item, Out any](items []Item, call func(Item) (Out, error)) ([]Out, []error) {
	outs, errs := make([]Out, len(items)), make([]error, len(items))
	var group errgroup.Group
	group.SetLimit(maxParallel)
	for i, item := range items {
		group.Go(func() error {
			outs[i], errs[i] = call(item)
			return nil
		})
	}
	_ = group.Wait()
	return outs, errs
}
