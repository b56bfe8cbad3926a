package platform

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
)

// +kubebuilder:rbac:groups="",resources=nodes,verbs=list;watch
// +kubebuilder:rbac:groups=apps,resources=daemonsets,verbs=list

const (
	// nodeInitName is that of the DaemonSet with which Antrea prepares the nodes of a managed cluster.
	nodeInitName = "antrea-node-init"
	aksNodeLabel = "kubernetes.azure.com/cluster"
)

// Review implements Adaptor. It looks for the node-init DaemonSet that Antrea's manifests for EKS, GKE and AKS need.
func (k *AdaptorK8s) Review(ctx context.Context, observed Observed) (Review, error) {
	service, err := k.managedService(ctx, observed.Agents.Spec.Template.Spec)
	if err != nil || service == "" {
		return Review{isIncomplete: err != nil}, err
	}
	var found metav1.PartialObjectMetadataList
	found.SetGroupVersionKind(release.DaemonSet.GroupVersion().WithKind("DaemonSetList"))
	err = k.live.List(ctx, &found, client.MatchingFields{"metadata.name": nodeInitName})
	if err != nil {
		return Review{isIncomplete: true}, fmt.Errorf("looking for the DaemonSet %s: %w", nodeInitName, err)
	}
	if len(found.Items) > 0 {
		return Review{}, nil
	}
	message := fmt.Sprintf("there is no DaemonSet %s, so network policies may not apply to every pod; "+
		"apply antrea-%s-node-init.yml of Antrea's release", nodeInitName, service)
	return Review{missingNodeInit: message}, nil
}

// managedService returns eks, gke or aks if the agents are those of Antrea's manifest for that service, or else "".
func (k *AdaptorK8s) managedService(ctx context.Context, agent corev1.PodSpec) (string, error) {
	usesGKEFolder := slices.ContainsFunc(agent.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && volume.HostPath.Path == "/home/kubernetes/bin"
	})
	containers := slices.Concat(agent.InitContainers, agent.Containers)
	isChained := slices.ContainsFunc(containers, func(container corev1.Container) bool {
		return slices.Contains(container.Command, "install_cni_chaining")
	})
	namesEKS := slices.ContainsFunc(containers, func(container corev1.Container) bool {
		return slices.Contains(container.Env, corev1.EnvVar{Name: "ANTREA_CLOUD_EKS", Value: "true"})
	})
	switch {
	case usesGKEFolder:
		return "gke", nil
	case !isChained:
		return "", nil
	case namesEKS:
		return "eks", nil
	}

	// The manifest for AKS is like any other that chains Antrea behind a CNI, so only the nodes tell.
	var nodes corev1.NodeList
	err := k.client.List(ctx, &nodes, client.HasLabels{aksNodeLabel}, client.Limit(1))
	if err != nil {
		return "", fmt.Errorf("listing the nodes: %w", err)
	}
	if len(nodes.Items) == 0 {
		return "", nil
	}
	return "aks", nil
}
