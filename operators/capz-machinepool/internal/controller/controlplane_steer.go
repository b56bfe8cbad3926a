package controller

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
)

// create makes the group, the network, and then the cluster with its pools.
func (p *planePass) create(ctx context.Context, want model.Cluster) error {
	if err := p.checkCreation(want); err != nil {
		return err
	}
	var all, system []model.AgentPool
	var obstacle error
	for _, pool := range p.pools {
		if pool.want == nil {
			obstacle = reconcile.MostSevere(obstacle, pool.verdict)
			continue
		}
		if all = append(all, *pool.want); pool.want.Settings.System {
			system = append(system, *pool.want)
		}
	}
	if reconcile.IsStale(obstacle) {
		return obstacle
	}
	if len(system) == 0 {
		return reconcile.Wait(0, "WaitingForSystemPool", "AKS needs a System pool: waiting for a MachinePool of this Cluster with a usable AzureManagedMachinePool of mode System")
	}
	if err := p.createNetwork(ctx, want); err != nil {
		return err
	}
	with := func(job string, pools []model.AgentPool) tracker.Write {
		cluster := aks.ForCreation(want, pools)
		return tracker.Write{
			Job: job, Intent: digest(cluster), Reason: string(aks.Create), Message: "creating the AKS cluster",
			Send: func(ctx context.Context) (model.Operation, error) { return p.Cloud.CreateCluster(ctx, cluster) },
		}
	}
	err := p.Try(ctx, with(createJob, all))
	// A User pool that AKS refuses must not keep the cluster from existing.
	if reconcile.Classify(p.Operations.Failure(createJob)).Class == reconcile.ClassNeedsUser && len(system) < len(all) {
		return reconcile.MostSevere(p.Try(ctx, with(fillJob, system)), err)
	}
	return err
}

// checkCreation returns nil if the spec asks for everything that creating the cluster would do.
func (p *planePass) checkCreation(want model.Cluster) error {
	plane, network := p.ControlPlane, p.view.network
	wasAdopted := owner.Adopts(plane) && plane.Status.Initialized
	if err := owner.MayRecreate(plane, "the AKS cluster "+p.Ref().String(), wasAdopted); err != nil {
		return err
	}
	if err := aks.CheckPublicName(want, false); err != nil {
		return err
	}
	switch {
	case network == nil:
		return p.MayCreateNetwork()
	case owner.Owns(plane, network.Tags) || model.Includes(network.Subnets, []string{p.Network().Subnet}):
		return nil
	default:
		return p.MayAddSubnet(network.Subnets)
	}
}

// createNetwork returns nil once the group and the subnet exist. Those that exist already are used as they are.
func (p *planePass) createNetwork(ctx context.Context, want model.Cluster) error {
	group, have, network := p.view.group, p.view.network, p.Network()
	write := tracker.Write{Intent: digest(want.Tags), Reason: "CreatingNetwork"}
	switch {
	case group == nil:
		write.Job, write.Message = "group", "creating the resource group "+want.Group
		write.Send = func(ctx context.Context) (model.Operation, error) {
			return nil, p.Cloud.CreateGroup(ctx, want.Group, want.Fixed.Location, want.Tags)
		}
	case group.State.Busy() || have != nil && have.State.Busy():
		return reconcile.Wait(p.Intervals.Poll, write.Reason, "waiting for an operation on the resource group or the network")
	case have == nil:
		write.Job, write.Message = "network", "creating the network "+network.String()
		write.Send = func(ctx context.Context) (model.Operation, error) {
			return p.Cloud.CreateNetwork(ctx, network, want.Fixed.Location, want.Tags)
		}
	case !model.Includes(have.Subnets, []string{network.Subnet}):
		write.Job, write.Message = "subnet", "creating the subnet "+network.Subnet
		write.Send = func(ctx context.Context) (model.Operation, error) { return p.Cloud.CreateSubnet(ctx, network) }
	default:
		return nil
	}
	return p.Try(ctx, write)
}

