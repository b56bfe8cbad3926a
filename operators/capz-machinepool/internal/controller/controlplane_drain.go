package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/drain"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// AKS drains Nodes when it scales or upgrades a pool. Whether it does when a pool is deleted depends on its version,
// and it never does when the cluster is deleted. So the operator drains first, unless the Cluster is going too.

// agentPoolNodeLabel is the label with which AKS names a Node's agent pool.
const agentPoolNodeLabel = "kubernetes.azure.com/agentpool"

// drainDeletedPools holds back the deletion of each agent pool until its Nodes are drained.
func (p *planePass) drainDeletedPools(ctx context.Context) {
	var targets []drain.Target
	byTarget := map[string]*agentPool{}
	for _, pool := range p.pools {
		if !capi.IsDeleting(pool.object) || len(pool.steps) == 0 || pool.have.State == model.Deleting {
			continue
		}
		if pool.clusterGoing || !p.runsPods() || drain.ExcludedForPool(pool.object, pool.machinePool) {
			continue
		}
		name := aks.PoolName(pool.object)
		providerIDs := slices.Concat(pool.object.Spec.ProviderIDList, p.view.pools[name].providerIDs)
		target := drain.Target{Name: "the agent pool " + name, HasNode: func(node *corev1.Node) bool {
			// The label also finds a Node that the autoscaler has added since the last read.
			return p.hasNode(node) && (slices.Contains(providerIDs, node.Spec.ProviderID) || node.Labels[agentPoolNodeLabel] == name)
		}}
		targets = append(targets, target.WithSettingsOf(pool.machinePool))
		byTarget[target.Name] = pool
	}
	for name, err := range p.Drains.Drain(ctx, &p.drains, p.cluster, p.workloadKubeconfig, targets...) {
		byTarget[name].steps, byTarget[name].verdict = nil, err
	}
}

// drainCluster returns nil once the AKS cluster may be deleted.
func (p *planePass) drainCluster(ctx context.Context) error {
	if !p.runsPods() || p.Operations.Running() != nil || drain.Excluded(p.ControlPlane.Annotations) {
		return nil
	}
	clusterGoing, err := p.Related.ClusterDeleting(ctx, p.cluster)
	if err != nil || clusterGoing {
		return err
	}
	target := drain.Target{Name: "the AKS cluster", HasNode: p.hasNode}
	err = p.Drains.Drain(ctx, &p.drains, p.cluster, p.workloadKubeconfig, target)[target.Name]
	if err != nil {
		return fmt.Errorf("%w; deleting the Cluster %s deletes AKS with no drain", err, p.cluster.Name)
	}
	return nil
}

func (p *planePass) runsPods() bool { return p.running() && !p.have.Stopped }

// hasNode reports whether the Node's VM is in the cluster's node resource group.
func (p *planePass) hasNode(node *corev1.Node) bool {
	group := "/resourceGroups/" + p.have.Fixed.NodeGroup + "/"
	return strings.Contains(strings.ToLower(node.Spec.ProviderID), strings.ToLower(group))
}

// workloadKubeconfig does not read the kubeconfig Secret, which a foreground deletion removes first.
func (p *planePass) workloadKubeconfig(ctx context.Context) ([]byte, error) {
	err := p.fetchCredentials(ctx)
	if err != nil {
		return nil, err
	}
	return p.adminKubeconfig(ctx)
}
