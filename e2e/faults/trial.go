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

// How long a fault lasts. These bound no outcome.
const (
	staleFor = 700 * time.Millisecond
	blindFor = 300 * time.Millisecond
)

// errMissed says that a run did not make the write that its fault waits for.
var errMissed = errors.New("the write was not made again")

// trial is one run, from a step's first stage.
type trial struct {
	*rig
	step
	// at is a write, or whatever else tells the fault's runs apart.
	at string
}

func only[T any](_ T, err error) error { return err }

// other is a stage that the user might want in place of the step's.
func (t trial) other() Stage { return t.to%Scaled + 1 }

func (t trial) applying(stage Stage) func() error {
	return func() error { return t.watcher.apply(t.ctx, stage) }
}

// strike takes the step, hands its write to a function, and settles.
func (t trial) strike(act func(exchange) (cut bool, err error)) (sight, error) {
	struck := make(chan error, 1)
	t.begin(t.at, func(x exchange) {
		cut, err := act(x)
		if struck <- err; cut {
			x.cut()
		}
	})
	seen, err := t.goTo(t.to)
	select {
	case strikeErr := <-struck:
		if err = cmp.Or(strikeErr, err); err != nil {
			return seen, err
		}
		// The strike may have ended only after the last look.
		return t.settle()
	default:
		return seen, cmp.Or(err, errMissed)
	}
}

// same adds that the fault made no difference to what came and went.
func (t trial) same(seen sight, err error) error {
	if err != nil {
		return err
	}
	return seen.churn.check(t.recorded[t.step].churn)
}

func (t trial) crash(meanwhile func() error) func(exchange) (bool, error) {
	return func(x exchange) (bool, error) {
		x.carryOut()
		return true, t.restart(meanwhile)
	}
}

func loseReply(x exchange) (bool, error) {
	x.carryOut()
	return true, nil
}

// blind restarts the operator, so that it knows nothing, and fails the first read of each kind.
func (t trial) blind(refusal Failure) error {
	meanwhile := func() error {
		t.wire.failReads(refusal)
		if t.at == start {
			return t.watcher.apply(t.ctx, t.to)
		}
		return nil
	}
	if t.at != start {
		return t.same(t.strike(t.crash(meanwhile)))
	}
	t.begin("", nil)
	if err := t.restart(meanwhile); err != nil {
		return err
	}
	return t.same(t.settle())
}

func (t trial) lag() error {
	defer t.Cloud.Recover()
	return t.same(t.strike(func(x exchange) (bool, error) {
		t.Cloud.Lag()
		x.forward()
		return false, nil
	}))
}

// unobserved applies stages while the operator hears nothing, and then has its caches list again.
func (t trial) unobserved(stages ...Stage) error {
	_, err := t.strike(func(x exchange) (_ bool, err error) {
		t.wire.view.hold("")
		x.forward()
		for _, stage := range stages {
			err = errors.Join(err, t.watcher.apply(t.ctx, stage))
		}
		held := t.wire.view.current()
		time.AfterFunc(blindFor, func() {
			if t.wire.view.current() == held {
				t.wire.view.release(true)
			}
		})
		return false, err
	})
	// A cache that it has not needed may still be behind, and the next run must not inherit that.
	t.wire.view.release(true)
	return cmp.Or(err, t.restart(nil))
}

// staleState deletes the objects and makes them again, and then starts the operator on the view that followed the write. Nothing of the new ones may be touched.
func (t trial) staleState() error {
	var then corev1.NamespaceList
	if _, err := t.strike(func(x exchange) (bool, error) {
		x.forward()
		return false, t.Operator.Cluster.List(t.ctx, &then, client.Limit(1))
	}); err != nil {
		return err
	}
	for _, stage := range []Stage{Absent, max(t.from, t.to)} {
		t.begin("", nil)
		if _, err := t.goTo(stage); err != nil {
			return err
		}
	}
	t.begin("", nil)
	defer t.wire.view.release(false)
	if err := t.restart(func() error {
		t.wire.view.hold(then.ResourceVersion)
		return nil
	}); err != nil {
		return err
	}
	// It has started once it has made its first read. A write meanwhile is looked at by the wire.
	if err := t.awaitCalls(); err != nil {
		return err
	}
	<-time.After(staleFor)
	t.wire.view.release(false)
	t.wire.locked(func() { t.wire.quiet = 0 })
	seen, err := t.settle()
	return cmp.Or(err, seen.churn.check(churn{}))
}

func (t trial) awaitCalls() error {
	return lab.Await(t.ctx, patience, func() (err error) {
		t.wire.locked(func() {
			if t.wire.quiet+len(t.wire.writes) == 0 {
				err = errors.New("the operator makes no call")
			}
		})
		return err
	})
}

func (t trial) transition() error {
	t.begin("", nil)
	for stage := Absent; ; stage++ {
		if strings.Contains(t.at, stage.String()) {
			return only(t.goTo(stage))
		}
	}
}

func (t trial) recovery() error {
	t.begin("", nil)
	t.watcher.trust()
	if err := t.ApplyInvalid(t.ctx); err != nil {
		return err
	}
	if err := lab.Await(t.ctx, patience, func() error {
		seen, err := t.watcher.look(t.ctx)
		if err == nil && seen.report != Stalled {
			err = errors.New("the status does not say that the spec is refused")
		}
		return err
	}); err != nil {
		return err
	}
	seen, err := t.goTo(t.from)
	return cmp.Or(err, seen.churn.check(churn{}))
}

func (t trial) drift() error {
	t.begin("", nil)
	t.watcher.trust()
	if err := t.Drifts()[t.at](t.ctx); err != nil {
		return err
	}
	return only(t.settle())
}
