package suite_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var _ = Describe("Drift", func() {
	DescribeTable("is shown by diff, and undone by sync", func(manager, patch, shown string) {
		web := Deployment("web", "")
		Expect(sync(web)).To(Prints("1 created"))
		spec := field(web, "spec")
		edit(web, manager, patch)
		expectNoWrite(func() { Expect(diff(web)).To(Differs(shown)) })
		Expect(sync(web)).To(Prints("1 configured"))
		Expect(field(web, "spec")).To(Equal(spec))
		expectNoWrite(func() { Expect(sync(web)).To(Prints("1 unchanged")) })
	},
		Entry("when a value is changed", "someone", "spec: {replicas: 3}", "-  replicas: 3"),
		Entry("when a list's item is removed", "someone",
			"spec: {template: {spec: {containers: [{name: main, image: a, resources: {limits: {cpu: 1}}}]}}}",
			"+        - containerPort: 80"),
		Entry("when kubectl edit adds a key", Label("flux2#2099"), "kubectl-edit",
			"spec: {template: {spec: {nodeSelector: {a: b}}}}", "-      nodeSelector:"),
	)

	It("is seen in a custom object whose only field is changed or removed", func() {
		crd, widget := Widgets(unique("g"))
		input := Documents(crd, widget("w", "size: 1"))
		Expect(sync(input)).To(Prints("2 created"))
		for _, size := range []string{"2", "null"} {
			edit(widget("w", ""), "someone", "spec: {size: "+size+"}")
			Expect(sync(input)).To(Prints("1 configured"))
			Expect(field(widget("w", ""), "spec", "size")).To(BeEquivalentTo(1))
		}
	})

	It("is seen where the manifest has an empty map or list", func() {
		denyAll := "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, " +
			"spec: {podSelector: {}, ingress: []}}"
		Expect(sync(denyAll)).To(Prints("1 created"))
		for _, patch := range []string{"podSelector: {matchLabels: {a: b}}", "ingress: [{}]"} {
			expectNoWrite(func() { Expect(sync(denyAll)).To(Prints("1 unchanged")) })
			edit(denyAll, "someone", "spec: {"+patch+"}")
			Expect(sync(denyAll)).To(Prints("1 configured"))
		}
	})

	It("is not what a controller adds, nor a restart", Label("flux2#2099"), func() {
		web := Deployment("web", "")
		Expect(sync(web)).To(Prints("1 created"))
		edit(web, "injector", "metadata: {labels: {injected: 'yes'}}")
		Expect(cluster.Kubectl(ctx, "", "rollout", "restart", "deployment/web", "-n", here)).
			To(ContainSubstring("restarted"))
		expectNoWrite(func() { Expect(sync(web)).To(Prints("1 unchanged")) })
		Expect(sync(strings.Replace(web, "replicas: 1", "replicas: 2", 1))).To(Prints("1 configured"))
		Expect(live(web)).To(HaveField("GetLabels()", HaveKey("injected")))
	})

	DescribeTable("includes what kubectl applied and the manifest has since lost", Label("kc#486"), func(how string) {
		old := WithMetadata(Deployment("web", "annotations: {old: a}"), "labels: {old: a}")
		Expect(cluster.Kubectl(ctx, "---\n"+old, "apply", how, "-n", here, "-f", "-")).
			To(ContainSubstring("deployment.apps/web"))
		shown := diff(Deployment("web", ""))
		Expect(shown).To(Differs("-    old: a", "-        old: a"))
		Expect(shown.Stdout).NotTo(MatchRegexp(`(?m)^-.*(dnsPolicy|imagePullPolicy|strategy)`), "defaults come back")
		Expect(sync(Deployment("web", ""))).To(Prints("1 configured"))
		Expect(live(old)).
			To(And(HaveField("GetLabels()", Not(HaveKey("old"))),
				HaveField("GetAnnotations()", Not(HaveKey(ContainSubstring("last-applied"))))))
		Expect(field(old, "spec", "template", "metadata", "annotations")).To(BeNil())
		Expect(sync(Deployment("web", ""))).To(Prints("1 unchanged"))
	}, Entry(nil, "--server-side=false"), Entry(nil, "--server-side=true"))

	It("in a Secret is shown and refused without its values", func() {
		secret := func(fields string) string {
			return "{apiVersion: v1, kind: Secret, metadata: {name: s}, " + fields + "}"
		}
		Expect(
			cluster.Kubectl(ctx, "---\n"+secret("stringData: {same: hunter1, changed: hunter2, gone: hunter3}"), "apply",
				"-n", here, "-f", "-"),
		).To(ContainSubstring("created"))
		Expect(sync(secret("stringData: {same: hunter1, changed: hunter2, gone: hunter3}"))).To(Prints("1 configured"))
		next := secret("stringData: {same: hunter1, changed: hunter4, new: hunter5}")
		results := []Result{
			diff(next),
			diff(ConfigMap("other")),
			diff(WithMetadata(next, "namespace: default")),
			sync(secret("type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: hunter6}")),
		}
		Expect(results[0]).
			To(Differs("-  changed: '*** (before)'", "+  changed: '*** (after)'",
				"-  gone: '***'", "+  new: '***'", "   same: '***'"))
		Expect(results[3]).To(Fails(".dockerconfigjson"))
		for _, o := range results {
			// That is hunter in base64.
			Expect(o.Stdout + o.Stderr).To(And(ContainSubstring("Secret"), Not(MatchRegexp("hunter|aHVudGVy"))))
		}
		Expect(sync(next)).To(Prints("1 configured"))
		Expect(field(next, "data")).To(And(HaveLen(3), Not(HaveKey("gone"))))
	})
})
