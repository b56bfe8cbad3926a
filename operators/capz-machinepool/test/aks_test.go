package test

import (
	"encoding/json"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func TestAKSUpgradesInOrder(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().CreateWithoutPools("")
		h.AwaitReady(k.AddPool("pool0", 2, "mode: System"), k.AddPool("pool1", 2, "mode: User"), k.Plane())
		k.ExpectAccess()
		k.ExpectIdle()
		capztest.AKSUpgradesInOrder(h, k, [2]string{"pool0", "pool1"}, func() {
			h.AwaitReady(k.Plane())
			h.Expect(capztest.Fresh(h, k.Plane()).Status.Version).To(Equal(capztest.NextMinor))
		})
	})
}

// An AKS cluster sets, changes and clears its settings, and takes an upgrade by AKS as it comes.
func TestAKSSettings(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().
			Create(`networkPluginMode: overlay, networkPolicy: cilium, networkDataplane: cilium,
  apiServerAccessProfile: {enablePrivateCluster: true,
  enablePrivateClusterPublicFQDN: false}`).
			AwaitReady()
		h.Expect(capztest.Fresh(h, k.Plane()).Spec.ControlPlaneEndpoint.Host).To(ContainSubstring(".privatelink."))
		h.Edit(k.Plane(), `spec: {sku: {tier: Paid}, apiServerAccessProfile: {authorizedIPRanges: [192.0.2.0/24]},
  autoUpgradeProfile: {upgradeChannel: patch},
  oidcIssuerProfile: {enabled: true}, securityProfile: {workloadIdentity: {enabled: true}},
  addonProfiles: [{name: azurepolicy, enabled: true, config: {version: v2}}],
  autoscalerProfile: {scanInterval: 1m}, additionalTags: {team: a}, identity: {type: UserAssigned,
  userAssignedIdentityResourceID: /subscriptions/s/plane},
  kubeletUserAssignedIdentity: /subscriptions/s/kubelet}`)
		h.Expect(json.Marshal(k.AwaitReady().InAzure())).
			To(And(
				ContainSubstring(`"tier":"Standard"`),
				ContainSubstring("192.0.2.0/24"),
				ContainSubstring(`"upgradeChannel":"patch"`),
				ContainSubstring(
					`"workloadIdentity":{"enabled":true}`,
				),
				ContainSubstring(`"azurepolicy":{"config":{"version":"v2"},"enabled":true}`),
				ContainSubstring(
					`"scan-interval":"1m"`,
				),
				ContainSubstring(`"team":"a"`),
				ContainSubstring("/subscriptions/s/plane"),
				ContainSubstring("/subscriptions/s/kubelet"),
			))

		before := len(h.WritesTo(k.ID()))
		h.Expect(h.Simulator.AutoUpgrade(k.ID(), "1.33.9")).To(Succeed())
		h.Eventually(func() string { return capztest.Fresh(h, k.Plane()).Status.AutoUpgradeVersion }).
			Should(Equal("v1.33.9"))
		h.Expect(h.WritesTo(k.ID())).To(HaveLen(before))

		h.Edit(k.Plane(), `spec: {sku: null, apiServerAccessProfile: {authorizedIPRanges: null},
  autoUpgradeProfile: null, securityProfile: null, addonProfiles: null,
  autoscalerProfile: null, additionalTags: null, identity: null, kubeletUserAssignedIdentity: null}`)
		h.Expect(json.Marshal(k.AwaitReady().InAzure())).
			To(And(
				ContainSubstring(`"tier":"Free"`),
				Not(ContainSubstring("192.0.2.0/24")),
				ContainSubstring(`"upgradeChannel":"none"`),
				ContainSubstring(
					`"workloadIdentity":{"enabled":false}`,
				),
				ContainSubstring(`"azurepolicy":{"enabled":false}`),
				ContainSubstring(`"scan-interval":"10s"`),
				Not(
					ContainSubstring(`"team"`),
				),
				ContainSubstring(`"type":"SystemAssigned"`),
				ContainSubstring(`"currentKubernetesVersion":"1.33.9"`),
			))
		k.ExpectIdle()
	})
}