// steer sends the next write that the cluster needs or, if there is none that can go now, the next that a pool does.
func (p *planePass) steer(ctx context.Context, want model.Cluster, usable bool) (verdict error) {
	if p.have.Stopped && !p.have.State.Busy() {
		return reconcile.NeedsUser("Stopped", "the AKS cluster has been stopped, and takes no change: start it with az aks start")
	}
	if usable {
		var steps []aks.Step[model.Cluster]
		steps, verdict = aks.ClusterSteps(want, *p.have, owner.AppliedBy(p.ControlPlane))
		if p.adopting() {
			steps = []aks.Step[model.Cluster]{{Action: aks.Tag, Want: model.Cluster{Tags: p.have.Tags.With(want.Tags)}, Why: "it is being adopted"}}
		}
		verdict = reconcile.MostSevere(verdict, take(ctx, p, "the AKS cluster", steps, p.sendToCluster))
	}
	if p.have.State == model.Succeeded {
		p.Operations.Done(createJob)
		p.Operations.Done(fillJob)
	} else if p.have.State.Busy() {
		verdict = reconcile.MostSevere(verdict, reconcile.Wait(0, string(p.have.State), "waiting for an operation on the AKS cluster"))
	}
	// System pools come first, so that they are upgraded first, and exist before another is deleted.
	for _, pool := range p.pools {
		if !p.adopting() {
			pool.verdict = reconcile.MostSevere(pool.verdict, take(ctx, p, "the agent pool "+aks.PoolName(pool.object), pool.steps, p.sendToPool))
		}
	}
	return reconcile.MostSevere(verdict, p.Operations.Failure(createJob))
}

// take tries the steps of a cluster or a pool, unless an operation runs on either. It returns nil if there are none.
func take[T any](ctx context.Context, p *planePass, what string, steps []aks.Step[T], send func(context.Context, aks.Step[T]) (model.Operation, error)) (err error) {
	job := func(action aks.Action) string { return string(action) + " " + what }
	for _, action := range []aks.Action{aks.Create, aks.Tag, aks.Update, aks.Upgrade, aks.Delete} {
		if !slices.ContainsFunc(steps, func(step aks.Step[T]) bool { return step.Action == action }) && p.checkIdle() == nil {
			p.Operations.Done(job(action))
		}
	}
	for _, step := range steps {
		write := tracker.Write{
			Job: job(step.Action), Intent: digest(step.Want), Reason: string(step.Action),
			Message: fmt.Sprintf("%s %s: %s", strings.ToLower(string(step.Action)), what, step.Why),
			Send:    func(ctx context.Context) (model.Operation, error) { return send(ctx, step) },
		}
		if running := p.Operations.Running(); running != nil && running.Job == write.Job {
			return reconcile.MostSevere(p.Operations.Failure(write.Job), running.Waiting())
		}
		if busy := p.checkIdle(); busy != nil {
			return reconcile.MostSevere(err, p.Operations.Failure(write.Job), reconcile.Wait(0, "Queued", "%s; first, %w", write.Message, busy))
		}
		err = reconcile.MostSevere(err, p.Try(ctx, write))
	}
	return err
}

func (p *planePass) checkIdle() error {
	switch running := p.Operations.Running(); {
	case running != nil:
		return running.Waiting()
	case p.Stale():
		return reconcile.Wait(0, "Busy", "the cluster has to be read again")
	case p.have != nil && (p.have.State.Busy() || slices.ContainsFunc(p.have.Pools, func(pool model.AgentPool) bool { return pool.State.Busy() })):
		return reconcile.Wait(0, "Busy", "another operation on the AKS cluster has to end")
	default:
		return nil
	}
}

func (p *planePass) sendToCluster(ctx context.Context, step aks.Step[model.Cluster]) (model.Operation, error) {
	if step.Action == aks.Tag {
		return p.Cloud.TagCluster(ctx, *p.have, step.Want.Tags)
	}
	return p.Cloud.UpdateCluster(ctx, step.Want)
}

func (p *planePass) sendToPool(ctx context.Context, step aks.Step[model.AgentPool]) (model.Operation, error) {
	switch step.Action {
	case aks.Create:
		return p.Cloud.CreateAgentPool(ctx, p.Ref(), step.Want)
	case aks.Delete:
		return p.Cloud.DeleteAgentPool(ctx, p.Ref(), step.Want.Name)
	default:
		return p.Cloud.UpdateAgentPool(ctx, p.Ref(), *aks.FindPool(p.have, step.Want.Name), step.Want)
	}
}

// digest is the same for equal values, whatever pointers they hold. One that cannot be encoded cannot be sent either.
func digest(value any) string {
	encoded, _ := json.Marshal(value)
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
