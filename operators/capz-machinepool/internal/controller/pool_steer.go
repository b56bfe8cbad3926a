package controller

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/azure"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/rollout"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
)

// The jobs of a pool's lane.
const (
	createJob = "create"
	modelJob  = "model"
	growJob   = "grow"
	fillJob   = "fill"
	adjustJob = "adjust"
	trimJob   = "trim"
	reapJob   = "reap"
	deleteJob = "delete"
)

func (p *poolPass) create(ctx context.Context) error {
	if p.wanted == nil {
		return nil
	}
	// A new scale set numbers its VMs from zero again.
	if len(p.members) > 0 {
		return reconcile.Wait(0, "Draining", "the scale set has gone, and is made again once its Machines have: %s", capi.JoinNames(namesOf(p.members)))
	}
	bootstrap, err := p.bootstrap(ctx)
	if err != nil {
		return err
	}
	want := *p.wanted
	want.Capacity, want.Tags = p.replicas(), want.Tags.With(model.Tags{scaleset.BootstrapTag: bootstrap.Hash})
	return p.Try(ctx, tracker.Write{
		Job: createJob, Intent: fmt.Sprint(want.Capacity, want.Tags), Reason: "Creating", Message: fmt.Sprintf("creating the scale set with %d VMs", want.Capacity),
		Send: func(ctx context.Context) (model.Operation, error) {
			return p.Cloud.CreateScaleSet(ctx, want, bootstrap.CustomData)
		},
	})
}

// steer takes a scale set that exists one step towards the spec.
func (p *poolPass) steer(ctx context.Context) error {
	if err := p.checkIdle(); err != nil {
		return reconcile.MostSevere(p.Operations.Failure(growJob), p.Operations.Failure(createJob), err)
	}
	if p.adopting() {
		return p.Try(ctx, p.adjustment(adjustJob, "Adopting", "putting this pool's tags on the scale set",
			azure.Adjustment{Tags: p.tags().With(model.Tags{scaleset.ModelTag: p.wanted.Tags[scaleset.ModelTag]})}))
	}
	goal, err := rollout.GoalFor(p.replicas(), p.Pool.Spec.Strategy.RollingUpdate)
	if err != nil {
		return reconcile.InvalidSpec("strategy.rollingUpdate: %w", err)
	}
	goal.Held = !p.modelCurrent()
	p.noteShortfall()
	if err := p.trim(ctx, rollout.Next(goal, p.candidates()).Grow); err != nil {
		return reconcile.MostSevere(p.reap(ctx), err)
	}
	modelErr := p.updateModel(ctx)
	if p.Stale() {
		return modelErr
	}
	reapErr := p.reap(ctx)
	if p.Stale() {
		return reconcile.MostSevere(modelErr, reapErr)
	}
	if capi.ReplicasManagedExternally(p.MachinePool) {
		p.Operations.Done(growJob)
		p.Operations.Done(createJob)
		return reconcile.MostSevere(modelErr, reapErr, p.adjust(ctx), p.progress())
	}
	plan, err := p.chooseVictims(ctx, goal)
	if err != nil {
		return reconcile.MostSevere(modelErr, reapErr, err)
	}
	return reconcile.MostSevere(modelErr, reapErr, p.grow(ctx, plan.Grow), p.adjust(ctx), p.progress())
}

func (p *poolPass) checkIdle() error {
	if running := p.Operations.Running(); running != nil {
		return running.Waiting()
	}
	if p.set.State.Busy() {
		return reconcile.Wait(p.Intervals.Poll, string(p.set.State), "waiting for an operation on the scale set")
	}
	return nil
}

// tags returns what the scale set's should be, with both hashes as they are.
func (p *poolPass) tags() model.Tags {
	return p.set.Tags.Updated(p.Tags(), owner.AppliedBy(p.Pool).Tags)
}

// modelCurrent reports whether new VMs are made from the spec.
func (p *poolPass) modelCurrent() bool {
	return p.wanted != nil && p.wanted.Tags[scaleset.ModelTag] == p.set.Tags.Get(scaleset.ModelTag) && len(scaleset.Differences(*p.wanted, *p.set)) == 0
}

