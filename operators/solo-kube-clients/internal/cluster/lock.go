package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

var errLockLost = errors.New("the set's lease could not be renewed, so the sync has stopped; run it again")

// WithLock runs work while it holds the set's lease. work's context ends before anyone else could take the lease.
// Until work starts, WithLock calls waiting with the name of each other holder.
func (c *Cluster) WithLock(
	ctx context.Context, set membership.Set, waiting func(holder string), work func(context.Context) error,
) error {
	leases, err := coordination.NewForConfig(c.Config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname()
	identity := cmp.Or(c.LockHolder, fmt.Sprintf("%s_%d_%s", host, os.Getpid(), rand.String(5)))
	working, stopWork := context.WithCancelCause(ctx)
	defer stopWork(nil)
	lease := &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: set.Namespace, Name: set.Name + "-sync"},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}
	held := make(chan context.Context, 1)
	// The elector calls back on goroutines of its own, which may outlive this function.
	otherHolders := make(chan string)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          &failFastLock{lease, stopWork},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: time.Second,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { held <- leading },
			OnStoppedLeading: func() { stopWork(errLockLost) },
			OnNewLeader: func(holder string) {
				if holder == identity || holder == "" {
					return
				}
				select {
				case otherHolders <- holder:
				case <-working.Done():
				}
			},
		},
	})
	if err != nil {
		return err
	}
	// The election outlasts ctx, so that the lease is given up only after work has returned.
	electing, stopElecting := context.WithCancel(logr.NewContext(context.WithoutCancel(ctx), logr.Discard()))
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		elector.Run(electing)
	}()
	defer func() {
		stopElecting()
		<-ended
		release(context.WithoutCancel(ctx), lease)
	}()
	for acquired := false; !acquired; {
		select {
		case holder := <-otherHolders:
			waiting(holder)
		case <-held:
			acquired = true
		case <-working.Done():
			return fmt.Errorf("taking the lease %s: %w", lease.Describe(), context.Cause(working))
		}
	}
	err = work(working)
	if err != nil && working.Err() != nil {
		return context.Cause(working)
	}
	return err
}

// release is not left to the elector, which would do it on a failure to renew, before it says to stop. If it fails, the
// lease expires.
func release(ctx context.Context, lease resourcelock.Interface) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if record, _, err := lease.Get(ctx); err == nil && record.HolderIdentity == lease.Identity() {
		record.HolderIdentity = ""
		_ = lease.Update(ctx, *record)
	}
}

// failFastLock reports the permission errors that the elector would retry in silence for ever.
type failFastLock struct {
	resourcelock.Interface
	abort func(error)
}

func (l *failFastLock) check(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
		l.abort(err)
	}
	return err
}

func (l *failFastLock) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	return record, raw, l.check(err)
}

func (l *failFastLock) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Create(ctx, record)
	return l.check(err)
}

func (l *failFastLock) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, record)
	return l.check(err)
}
