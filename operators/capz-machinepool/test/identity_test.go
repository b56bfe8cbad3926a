package test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// An identity serves only the namespaces that it allows.
func TestAllowedNamespaces(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := h.NewCluster()
		identity := &infrav1.AzureClusterIdentity{ObjectMeta: capztest.Named(cluster.Namespace, capz.Identity)}
		h.Edit(identity, `spec: {allowedNamespaces: null}`)
		p := h.NewPool(cluster, 0, "").Created()
		h.AwaitReason(p.Azure, "IdentityNotAllowed")
		h.Expect(h.CallsTo(p.ID())).To(BeEmpty())
		for _, c := range []struct {
			rule    string
			allowed bool
		}{
			{`{}`, true}, {`{list: []}`, false}, {`{list: [other, NS]}`, true}, {`{selector: {}}`, false},
			{`{selector: {matchLabels: {kubernetes.io/metadata.name: NS}}}`, true},
			{`{list: [other], selector: {matchLabels: {a: b}}}`, false},
		} {
			rule := strings.ReplaceAll(c.rule, "NS", cluster.Namespace)
			patch := capztest.Decode[json.RawMessage](h, `[{op: add, path: /spec/allowedNamespaces, value: %s}]`, rule)
			h.Expect(h.Client.Patch(ctx, identity, client.RawPatch(types.JSONPatchType, patch))).To(Succeed())
			h.Eventually(h.Condition(p.Azure, "Ready")).
				Should(HavePrefix(map[bool]string{true: "True ", false: "False IdentityNotAllowed"}[c.allowed]), c.rule)
		}
	})
}

// An identity signs in by secret or as a managed identity, and never shows the secret.
func TestSignInMethods(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := h.NewCluster()
		use := func(name, clientID, spec string) {
			h.T.Helper()
			h.Expect(h.Apply(ctx, cluster.Namespace, fmt.Sprintf(`{apiVersion: azure.microoperators.io/v1beta1,
  kind: AzureClusterIdentity, metadata: {name: %s},
  spec: {tenantID: %s, clientID: %s, allowedNamespaces: {}, %s}}`, name, capz.Tenant, clientID,
				spec))).To(Succeed())
			h.Edit(
				&infrav1.AzureNetwork{ObjectMeta: capztest.Named(cluster.Namespace, capz.Network)},
				`spec: {identityRef: {name: %s}}`,
				name,
			)
		}
		use("far", capz.ClientID, `type: ServicePrincipal, clientSecret: {name: password, namespace: shop}`)
		p := h.NewPool(cluster, 0, "").Created()
		h.AwaitReason(p.Azure, "IdentityInvalid", "its own namespace")
		use("near", capz.ClientID, `type: ManualServicePrincipal, clientSecret: {name: password}`)
		h.AwaitReason(p.Azure, "IdentityNotFound", "no Secret")

		password := capztest.Secret(cluster.Namespace, "password")
		password.StringData = map[string]string{"clientSecret": "a-wrong-password"}
		h.Expect(h.Client.Create(ctx, password)).To(Succeed())
		h.AwaitReason(p.Azure, "AuthenticationFailed", "AADSTS7000215")
		h.Expect(h.Condition(p.Azure, "Ready")()).NotTo(ContainSubstring("Trace ID"))
		h.Edit(password, `stringData: {clientSecret: "%s\n"}`, capz.ClientSecret)
		p.AwaitSettled()
		azureJSON := func() string {
			return string(capztest.Fresh(h, capztest.Secret(cluster.Namespace, p.ScaleSet+"-azure-json")).Data["azure.json"])
		}
		h.Expect(azureJSON()).To(ContainSubstring(`"aadClientSecret": "` + capz.ClientSecret + `"`))

		// The SDK caches a managed identity's token for the whole process, so a repeated test needs another identity.
		managed := capz.Principal()
		managed.ClientID = string(uuid.NewUUID())
		h.Simulator.AddPrincipal(managed)
		use("managed", managed.ClientID, `type: UserAssignedMSI`)
		h.Eventually(azureJSON).ShouldNot(ContainSubstring(capz.ClientSecret))
		p.ScaleTo(1)
		p.AwaitSettled()
		shown := string(
			h.JSON([]any{events(h, cluster.Namespace), p.Azure, capztest.Fresh(h, p.InfraMachineOf(p.VMs()[0]))}),
		) + h.Operator.Log()
		h.Expect(shown).NotTo(Or(ContainSubstring(capz.ClientSecret), ContainSubstring("a-wrong-password")))
	})
}
