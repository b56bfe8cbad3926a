package capztest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// AKS is a Cluster on AKS. Its resource group has its name.
type AKS struct {
	Namespace, Name string

	h *Harness
}

// NewAKS creates the namespace of a new Cluster.
func (h *Harness) NewAKS() AKS {
	h.T.Helper()
	return h.NewAKSNamed(h.Unique("k"))
}

// NewAKSNamed is NewAKS with a given name.
func (h *Harness) NewAKSNamed(name string) AKS {
	h.T.Helper()
	k := AKS{Namespace: name, Name: name, h: h}
	h.Expect(h.AddNamespace(ctx, name)).To(Succeed())
	h.DeleteAfterTest(k.Cluster())
	return k
}

// Reachable spares a test the 30 s that Cluster API waits after it has found no kubeconfig. The operator replaces this
// one.
func (k AKS) Reachable() AKS {
	k.h.T.Helper()
	k.h.Expect(k.h.AddKubeconfig(ctx, k.Namespace, k.Name)).To(Succeed())
	return k
}

// Apply applies YAML in which NAME stands for the Cluster's name and OURS for the operator's API version.
func (k AKS) Apply(format string, args ...any) {
	k.h.T.Helper()
	manifests := strings.NewReplacer("NAME", k.Name, "OURS", OurVersion).Replace(fmt.Sprintf(format, args...))
	k.h.Expect(k.h.Apply(ctx, k.Namespace, manifests)).To(Succeed())
}

// Create makes the Cluster, with more fields in its control plane's spec, and the System pool "system".
func (k AKS) Create(spec string) AKS {
	k.h.T.Helper()
	k.CreateWithoutPools(spec).AddPool("system", 1, "mode: System")
	return k
}

// CreateWithoutPools is Create for a test that adds all pools itself.
func (k AKS) CreateWithoutPools(spec string) AKS {
	k.h.T.Helper()
	k.Apply(`
{apiVersion: OURS, kind: AzureManagedCluster, metadata: {name: NAME}}
---
{apiVersion: OURS, kind: AzureManagedControlPlane, metadata: {name: NAME}, spec: {identityRef: {name: azure},
  location: westeurope, subscriptionID: %s, version: %s, %s}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: NAME}, spec: {
  controlPlaneRef: {apiGroup: azure.microoperators.io, kind: AzureManagedControlPlane, name: NAME},
  infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureManagedCluster, name: NAME}}}`,
		capz.Subscription, capz.Version, spec)
	return k
}

// AddPool applies an agent pool and its MachinePool, with more fields in its spec.
func (k AKS) AddPool(name string, replicas int, spec string) *infrav1.AzureManagedMachinePool {
	k.h.T.Helper()
	k.Apply(`
{apiVersion: OURS, kind: AzureManagedMachinePool, metadata: {name: %[1]s}, spec: {sku: Standard_D2s_v3, %[3]s}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: %[1]s}, spec: {clusterName: NAME,
  replicas: %[2]d, template: {spec: {
  clusterName: NAME, version: %[4]s, bootstrap: {dataSecretName: ""},
  infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureManagedMachinePool, name: %[1]s}}}}}`,
		name, replicas, spec, capz.Version)
	return k.Pool(name)
}

// AwaitReady waits for the control plane and the pool "system".
func (k AKS) AwaitReady() AKS {
	k.h.T.Helper()
	k.h.AwaitReady(k.Plane(), k.Pool("system"))
	return k
}

// ID returns the AKS cluster's ID.
func (k AKS) ID() string { return capz.AKSID(k.Name, k.Name) }

// Cluster returns the Cluster's key.
func (k AKS) Cluster() *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: Named(k.Namespace, k.Name)}
}

// Plane returns the control plane's key.
func (k AKS) Plane() *infrav1.AzureManagedControlPlane {
	return &infrav1.AzureManagedControlPlane{ObjectMeta: Named(k.Namespace, k.Name)}
}

