package suite_test

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

var _ = Describe("An identity", func() {
	It("serves only the namespaces that it allows", func() {
		cluster := ownCluster()
		identity := &infrav1.AzureClusterIdentity{ObjectMeta: named(cluster.Namespace, capz.Identity)}
		edit(identity, `spec: {allowedNamespaces: null}`)
		p := draft(cluster, 0, "").created()
		awaitReason(p.Azure, "IdentityNotAllowed")
		Expect(calls(p.id())).To(BeEmpty())
		for _, c := range []struct {
			rule    string
			allowed bool
		}{
			{`{}`, true}, {`{list: []}`, false}, {`{list: [other, NS]}`, true}, {`{selector: {}}`, false},
			{`{selector: {matchLabels: {kubernetes.io/metadata.name: NS}}}`, true}, {`{list: [other], selector: {matchLabels: {a: b}}}`, false},
		} {
			Expect(env.Management.Patch(ctx, identity, client.RawPatch(types.JSONPatchType, Must(yaml.YAMLToJSON(
				[]byte(`[{op: add, path: /spec/allowedNamespaces, value: `+strings.ReplaceAll(c.rule, "NS", cluster.Namespace)+`}]`)))))).To(Succeed())
			Eventually(says(p.Azure, "Ready")).Should(HavePrefix(map[bool]string{true: "True ", false: "False IdentityNotAllowed"}[c.allowed]), c.rule)
		}
		edit(identity, `spec: {allowedNamespaces: {list: null, selector: null}}`)
	})

	It("signs in by secret or as a managed identity, and never shows the secret", func() {
		cluster := ownCluster()
		use := func(name, spec string) {
			GinkgoHelper()
			Expect(env.Apply(ctx, cluster.Namespace, fmt.Sprintf(`{apiVersion: azure.microoperators.io/v1beta1, kind: AzureClusterIdentity, metadata: {name: %s},
  spec: {tenantID: %s, clientID: %s, allowedNamespaces: {}, %s}}`, name, capz.Tenant, capz.ClientID, spec))).To(Succeed())
			edit(&infrav1.AzureNetwork{ObjectMeta: named(cluster.Namespace, capz.Network)}, `spec: {identityRef: {name: %s}}`, name)
		}
		use("far", `type: ServicePrincipal, clientSecret: {name: password, namespace: shop}`)
		p := draft(cluster, 0, "").created()
		awaitReason(p.Azure, "IdentityInvalid", "its own namespace")
		use("near", `type: ManualServicePrincipal, clientSecret: {name: password}`)
		awaitReason(p.Azure, "IdentityNotFound", "no Secret")

		password := secret(cluster.Namespace, "password")
		password.StringData = map[string]string{"clientSecret": "a-wrong-password"}
		Expect(env.Management.Create(ctx, password)).To(Succeed())
		awaitReason(p.Azure, "AuthenticationFailed", "AADSTS7000215")
		Expect(says(p.Azure, "Ready")()).NotTo(ContainSubstring("Trace ID"))
		edit(password, `stringData: {clientSecret: "%s\n"}`, capz.ClientSecret)
		p.settled()
		azureJSON := func() string { return string(fresh(secret(cluster.Namespace, p.set+"-azure-json")).Data["azure.json"]) }
		Expect(azureJSON()).To(ContainSubstring(`"aadClientSecret": "` + capz.ClientSecret + `"`))

		use("managed", `type: UserAssignedMSI`)
		Eventually(azureJSON).ShouldNot(ContainSubstring(capz.ClientSecret))
		p.scale(1)
		p.settled()
		shown := Must(env.Management.Kubectl(ctx, "", "get", "events,amp,ampm", "-n", cluster.Namespace, "-o", "yaml")) + provider.Log()
		Expect(shown).NotTo(Or(ContainSubstring(capz.ClientSecret), ContainSubstring("a-wrong-password")))
	})
})

var _ = It("Without Cluster API, the provider says so in one line", func() {
	out, err := lab.Run(provider.Command("--kubeconfig", env.Workload.Kubeconfig()))
	Expect(err).To(HaveOccurred())
	Expect(out).To(MatchRegexp(`^[^\n]*install Cluster API[^\n]*\n$`))
})
