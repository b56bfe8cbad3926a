package capzmachinepool

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// CAPZ returns one of cluster-api-provider-azure's kinds.
func CAPZ(kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: infrav1.CAPZGroup, Version: "v1beta1", Kind: kind}
}

// InstallCAPZ makes stand-ins for those of CAPZ's CRDs that are missing. Only an AzureCluster has a controller: it gets its network, and becomes ready.
func (w *Environment) InstallCAPZ(ctx context.Context) error {
	if err := installStandIns(ctx, w.Management, []string{"v1beta1"}, CAPZ("AzureCluster"), CAPZ("AzureClusterIdentity"), CAPZ("AzureMachineTemplate"), CAPZ("AzureMachinePool"),
		CAPZ("AzureMachinePoolMachine"), CAPZ("AzureManagedCluster"), CAPZ("AzureManagedControlPlane"), CAPZ("AzureManagedMachinePool")); err != nil || w.playsCAPZ.Swap(true) {
		return err
	}
	return w.Management.RunControllers(ctx, func(mgr manager.Manager) error { return w.play(mgr, CAPZ("AzureCluster"), w.provideNetwork) })
}

func (w *Environment) provideNetwork(_ context.Context, object *unstructured.Unstructured, _ string) (string, error) {
	var cluster struct {
		Spec struct {
			infrav1.AzureNetworkSpec `json:",inline"`
			Location                 string `json:"location"`
		} `json:"spec"`
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &cluster); err != nil {
		return "", err
	}
	spec := cluster.Spec.NetworkSpec
	network := azure.Network{
		Subscription: string(cluster.Spec.SubscriptionID), ResourceGroup: string(cluster.Spec.ResourceGroup), Location: cluster.Spec.Location, Name: string(spec.VNet.Name),
		LoadBalancer: string(spec.NodeOutboundLB.Name), BackendPools: []string{string(spec.NodeOutboundLB.BackendPool.Name), string(spec.NodeOutboundLB.Name) + "-outboundBackendPool"},
	}
	for _, subnet := range spec.Subnets {
		network.Subnets = append(network.Subnets, string(subnet.Name))
	}
	w.Simulator.AddNetwork(network)
	return `{"ready":true}`, nil
}
