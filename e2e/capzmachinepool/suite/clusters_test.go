package suite_test

import (
	"fmt"
	"path"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const (
	putCluster = "ManagedClusters.CreateOrUpdate"
	putPool    = "AgentPools.CreateOrUpdate"
	nextMinor  = "v1.34.1"
)

// aks is a Cluster on AKS. Its namespace and its resource group have its name, unless it has been adopted.
type aks struct {
	namespace, name string
}

func newAKS() aks {
	GinkgoHelper()
	name := unique("k")
	return aks{name, name}.prepared()
}

func (k aks) prepared() aks {
	GinkgoHelper()
	Expect(env.AddNamespace(ctx, k.namespace)).To(Succeed())
	DeferCleanup(func() { remove(k.cluster()) })
	return k
}

// reachable spares a spec the 30 s that Cluster API waits after it has found no kubeconfig. The provider replaces this one.
func (k aks) reachable() aks {
	GinkgoHelper()
	Expect(env.AddKubeconfig(ctx, k.namespace, k.name)).To(Succeed())
	return k
}

func (k aks) apply(format string, args ...any) {
	GinkgoHelper()
	Expect(env.Apply(ctx, k.namespace, strings.NewReplacer("NAME", k.name, "OURS", ourVersion).Replace(fmt.Sprintf(format, args...)))).To(Succeed())
}

// create makes the Cluster, with more fields in its control plane's spec, and the System pool "system".
func (k aks) create(spec string) aks {
	GinkgoHelper()
	k.apply(`
{apiVersion: OURS, kind: AzureManagedCluster, metadata: {name: NAME}}
---
{apiVersion: OURS, kind: AzureManagedControlPlane, metadata: {name: NAME}, spec: {identityRef: {name: azure}, location: westeurope, subscriptionID: %s, version: %s, %s}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: NAME}, spec: {
  controlPlaneRef: {apiGroup: azure.microoperators.io, kind: AzureManagedControlPlane, name: NAME},
  infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureManagedCluster, name: NAME}}}`, capz.Subscription, capz.Version, spec)
	k.addPool("system", 1, "mode: System")
	return k
}

func (k aks) addPool(name string, replicas int, spec string) *infrav1.AzureManagedMachinePool {
	GinkgoHelper()
	k.apply(`
{apiVersion: OURS, kind: AzureManagedMachinePool, metadata: {name: %[1]s}, spec: {sku: Standard_D2s_v3, %[3]s}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: %[1]s}, spec: {clusterName: NAME, replicas: %[2]d, template: {spec: {
  clusterName: NAME, version: %[4]s, bootstrap: {dataSecretName: ""}, infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureManagedMachinePool, name: %[1]s}}}}}`,
		name, replicas, spec, capz.Version)
	return k.pool(name)
}

func (k aks) ready() aks {
	GinkgoHelper()
	awaitReady(k.plane(), k.pool("system"))
	return k
}

func (k aks) id() string { return capz.AKSID(k.name, k.name) }
func (k aks) cluster() *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: named(k.namespace, k.name)}
}

func (k aks) plane() *infrav1.AzureManagedControlPlane {
	return &infrav1.AzureManagedControlPlane{ObjectMeta: named(k.namespace, k.name)}
}

func (k aks) pool(name string) *infrav1.AzureManagedMachinePool {
	return &infrav1.AzureManagedMachinePool{ObjectMeta: named(k.namespace, name)}
}

func (k aks) machinePool(name string) *clusterv1.MachinePool {
	return &clusterv1.MachinePool{ObjectMeta: named(k.namespace, name)}
}

func (k aks) inAzure() armcontainerservice.ManagedCluster {
	GinkgoHelper()
	return Must(env.SDK.Clusters.Get(ctx, k.name, k.name, nil)).ManagedCluster
}

func (k aks) poolInAzure(name string) *armcontainerservice.ManagedClusterAgentPoolProfileProperties {
	GinkgoHelper()
	return Must(env.SDK.AgentPools.Get(ctx, k.name, k.name, name, nil)).Properties
}

func (k aks) expectRest() {
	GinkgoHelper()
	expectRest(k.id(), k.namespace, "")
}

func (k aks) kubeconfig(suffix string) []byte {
	GinkgoHelper()
	return fresh(secret(k.namespace, k.name+suffix)).Data["value"]
}

// expectAccess uses a kubeconfig.
func expectAccess(kubeconfig []byte) {
	GinkgoHelper()
	workload := Must(client.New(Must(clientcmd.RESTConfigFromKubeConfig(kubeconfig)), client.Options{}))
	Expect(workload.List(ctx, &corev1.NodeList{})).To(Succeed())
}

// operations returns the names of the calls, each with the last part of its path.
func operations(calls []azure.Call) (names []string) {
	for _, call := range calls {
		names = append(names, fmt.Sprint(call.Operation, " ", path.Base(call.Path), " ", call.Status))
	}
	return names
}
