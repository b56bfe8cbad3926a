package machinehook

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/poolmachine"
)

func (r *Reconciler) addHook(ctx context.Context, machine *clusterv1.Machine) error {
	annotation := poolmachine.HookAnnotation(r.deps.Group)
	return poolmachine.Annotate(ctx, r.deps.Client, machine, annotation, "capz-machinepool")
}

func (r *Reconciler) removeHook(ctx context.Context, machine *clusterv1.Machine) error {
	return poolmachine.RemoveHook(ctx, r.deps.Client, machine, r.deps.Group)
}

func (r *Reconciler) orphanMachine(ctx context.Context, machine *clusterv1.Machine) error {
	return poolmachine.Orphan(ctx, r.deps.Client, r.deps.APIReader, machine)
}
