package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func secretWith(fields string) string {
	return "{apiVersion: v1, kind: Secret, metadata: {name: s}, " + fields + "}"
}

var _ = Describe("A key that someone else wrote", func() {
	DescribeTable("stays in a Secret, while the manifest's own keys come and go", func(stdin string, command ...string) {
		Must(cluster.Kubectl(ctx, "", "create", "secret", "generic", "s", "-n", here))
		Must(cluster.Kubectl(ctx, "---\n"+stdin, append(command, "-n", here)...))
		for _, step := range []struct {
			fields string
			keys   int
		}{{"type: Opaque", 1}, {"stringData: {ours: a}", 2}, {"type: Opaque", 1}} {
			input := secretWith(step.fields)
			Expect(diff(input).Stdout).NotTo(ContainSubstring("-  theirs"))
			Expect(sync(input)).To(Prints("1 configured"))
			Expect(field(input, "data")).To(And(HaveKeyWithValue("theirs", "Yg=="), HaveLen(step.keys)))
			expectNoWrite(func() { Expect(sync(input)).To(Prints("1 unchanged")) })
		}
	},
		Entry("with kubectl patch", "", "patch", "secret/s", "-p", `{"stringData":{"theirs":"b"}}`),
		Entry("with kubectl apply", secretWith("stringData: {theirs: b}"), "apply", "-f", "-"),
		Entry("with a server-side apply", secretWith("stringData: {theirs: b}"), "apply", "--server-side", "-f", "-"),
	)

	It("stays in a ConfigMap, and is not drift", func() {
		settings := ConfigMap("settings", "a: b")
		Expect(sync(settings)).To(Prints("1 created"))
		edit(settings, "kubectl-edit", "{data: {added: c}, binaryData: {blob: Yg==}}")
		expectNoWrite(func() { Expect(sync(settings)).To(Prints("1 unchanged")) })
		edit(settings, "kubectl-edit", "{metadata: {labels: {drift: a}}, data: {a: changed}}")
		Expect(sync(settings)).To(Prints("1 configured"))
		Expect(field(settings, "data")).To(Equal(map[string]any{"a": "b", "added": "c"}))
		Expect(field(settings, "binaryData")).To(HaveKey("blob"))
		Expect(field(settings, "metadata", "labels")).NotTo(HaveKey("drift"))
	})
})

var _ = Describe("A Secret's value", func() {
	// The second is hunter in base64.
	const value = "hunter|aHVudGVy"

	It("is not shown from another tool's copy, and the known copies are removed", func() {
		const copies = `kapp.k14s.io/original: '{"stringData":{"pass":"hunter0"}}', example.com/packed: H4sIhunter, ` +
			`kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"pass":"hunter0"}}'`
		input := Annotated(secretWith("stringData: {pass: hunter1}"), "team: shop")
		Expect(cluster.Create(ctx, stub(Annotated(secretWith("stringData: {pass: hunter1}"), copies)))).To(Succeed())
		Expect(diff(input)).To(And(Differs("+    team: shop"), HaveField("Stdout", Not(MatchRegexp(value)))))
		Expect(sync(input)).To(Prints("1 configured"))
		Expect(field(input, "metadata", "annotations")).NotTo(ContainElement(ContainSubstring("hunter0")))
		Expect(diff(ConfigMap("other"))).
			To(And(Differs("example.com/packed"), HaveField("Stdout", Not(MatchRegexp(value)))))
	})

	It("does not show in its digest, and is put back all the same", func() {
		first, second := secretWith("stringData: {pin: '1'}"), secretWith("stringData: {pin: '2'}")
		Expect(sync(first)).To(Prints("1 created"))
		annotations := field(first, "metadata", "annotations")
		Expect(sync(second)).To(Prints("1 configured"))
		Expect(field(second, "metadata", "annotations")).To(Equal(annotations))
		Must(cluster.Kubectl(ctx, "---\n"+first, "apply", "--server-side", "--field-manager=other", "-n", here, "-f", "-"))
		Expect(sync(second)).To(Prints("1 configured"))
		Expect(field(second, "data", "pin")).To(Equal("Mg=="))
	})

	DescribeTable("is not quoted from an admission policy", func(action string) {
		policy := fmt.Sprintf(`---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: %s}, spec: {
  matchConstraints: {
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}},
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]},
  validations: [{expression: "!has(object.data)", reason: Forbidden, messageExpression: "'weak ' + object.data.pass"}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: %[1]s},
 spec: {policyName: %[1]s, validationActions: [%s]}}`, here, action)
		Expect(lab.Apply(ctx, cluster, policy)).To(Succeed())
		DeferCleanup(func() error { return lab.Delete(ctx, cluster, policy) })
		Eventually(func() string { return sync(secretWith("stringData: {pass: hunter1}"), "--dry-run").Stderr }).
			Should(And(ContainSubstring("weak ***"), Not(MatchRegexp(value))))
	}, Entry("that denies", "Deny"), Entry("that warns", "Warn"))
})
