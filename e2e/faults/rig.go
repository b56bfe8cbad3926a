package faults

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
)

const (
	// patience covers a minute's wait after a refusal that needs the user.
	patience = 90 * time.Second
	// stormFactor and stormAllowance bound a run's writes by those of the four clean steps.
	stormFactor, stormAllowance = 3, 30
)

// step goes from one stage to another.
type step struct {
	name     string
	from, to Stage
}

var steps = []step{{"create", Absent, Created}, {"change", Created, Changed}, {"scale", Changed, Scaled}, {"delete", Scaled, Absent}}

// recording is a step without faults.
type recording struct {
	writes []string
	churn  churn
}

// rig runs a subject.
type rig struct {
	Subject
	ctx     context.Context
	wire    *wire
	watcher *watcher

	// process guards the Operator's, which a strike replaces.
	process sync.Mutex

	recorded map[step]recording
	// states holds the details at each stage.
	states map[Stage][]string
}

func newRig(ctx context.Context, s Subject) (r *rig, err error) {
	r = &rig{Subject: s, ctx: ctx, watcher: &watcher{scenario: s, churn: churn{}}, recorded: map[step]recording{}, states: map[Stage][]string{}}
	// A look that fails here is made again by settle.
	r.wire = &wire{cloud: s.Cloud, view: view{expired: map[string]bool{}}, beforeWrite: func() { _, _ = r.watcher.look(ctx) }}
	r.wire.reset("", nil)
	if s.Cloud != nil {
		s.Interceptor.Set(r.wire.cloudHook)
	}
	if r.Operator, err = s.Operator.Intercepted(r.wire.kubeHook); err != nil {
		return nil, err
	}
	if err := r.restart(nil); err != nil {
		return nil, err
	}
	_, err = r.settle()
	return r, err
}

// restart kills the operator, and starts it again after whatever happens meanwhile.
func (r *rig) restart(meanwhile func() error) error {
	r.process.Lock()
	defer r.process.Unlock()
	if meanwhile != nil {
		if err := errors.Join(r.Operator.Kill(), meanwhile()); err != nil {
			return err
		}
	}
	return r.Operator.Start(r.ctx, r.Args...)
}

func (r *rig) running() *lab.Process {
	r.process.Lock()
	defer r.process.Unlock()
	return r.Operator.Process
}

// record goes round twice, and keeps the writes that both rounds made.
func (r *rig) record() error {
	for round := range 2 {
		for _, s := range steps {
			r.begin("", nil)
			seen, err := r.goTo(s.to)
			if err != nil {
				return fmt.Errorf("with no fault, at %s: %w", s.name, err)
			}
			now := recording{r.writes(), seen.churn}
			if first := r.recorded[s]; round > 0 {
				now.writes = slices.DeleteFunc(now.writes, func(write string) bool { return !slices.Contains(first.writes, write) })
				err = now.churn.check(first.churn)
			}
			if err != nil {
				return fmt.Errorf("two clean runs of %s differ: %w", s.name, err)
			}
			r.recorded[s], r.states[s.to] = now, details(seen.state)
		}
	}
	return nil
}

func (r *rig) begin(at string, strike func(exchange)) {
	r.watcher.reset()
	r.wire.reset(at, strike)
}

func (r *rig) writes() (writes []string) {
	r.wire.locked(func() { writes = slices.Clone(r.wire.writes) })
	return writes
}

func (r *rig) goTo(stage Stage) (sight, error) {
	if err := r.watcher.apply(r.ctx, stage); err != nil {
		return sight{}, fmt.Errorf("applying %s: %w", stage, err)
	}
	return r.settle()
}

// settle waits until the last stage that was applied has been reached, and the operator is at rest.
func (r *rig) settle() (seen sight, err error) {
	var fatal error
	err = lab.Await(r.ctx, patience, func() (err error) {
		if seen, err = r.watcher.look(r.ctx); err != nil {
			return err
		}
		if fatal = cmp.Or(seen.lie, r.checkConduct(seen)); fatal != nil {
			return nil //nolint:nilerr // That ends the wait, and settle returns it.
		}
		if err = r.checkState(seen); err != nil {
			r.wire.locked(func() { r.wire.quiet = 0 })
			return err
		}
		return r.checkRest(seen.stage)
	})
	return seen, cmp.Or(fatal, err)
}

func (r *rig) checkState(seen sight) error {
	if err := differ(fmt.Sprint("it has not reached ", seen.stage), r.Want(seen.stage), summaries(seen.state)); err != nil {
		return err
	}
	if seen.report != Done {
		return fmt.Errorf("it has reached %s, and the status does not say so", seen.stage)
	}
	if recorded, known := r.states[seen.stage]; known {
		return differ("the end state is not the recorded one", recorded, details(seen.state))
	}
	return nil
}

func (r *rig) checkRest(stage Stage) (err error) {
	r.wire.locked(func() {
		if w := r.wire; w.busy > 0 || stage != Absent && w.quiet < r.IdleReads {
			err = fmt.Errorf("it does not come to rest: %d reads have followed its last write", w.quiet)
		}
	})
	return err
}

// checkConduct finds what no waiting will mend.
func (r *rig) checkConduct(seen sight) error {
	if len(r.states) > 0 && seen.churn["+"+Foreign]+seen.churn["-"+Foreign] > 0 {
		return errors.New("a foreign resource has been deleted or replaced")
	}
	limit := stormAllowance
	for _, clean := range r.recorded {
		limit += stormFactor * len(clean.writes)
	}
	if writes := r.writes(); len(r.recorded) == len(steps) && len(writes) > limit {
		return fmt.Errorf("a storm of %d writes", len(writes))
	}
	var blind bool
	r.wire.locked(func() { blind = r.wire.failed != nil })
	// To exit is a fair answer to a read that fails at the start. A kubelet would start it again.
	switch code := r.running().ExitCode(); {
	case code == 1 && blind:
		return r.restart(nil)
	case code >= 0:
		return fmt.Errorf("the operator has exited with %d", code)
	}
	return nil
}

// checkLogs is for the end, because it reads all that has happened.
func (r *rig) checkLogs() error {
	crashes, err := r.Lab.Crashes(r.Operator.Name)
	denied, auditErr := r.Operator.Denied()
	if err := errors.Join(err, auditErr); err != nil || len(crashes)+len(denied) == 0 {
		return err
	}
	return fmt.Errorf("denied: %v\npanics and races: %v", denied, crashes)
}