// An AKS cluster keeps a working token in its kubeconfig where local accounts are off.
func TestAKSTokenKubeconfig(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		h.Configure(func(s *azure.Settings) { s.TokenLifetime = sim.Duration(3 * time.Second) })
		h.Restart()
		k := h.NewAKS().Create(`aadProfile: {managed: true, adminGroupObjectIDs: [admins]}`).AwaitReady()
		h.Expect(k.Kubeconfig("-kubeconfig")).To(ContainSubstring("client-certificate-data"))
		h.Expect(k.Kubeconfig("-kubeconfig-user")).To(ContainSubstring("kubelogin"))
		h.Edit(k.Plane(), `spec: {disableLocalAccounts: true}`)
		h.Eventually(k.Kubeconfig).
			WithArguments("-kubeconfig").
			Should(And(ContainSubstring("token:"), Not(ContainSubstring("exec:"))))

		h.Inject(azure.Fault{Path: k.ID(), Status: 500})
		h.AwaitReason(k.Plane(), "Failed")
		first := k.Kubeconfig("-kubeconfig")
		h.Eventually(k.Kubeconfig).WithArguments("-kubeconfig").ShouldNot(Equal(first), "ARM is down, and Entra is not")
		k.ExpectAccess()
		h.Expect(h.Condition(k.Plane(), infrav1.Available)()).To(HavePrefix("True "))
	})
}

// An AKS cluster is made though one User pool is refused, and again when its creation fails.
func TestAKSCreationFailures(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS()
		h.Inject(
			azure.Fault{Operation: capztest.PutCluster, Path: k.ID(), Status: 409, Code: "SkuNotAvailable", Times: 1},
			azure.Fault{Operation: capztest.PutCluster, Path: k.ID(), Code: "InternalOperationError", Times: 1},
		)
		bad := k.AddPool("bad", 1, `mode: User, subnetName: missing`)
		k.Create("").AwaitReady()
		h.AwaitReason(bad, "Refused", "missing")
		h.Delete(k.MachinePool("bad"))
		h.AwaitGone(bad)
		h.Expect(h.VMs(k.Name)).To(HaveExactElements(HaveField("Pool", "system")))
	})
}

// An AKS cluster leaves a group of its own that others have put something in.
func TestAKSGroupWithOtherResources(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create("").AwaitReady()
		h.AddNetwork(k.Name)
		h.Delete(k.Cluster())
		h.AwaitGone(k.Cluster())
		h.Expect(h.Resources(k.Name)).To(HaveExactElements(HaveSuffix("/"+k.Name), HaveSuffix("/virtualNetworks/main")))
	})
}

// An AKS cluster takes a scale-set pool, and leaves the group and the network that it found.
func TestAKSWithScaleSetPool(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Reachable()
		h.AddNetwork(k.Name)
		found := h.Resources(k.Name)
		k.Create(`virtualNetwork: {name: main, subnet: {name: aks, cidrBlock: 10.240.0.0/16}}`).AwaitReady()
		p := k.JoinScaleSet()
		h.Expect(json.Marshal(p.AwaitSettled().InAzure())).
			To(And(ContainSubstring("/virtualNetworks/main/subnets/aks"),
				ContainSubstring("/backendAddressPools/aksOutboundBackendPool")))
		h.Expect(capztest.Fresh(h, capztest.Secret(k.Name, k.Name+"-ca")).Data).
			To(HaveKeyWithValue("tls.crt", authority().certificate))
		clusterInfo := func() (string, error) {
			var info corev1.ConfigMap
			err := h.WorkloadClient.Get(ctx, client.ObjectKey{Namespace: metav1.NamespacePublic, Name: "cluster-info"}, &info)
			return info.Data["kubeconfig"], err
		}
		h.Eventually(clusterInfo).
			Should(And(ContainSubstring(h.WorkloadURL), Not(ContainSubstring("client-key"))))

		h.Delete(k.Plane())
		h.AwaitReason(k.Plane(), "WaitingForPools", "joined")
		h.Delete(k.Cluster())
		h.AwaitGone(k.Cluster())
		h.Expect(h.Resources(k.Name)).To(Equal(found))
	})
}
