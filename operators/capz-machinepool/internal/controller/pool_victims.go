package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/rollout"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
)

// chooseVictims plans, and has Cluster API drain the machines that are to go.
func (p *poolPass) chooseVictims(ctx context.Context, goal rollout.Goal) (rollout.Plan, error) {
	plan := rollout.Next(goal, p.candidates())
	if len(plan.Victims) == 0 {
		return plan, nil
	}
	// The cache may not show the last victims yet, nor the annotation that cluster-autoscaler sets just before it lowers the replicas.
	err := p.rereadMembers(ctx)
	if err != nil {
		return plan, err
	}
	plan = rollout.Next(goal, p.candidates())
	victims := p.those(func(m member) bool { return slices.Contains(plan.Victims, m.name) })
	// Some now and the rest later would be two rounds of deletions.
	if unknown := slices.DeleteFunc(slices.Clone(victims), func(m member) bool { return m.machine != nil || p.broken(m) }); len(unknown) > 0 {
		victims = slices.DeleteFunc(victims, func(m member) bool { return !p.broken(m) })
		err = reconcile.Wait(0, "WaitingForMachines", "Cluster API has made no Machine for %s, so nothing can be drained: can it reach the workload cluster?", capi.JoinNames(namesOf(unknown)))
	}
	for _, m := range victims {
		if err := p.dismiss(ctx, m); err != nil {
			return plan, fmt.Errorf("deleting the Machine %s: %w", m.name, err)
		}
	}
	if len(victims) > 0 {
		p.Recorder.Eventf(p.Pool, nil, corev1.EventTypeNormal, "Draining", "Reconcile", "draining %s", capi.JoinNames(namesOf(victims)))
		err = reconcile.MostSevere(err, reconcile.Wait(0, "Draining", "waiting for Cluster API to drain %s", capi.JoinNames(namesOf(victims))))
	}
	return plan, err
}

func (p *poolPass) dismiss(ctx context.Context, m member) error {
	switch {
	case m.machine != nil:
		return capi.Delete(ctx, p.Client, m.machine)
	case m.record != nil:
		return capi.Delete(ctx, p.Client, m.record)
	default:
		return nil
	}
}

func (p *poolPass) ready(m member) bool {
	settle := time.Duration(ptr.Deref(p.MachinePool.Spec.Template.Spec.MinReadySeconds, 0)) * time.Second
	return m.exists() && !m.vm.Off && capi.NodeReady(m.machine, settle)
}

// broken leaves out a regular VM that is off, because somebody has meant it to be.
func (p *poolPass) broken(m member) bool {
	return m.vm.Off && p.set.Shape.Spot != nil || m.vm.State.Broken() && p.overdue(m) && capi.KnownUnready(m.machine, p.cluster)
}

// overdue reports whether a machine has been marked, or Failed, for too long. Both often pass by themselves:
// the replicas are lowered a moment later, or the VM recovers.
func (p *poolPass) overdue(m member) bool {
	since, troubled := p.troubled[m.name]
	return troubled && time.Since(since) > 6*p.Intervals.Poll
}

func marked(m member) bool {
	return m.machine != nil && metav1.HasAnnotation(m.machine.ObjectMeta, clusterv1.DeleteMachineAnnotation) ||
		m.record != nil && metav1.HasAnnotation(m.record.ObjectMeta, clusterv1.DeleteMachineAnnotation)
}

func (p *poolPass) candidates() (machines []rollout.Machine) {
	vms, troubled := p.those(member.exists), map[string]time.Time{}
	for _, m := range vms {
		if marked(m) || m.vm.State.Broken() {
			troubled[m.name] = cmp.Or(p.troubled[m.name], time.Now())
		}
	}
	p.troubled = troubled
	for _, m := range vms {
		machines = append(machines, rollout.Machine{
			Name: m.name, Created: m.vm.Created, Ready: p.ready(m), Marked: marked(m), Broken: p.broken(m), Leaving: m.leaving(),
			Outdated: p.outdated(m) || p.overdue(m),
		})
	}
	return machines
}

// latestModel is the spec's or, while that cannot be had, the scale set's.
func (p *poolPass) latestModel() string {
	if p.wanted != nil {
		return p.wanted.Tags[scaleset.ModelTag]
	}
	return p.set.Tags.Get(scaleset.ModelTag)
}

func (p *poolPass) outdated(m member) bool {
	return m.exists() && m.record != nil && m.model() != p.latestModel()
}
