//go:build upgrade

package upgrade_test

import (
	"fmt"
	"os"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const adminNamespace = "admin"

// createReleasedState applies the released examples, and an object for each default that has changed since.
func (h harness) createReleasedState() {
	cluster, err := h.env.AddCluster(h.ctx, namespace)
	h.Expect(err).NotTo(HaveOccurred())
	for _, name := range aksClusters {
		// Cluster API would otherwise wait 30 s after its first attempt to connect.
		h.Expect(h.env.AddKubeconfig(h.ctx, namespace, name)).To(Succeed())
	}
	for _, name := range []string{"pool.yaml", "pool-flexible.yaml", "pool-spot.yaml", "aks.yaml", "aks-scale-set.yaml"} {
		h.apply(namespace, h.releasedExample(name))
	}
	h.createPrivateCluster()
	h.createPoolsWithLentPasswords(cluster)
	h.adoptHardenedScaleSet(cluster)
}

func (h harness) releasedExample(name string) string {
	manifests, err := os.ReadFile(h.lab.ReleasedPath("operators", capz.Name, "examples", name))
	h.Expect(err).NotTo(HaveOccurred())
	return string(manifests)
}

func (h harness) apply(namespace, manifests string) {
	h.Expect(h.env.Apply(h.ctx, namespace, manifests)).To(Succeed())
}

// createPrivateCluster leaves out the public name's field, and the range of a subnet in someone else's network.
func (h harness) createPrivateCluster() {
	h.env.AddNetwork("networks")
	manifests := strings.ReplaceAll(h.releasedExample("aks.yaml"), "store", "private")
	h.apply(
		namespace,
		strings.Replace(manifests, "  identityRef:\n", `  apiServerAccessProfile: {enablePrivateCluster: true}
  virtualNetwork: {resourceGroup: networks, name: main, subnet: {name: added}}
  identityRef:
`, 1),
	)
}

// createPoolsWithLentPasswords uses two identities of another namespace. The second has taken the upgrade step.
func (h harness) createPoolsWithLentPasswords(cluster capz.Cluster) {
	h.Expect(h.env.AddNamespace(h.ctx, adminNamespace)).To(Succeed())
	h.apply(adminNamespace, fmt.Sprintf(
		`{apiVersion: v1, kind: Secret, metadata: {name: password}, stringData: {clientSecret: %s}}`, capz.ClientSecret))
	for name, annotations := range map[string]string{"lent": "",
		"shared": infrav1.AllowSecretCopyAnnotation + `: "true"`} {
		h.apply(adminNamespace, fmt.Sprintf(`{apiVersion: %s, kind: AzureClusterIdentity, metadata: {name: %s,
  annotations: {%s}},
  spec: {type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: password},
  allowedNamespaces: {}}}`,
			infrav1.GroupVersion, name, annotations, capz.Tenant, capz.ClientID))
		h.apply(namespace, fmt.Sprintf(`{apiVersion: %s, kind: AzureNetwork, metadata: {name: %s}, spec: {
  subscriptionID: %s, resourceGroup: %s, identityRef: {namespace: %s, name: %[2]s},
  networkSpec: {vnet: {name: main}, subnets: [{name: nodes}]}}}`,
			infrav1.GroupVersion, name, capz.Subscription, namespace, adminNamespace))
		pool := cluster.NewPool(name, 1)
		pool.Azure.Spec.NetworkRef.Name = name
		h.Expect(pool.Create(h.ctx)).To(Succeed())
	}
}

// adoptHardenedScaleSet has the release adopt a scale set that today's operator would refuse.
func (h harness) adoptHardenedScaleSet(cluster capz.Cluster) {
	web := h.env.Pool(namespace, "web")
	h.Eventually(h.ctx, web.Settled).Should(Succeed())
	reply, err := h.env.SDK.Sets.Get(h.ctx, namespace, "web", nil)
	h.Expect(err).NotTo(HaveOccurred())
	set := armcompute.VirtualMachineScaleSet{Location: reply.Location, SKU: reply.SKU, Properties: reply.Properties}
	set.SKU.Capacity = new(int64(1))
	profile := set.Properties.VirtualMachineProfile
	profile.OSProfile.ComputerNamePrefix = new("hardened")
	profile.SecurityProfile = &armcompute.SecurityProfile{SecurityType: new(armcompute.SecurityTypesTrustedLaunch)}
	h.Expect(capz.AwaitOperation(h.env.SDK.Sets.BeginCreateOrUpdate(h.ctx, namespace, "hardened", set, nil))).
		Error().
		NotTo(HaveOccurred())

	pool := cluster.NewPool("hardened", 1)
	pool.Azure.Annotations = map[string]string{infrav1.AdoptAnnotation: "true"}
	h.Expect(pool.Create(h.ctx)).To(Succeed())
}
