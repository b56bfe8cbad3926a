package faults

import (
	"cmp"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// How long two faults last. No check depends on these durations.
const (
	staleFor         = 700 * time.Millisecond
	droppedEventsFor = 300 * time.Millisecond
)

// errNotReached says that a case did not make the write that its fault waits for.
var errNotReached = errors.New("the write was not made again")

// testCase is a case that is being run. It starts at the step's first stage.
type testCase struct {
	*harness
	step
	// point names the write at which the fault is injected, or else the variant of the fault.
	point string
}

// injector handles the write at which a fault is injected. If it returns true, the connection is closed with no reply.
type injector func(exchange) (disconnect bool, err error)

// otherStage returns a stage that the user might want in place of the step's.
func (t testCase) otherStage() Stage { return t.to%Scaled + 1 }

// inject runs the step, hands the case's write to the injector, and waits for the operator to settle.
func (t testCase) inject(handle injector) (observation, error) {
	injected := make(chan error, 1)
	t.begin(t.point, func(x exchange) {
		disconnect, err := handle(x)
		injected <- err
		if disconnect {
			x.disconnect()
		}
	})
	observed, err := t.goTo(t.to)
	select {
	case injectErr := <-injected:
		if err = cmp.Or(injectErr, err); err != nil {
			return observed, err
		}
		// The injector may have returned only after the last observation.
		return t.settle()
	default:
		return observed, cmp.Or(err, errNotReached)
	}
}

// injectAndCompare is inject, and also checks that the fault changed nothing about what was created and deleted.
func (t testCase) injectAndCompare(handle injector) error {
	observed, err := t.inject(handle)
	if err != nil {
		return err
	}
	return t.compareChurn(observed)
}

// stepAndCompare is injectAndCompare for a fault that has been injected before the step.
func (t testCase) stepAndCompare() error {
	observed, err := t.goTo(t.to)
	if err != nil {
		return err
	}
	return t.compareChurn(observed)
}

func (t testCase) compareChurn(observed observation) error {
	return observed.churn.check(t.recorded[t.step].churn)
}

// crash returns an injector that lets the write succeed, and restarts the operator before it gets the reply.
func (t testCase) crash(whileStopped func() error) injector {
	return func(x exchange) (bool, error) {
		x.forwardWithoutReply()
		return true, t.restart(whileStopped)
	}
}

// crashAndApply crashes the operator at the write, and applies another stage while it is down.
func (t testCase) crashAndApply(stage Stage) error {
	applyStage := func() error { return t.observer.apply(t.ctx, stage) }
	_, err := t.inject(t.crash(applyStage))
	return err
}

func loseReply(x exchange) (bool, error) {
	x.forwardWithoutReply()
	return true, nil
}

// failReads restarts the operator, so that its caches are empty, and fails the first read of each kind.
func (t testCase) failReads(failure Failure) error {
	whileStopped := func() error {
		t.proxy.failReads(failure)
		if t.point == start {
			return t.observer.apply(t.ctx, t.to)
		}
		return nil
	}
	if t.point != start {
		return t.injectAndCompare(t.crash(whileStopped))
	}
	t.begin("", nil)
	if err := t.restart(whileStopped); err != nil {
		return err
	}
	observed, err := t.settle()
	if err != nil {
		return err
	}
	return t.compareChurn(observed)
}

func (t testCase) lag() error {
	defer t.Cloud.Recover()
	return t.injectAndCompare(func(x exchange) (bool, error) {
		t.Cloud.Lag()
		x.forward()
		return false, nil
	})
}

// unobserved applies stages while the operator receives no watch events, and then has its caches list again.
func (t testCase) unobserved(stages ...Stage) error {
	_, err := t.inject(func(x exchange) (_ bool, err error) {
		t.proxy.watches.hold("")
		x.forward()
		for _, stage := range stages {
			applyErr := t.observer.apply(t.ctx, stage)
			err = errors.Join(err, applyErr)
		}
		held := t.proxy.watches.current()
		time.AfterFunc(droppedEventsFor, func() {
			if t.proxy.watches.current() == held {
				t.proxy.watches.release(true)
			}
		})
		return false, err
	})
	// A cache that the operator has not needed may still be behind, and the next case must not inherit that.
	t.proxy.watches.release(true)
	restartErr := t.restart(nil)
	return cmp.Or(err, restartErr)
}

// staleState deletes and recreates the objects, and then restarts the operator with caches that show the state just
// after the write. The operator must not touch the resources of the new objects.
func (t testCase) staleState() error {
	// Any list gives the API server's current resource version.
	var afterWrite corev1.NamespaceList
	_, err := t.inject(func(x exchange) (bool, error) {
		x.forward()
		return false, t.Operator.Cluster.List(t.ctx, &afterWrite, client.Limit(1))
	})
	if err != nil {
		return err
	}
	for _, stage := range []Stage{Absent, max(t.from, t.to)} {
		t.begin("", nil)
		if _, err := t.goTo(stage); err != nil {
			return err
		}
	}
	t.begin("", nil)
	defer t.proxy.watches.release(false)
	err = t.restart(func() error {
		t.proxy.watches.hold(afterWrite.ResourceVersion)
		return nil
	})
	if err != nil {
		return err
	}
	// The operator has started once it has made its first call. The proxy observes before any write.
	if err := t.awaitCalls(); err != nil {
		return err
	}
	<-time.After(staleFor)
	t.proxy.watches.release(false)
	t.proxy.locked(func() { t.proxy.readsSinceWrite = 0 })
	observed, err := t.settle()
	return cmp.Or(err, observed.churn.check(churn{}))
}

func (t testCase) awaitCalls() error {
	return lab.Await(t.ctx, timeout, func() (err error) {
		t.proxy.locked(func() {
			if t.proxy.readsSinceWrite+len(t.proxy.writes) == 0 {
				err = errors.New("the operator makes no call")
			}
		})
		return err
	})
}

// transition goes to the stage that the case names, in place of the step's own.
func (t testCase) transition() error {
	t.begin("", nil)
	for stage := Absent; ; stage++ {
		if strings.Contains(t.point, stage.String()) {
			_, err := t.goTo(stage)
			return err
		}
	}
}

// recovery applies an invalid spec and then the valid one again. No resource may be created or deleted.
func (t testCase) recovery() error {
	t.begin("", nil)
	t.observer.skipStatusCheck()
	if err := t.ApplyInvalid(t.ctx); err != nil {
		return err
	}
	err := lab.Await(t.ctx, timeout, func() error {
		observed, err := t.observer.observe(t.ctx)
		if err == nil && observed.progress != Stalled {
			err = errors.New("the status does not report the invalid spec as Stalled")
		}
		return err
	})
	if err != nil {
		return err
	}
	observed, err := t.goTo(t.from)
	return cmp.Or(err, observed.churn.check(churn{}))
}

func (t testCase) drift() error {
	t.begin("", nil)
	t.observer.skipStatusCheck()
	if err := t.Drifts()[t.point](t.ctx); err != nil {
		return err
	}
	_, err := t.settle()
	return err
}
