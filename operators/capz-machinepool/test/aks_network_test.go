package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

func TestMistypedNetwork(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		capztest.MistypedNetwork(h)
	})
}

// An AKS cluster has a public name for a private API server only while the spec asks.
func TestPublicNameOfPrivateCluster(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		k := h.NewAKS().Create(`apiServerAccessProfile: {enablePrivateCluster: true}`)
		expectPublicName := func(public bool, host string) {
			h.T.Helper()
			h.Expect(k.AwaitReady().InAzure().Properties.APIServerAccessProfile.EnablePrivateClusterPublicFQDN).
				To(HaveValue(Equal(public)))
			h.Expect(capztest.Fresh(h, k.Plane()).Spec.ControlPlaneEndpoint.Host).To(ContainSubstring(host))
		}
		expectPublicName(false, ".privatelink.")
		for _, off := range []string{"false", "null"} {
			h.Edit(k.Plane(), `spec: {apiServerAccessProfile: {enablePrivateClusterPublicFQDN: true}}`)
			expectPublicName(true, ".hcp.")
			h.Edit(k.Plane(), `spec: {apiServerAccessProfile: {enablePrivateClusterPublicFQDN: %s}}`, off)
			expectPublicName(false, ".privatelink.")
		}
		k.ExpectIdle()
	})
}

// An AKS cluster says when the public name is needed, or is still what scale-set pools join through.
func TestPublicNameStillNeeded(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		zoneless := h.NewAKS().Create(`apiServerAccessProfile: {enablePrivateCluster: true, privateDNSZone: None}`)
		k := h.NewAKS().Create(`apiServerAccessProfile: {enablePrivateCluster: true, enablePrivateClusterPublicFQDN: true}`)
		h.AwaitReason(zoneless.Plane(), "InvalidSpec", "enablePrivateClusterPublicFQDN to true")
		h.Expect(h.Calls(zoneless.Name, azure.Call.IsWrite)).To(BeEmpty())

		h.Eventually(func() string { return capztest.Fresh(h, k.Cluster()).Spec.ControlPlaneEndpoint.Host }).
			Should(ContainSubstring(".hcp."))
		k.Apply(`{apiVersion: OURS, kind: AzureMachinePool, metadata: {name: joined,
  labels: {cluster.x-k8s.io/cluster-name: NAME}},
  spec: {location: westeurope, template: {vmSize: Standard_D2s_v3, osDisk: {}}}}`)
		h.Edit(k.Plane(), `spec: {apiServerAccessProfile: {enablePrivateClusterPublicFQDN: false}}`)
		private := *k.InAzure().Properties.PrivateFQDN
		h.AwaitReason(k.Plane(), "EndpointOutdated", "joined", private)
		h.Edit(k.Cluster(), `spec: {controlPlaneEndpoint: {host: %s}}`, private)
		k.AwaitReady()
	})
}
