package controller

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/drain"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// Cluster API skips a Machine's drain, and says nothing, if the AzureMachinePoolMachine is deleted at the same time
// (as in a foreground deletion), if the control plane has no Machines or is being deleted, or if it has not found the
// Node. So before a VM is deleted, the pool looks for proof of a drain, and drains the Node itself if there is none.

// ensureDrained returns the members whose VMs may be deleted now, and why the others must wait.
func (p *poolPass) ensureDrained(ctx context.Context, members []member) (drained []member, err error) {
	var targets []drain.Target
	for _, m := range members {
		if p.needsDrain(m) {
			targets = append(targets, p.drainTargetOf(m))
		}
	}
	pending := p.Drains.Drain(ctx, &p.drains, p.cluster, p.workloadKubeconfig, targets...)
	for _, m := range members {
		if pending[m.name] == nil {
			drained = append(drained, m)
		}
		err = reconcile.MostSevere(err, pending[m.name])
	}
	return drained, err
}

func (p *poolPass) needsDrain(m member) bool {
	if m.vm.Off || m.vm.State == model.Deleting || drain.ExcludedForPool(p.Pool, p.MachinePool) {
		return false
	}
	return m.machine == nil || !drain.Excluded(m.machine.Annotations) && !drainedByClusterAPI(m.machine)
}

// drainedByClusterAPI reports whether Cluster API has finished the drain, or given it up at the user's timeout.
func drainedByClusterAPI(machine *clusterv1.Machine) bool {
	// Cluster API waits for volumes only after the drain, and skips both for the same reasons.
	if deletion := machine.Status.Deletion; deletion != nil && !deletion.WaitForNodeVolumeDetachStartTime.IsZero() {
		return true
	}
	// It writes this condition a moment earlier, and also where the user has turned that wait off.
	for _, condition := range machine.GetV1Beta1Conditions() {
		if condition.Type == clusterv1.DrainingSucceededV1Beta1Condition {
			return condition.Status == corev1.ConditionTrue
		}
	}
	return false
}

func (p *poolPass) drainTargetOf(m member) drain.Target {
	target := drain.Target{
		Name:    m.name,
		HasNode: func(node *corev1.Node) bool { return strings.EqualFold(node.Spec.ProviderID, m.vm.ProviderID) },
	}.WithSettingsOf(p.MachinePool)
	if m.machine == nil {
		return target
	}
	target.Labels = m.machine.Labels
	if own := m.machine.Spec.Deletion.NodeDrainTimeoutSeconds; own != nil {
		target.Timeout = time.Duration(*own) * time.Second
	}
	if deletion := m.machine.Status.Deletion; deletion != nil {
		target.Started = deletion.NodeDrainStartTime.Time
	}
	return target
}

// workloadKubeconfig reads the Secret through which Cluster API reaches the cluster.
func (p *poolPass) workloadKubeconfig(ctx context.Context) ([]byte, error) {
	key := client.ObjectKey{Namespace: p.cluster.Namespace, Name: p.cluster.Name + "-kubeconfig"}
	secret, err := p.Secrets.Get(ctx, key)
	if apierrors.IsNotFound(err) && !ptr.Deref(p.cluster.Status.Initialization.ControlPlaneInitialized, false) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the Secret %s: %w", key.Name, err)
	}
	if len(secret.Data["value"]) == 0 {
		return nil, fmt.Errorf("the Secret %s has no key value", key.Name)
	}
	return secret.Data["value"], nil
}
