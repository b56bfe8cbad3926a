package capzmachinepool

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// Pool is a MachinePool and its AzureMachinePool, which have the same name.
type Pool struct {
	Core  *clusterv1.MachinePool
	Azure *infrav1.AzureMachinePool

	client client.Client
}

// Pool names one that exists already.
func (f *Fixture) Pool(namespace, name string) Pool {
	named := metav1.ObjectMeta{Namespace: namespace, Name: name}
	return Pool{
		Core:   &clusterv1.MachinePool{ObjectMeta: named},
		Azure:  &infrav1.AzureMachinePool{ObjectMeta: named},
		client: f.Client,
	}
}

// NewPool returns a pool of Linux VMs of Size at Version, to be changed and then created.
func (c Cluster) NewPool(name string, replicas int32) Pool {
	p := c.fixture.Pool(c.Namespace, name)
	p.Core.Spec = clusterv1.MachinePoolSpec{
		ClusterName: c.Name,
		Replicas:    &replicas,
		Template: clusterv1.MachineTemplateSpec{Spec: clusterv1.MachineSpec{
			ClusterName: c.Name, Version: Version, Bootstrap: clusterv1.Bootstrap{DataSecretName: new(BootstrapSecret)},
			InfrastructureRef: reference(schema.GroupVersionKind{Group: c.fixture.Group, Kind: "AzureMachinePool"}, name),
		}},
	}
	p.Azure.Spec.ScaleSetSpec = infrav1.ScaleSetSpec{
		Location:   Location,
		NetworkRef: &infrav1.NetworkReference{Name: Network},
		Template:   infrav1.VMTemplate{VMSize: Size, OSDisk: infrav1.OSDisk{OSType: infrav1.Linux}},
	}
	return p
}

// Create creates both objects.
func (p Pool) Create(ctx context.Context) error {
	if err := p.client.Create(ctx, p.Azure); err != nil {
		return err
	}
	return p.client.Create(ctx, p.Core)
}

// Read reads both objects again.
func (p Pool) Read(ctx context.Context) error {
	// Decoding into the old values would keep the fields that have since been removed.
	core, azure := &clusterv1.MachinePool{}, &infrav1.AzureMachinePool{}
	if err := errors.Join(
		p.client.Get(ctx, client.ObjectKeyFromObject(p.Core), core),
		p.client.Get(ctx, client.ObjectKeyFromObject(p.Azure), azure),
	); err != nil {
		return err
	}
	*p.Core, *p.Azure = *core, *azure
	return nil
}

// Scale sets the MachinePool's replicas.
func (p Pool) Scale(ctx context.Context, replicas int32) error {
	return p.client.Patch(ctx, p.Core, lab.MergePatch(fmt.Sprintf(`{"spec":{"replicas":%d}}`, replicas)))
}

// Machines returns those that Cluster API has made for the pool.
func (p Pool) Machines(ctx context.Context) ([]clusterv1.Machine, error) {
	var machines clusterv1.MachineList
	err := p.client.List(
		ctx,
		&machines,
		client.InNamespace(p.Core.Namespace),
		client.MatchingLabels{clusterv1.MachinePoolNameLabel: p.Core.Name},
	)
	return machines.Items, err
}

// Settled reads the pool, and returns nil if it is Running with its replicas, all of them current, and each with a
// Machine and a Node.
func (p Pool) Settled(ctx context.Context) error {
	machines, err := p.Machines(ctx)
	if err := errors.Join(err, p.Read(ctx)); err != nil {
		return err
	}
	wanted, status, ids := int(*p.Core.Spec.Replicas), p.Azure.Status, p.Azure.Spec.ProviderIDList
	switch {
	case status.ObservedGeneration != p.Azure.Generation || !meta.IsStatusConditionTrue(status.Conditions,
		"Ready") || status.OutdatedReplicas > 0 || len(ids) != wanted:
		return fmt.Errorf(
			"the AzureMachinePool %s has %d of %d VMs, %d outdated, at generation %d: %+v",
			p.Azure.Name,
			len(ids),
			wanted,
			status.OutdatedReplicas,
			p.Azure.Generation,
			status.Conditions,
		)
	case p.Core.Status.GetTypedPhase() != clusterv1.MachinePoolPhaseRunning || len(p.Core.Status.NodeRefs) != wanted ||
		!slices.Equal(p.Core.Spec.ProviderIDList, ids):
		return fmt.Errorf(
			"the MachinePool %s is %s with %d of %d nodeRefs, and the IDs %v",
			p.Core.Name,
			p.Core.Status.Phase,
			len(p.Core.Status.NodeRefs),
			wanted,
			p.Core.Spec.ProviderIDList,
		)
	case len(machines) != wanted:
		return fmt.Errorf("the pool %s has %d Machines, not %d", p.Core.Name, len(machines), wanted)
	}
	for _, machine := range machines {
		if !machine.DeletionTimestamp.IsZero() || !machine.Status.NodeRef.IsDefined() {
			return fmt.Errorf("the Machine %s is %s", machine.Name, machine.Status.Phase)
		}
	}
	return nil
}