// updateModel returns nil if the spec is unknown, or if the model is current.
func (p *poolPass) updateModel(ctx context.Context) error {
	if p.wanted == nil {
		return nil
	}
	if p.modelCurrent() {
		p.Operations.Done(modelJob)
		return nil
	}
	// A VM that is listed only afterwards would be taken for one of the new model.
	if err := p.checkListed(); err != nil {
		return err
	}
	hash, differences := p.wanted.Tags[scaleset.ModelTag], scaleset.Differences(*p.wanted, *p.set)
	if p.wanted.Location != p.set.Location || p.wanted.Flexible != p.set.Flexible {
		return reconcile.NeedsUser("CannotChange", "the scale set was made from another spec, so make a pool of another name: %s", differences)
	}
	bootstrap, err := p.bootstrap(ctx)
	if err := cmp.Or(p.checkManual(), err); err != nil {
		return err
	}
	want := *p.wanted
	want.ETag, want.Tags = p.set.ETag, p.tags().With(model.Tags{scaleset.ModelTag: hash, scaleset.BootstrapTag: bootstrap.Hash})
	return p.Try(ctx, tracker.Write{
		Job: modelJob, Intent: hash, Reason: "UpdatingModel", Message: strings.TrimSuffix("updating the scale set's model: "+differences.String(), ": "),
		Send: func(ctx context.Context) (model.Operation, error) {
			return p.Cloud.UpdateModel(ctx, want, bootstrap.CustomData)
		},
	})
}

// reap deletes the VMs that have been drained. It waits a little for those that are still draining, so that one call does for all.
func (p *poolPass) reap(ctx context.Context) error {
	running := func(m member) bool { return m.exists() && m.vm.State != model.Deleting }
	released := p.those(func(m member) bool { return running(m) && m.releasedByClusterAPI() })
	done, drainErr := p.ensureDrained(ctx, released)
	if len(done) == 0 {
		p.Operations.Done(reapJob)
		return drainErr
	}
	draining := len(p.those(func(m member) bool { return running(m) && m.leaving() })) > len(done)
	overdue := func(m member) bool { return time.Since(m.releasedAt()) > p.Intervals.Pending()+time.Second }
	if draining && !slices.ContainsFunc(done, overdue) {
		return drainErr
	}
	set, ids := *p.set, providerIDsOf(done)
	deleteErr := p.Try(ctx, tracker.Write{
		Job: reapJob, Intent: strings.Join(ids, ","), Reason: "DeletingVMs", Message: "deleting the VMs of " + capi.JoinNames(namesOf(done)),
		Send: func(ctx context.Context) (model.Operation, error) { return p.Cloud.DeleteVMs(ctx, set, ids) },
	})
	return reconcile.MostSevere(deleteErr, drainErr)
}

// adjust writes the tags. Where an autoscaler may add a VM at any time, it also keeps the bootstrap data, whose token expires, fresh.
func (p *poolPass) adjust(ctx context.Context) error {
	change := azure.Adjustment{Tags: p.tags()}
	var err error
	if capi.ReplicasManagedExternally(p.MachinePool) {
		var bootstrap scaleset.Bootstrap
		if bootstrap, err = p.bootstrap(ctx); err == nil {
			change = p.withBootstrap(change, bootstrap)
		}
	}
	if maps.Equal(change.Tags, p.set.Tags) {
		p.Operations.Done(adjustJob)
		return err
	}
	return reconcile.MostSevere(err, p.Try(ctx, p.adjustment(adjustJob, "Updating", "updating the scale set's tags or bootstrap data", change)))
}

func (p *poolPass) withBootstrap(change azure.Adjustment, bootstrap scaleset.Bootstrap) azure.Adjustment {
	if bootstrap.Hash != p.set.Tags.Get(scaleset.BootstrapTag) {
		change.CustomData, change.Tags = bootstrap.CustomData, change.Tags.With(model.Tags{scaleset.BootstrapTag: bootstrap.Hash})
	}
	return change
}

func (p *poolPass) adjustment(job, reason, message string, change azure.Adjustment) tracker.Write {
	set := *p.set
	return tracker.Write{
		Job: job, Intent: fmt.Sprint(change.Tags), Reason: reason, Message: message,
		Send: func(ctx context.Context) (model.Operation, error) { return p.Cloud.AdjustScaleSet(ctx, set, change) },
	}
}