// Pool returns an agent pool's key.
func (k AKS) Pool(name string) *infrav1.AzureManagedMachinePool {
	return &infrav1.AzureManagedMachinePool{ObjectMeta: Named(k.Namespace, name)}
}

// MachinePool returns a MachinePool's key.
func (k AKS) MachinePool(name string) *clusterv1.MachinePool {
	return &clusterv1.MachinePool{ObjectMeta: Named(k.Namespace, name)}
}

// InAzure reads the AKS cluster.
func (k AKS) InAzure() armcontainerservice.ManagedCluster {
	k.h.T.Helper()
	reply, err := k.h.SDK.Clusters.Get(ctx, k.Name, k.Name, nil)
	k.h.Expect(err).NotTo(HaveOccurred())
	return reply.ManagedCluster
}

// PoolInAzure reads an agent pool.
func (k AKS) PoolInAzure(name string) *armcontainerservice.ManagedClusterAgentPoolProfileProperties {
	k.h.T.Helper()
	reply, err := k.h.SDK.AgentPools.Get(ctx, k.Name, k.Name, name, nil)
	k.h.Expect(err).NotTo(HaveOccurred())
	return reply.Properties
}

// ExpectIdle fails if the next resyncs write to the AKS cluster or to its namespace.
func (k AKS) ExpectIdle() {
	k.h.T.Helper()
	// The AzureManagedCluster follows the control plane, which is what tests wait for.
	k.h.Eventually(func() ([]infrav1.AzureManagedCluster, error) {
		var list infrav1.AzureManagedClusterList
		err := k.h.Client.List(ctx, &list, client.InNamespace(k.Namespace))
		return list.Items, err
	}).Should(HaveEach(HaveField("Status.Ready", true)))
	k.h.ExpectIdle(k.ID(), k.Namespace, "")
}

// Kubeconfig reads the Secret whose name ends in the suffix.
func (k AKS) Kubeconfig(suffix string) []byte {
	k.h.T.Helper()
	return Fresh(k.h, Secret(k.Namespace, k.Name+suffix)).Data["value"]
}

// JoinScaleSet adds a scale-set pool to a cluster that is ready.
func (k AKS) JoinScaleSet() Pool {
	k.h.T.Helper()
	k.h.Expect(k.h.SetBootstrapData(ctx, k.Name, k.Name, capz.BootstrapSecret, "join")).To(Succeed())
	p := k.h.PoolAt(k.h.Pool(k.Name, "joined"), *k.InAzure().Properties.NodeResourceGroup, "joined")
	k.Apply(`
{apiVersion: OURS, kind: AzureMachinePool, metadata: {name: joined}, spec: {location: westeurope,
  template: {vmSize: Standard_D2s_v3, osDisk: {}}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {name: joined}, spec: {clusterName: NAME,
  template: {spec: {
  clusterName: NAME, version: v1.33.2, bootstrap: {dataSecretName: bootstrap},
  infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: joined}}}}}`)
	return p
}

// VMsOfPool returns an agent pool's VMs.
func (k AKS) VMsOfPool(name string) []azure.VM {
	return slices.DeleteFunc(k.h.VMs(k.Name), func(vm azure.VM) bool { return vm.Pool != name })
}

// ExpectAccess fails unless the Cluster's kubeconfig can list Nodes.
func (k AKS) ExpectAccess() {
	k.h.T.Helper()
	config, err := clientcmd.RESTConfigFromKubeConfig(k.Kubeconfig("-kubeconfig"))
	k.h.Expect(err).NotTo(HaveOccurred())
	if transport := k.h.WorkloadTransport; transport != nil {
		config.Wrap(func(http.RoundTripper) http.RoundTripper { return transport })
	}
	workload, err := client.New(config, client.Options{})
	k.h.Expect(err).NotTo(HaveOccurred())
	k.h.Expect(workload.List(ctx, &corev1.NodeList{})).To(Succeed())
}
