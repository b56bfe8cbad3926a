package test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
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
