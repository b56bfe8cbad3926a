package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
)

// The in-process tests cover these features, but their API server has no RBAC.
var _ = Describe("The chart's role", func() {
	It("lets the operator follow the IPsec key and look up a PriorityClass, outside kube-system too", func() {
		const namespace = "encrypted"
		withIPsec := replace(standIn,
			"trafficEncryptionMode: none", "trafficEncryptionMode: ipsec",
			"        - {name: antrea-agent,", `        - {name: antrea-ipsec, image: stand-in.invalid/agent-ubuntu:latest}
        - {env: [{name: ANTREA_IPSEC_PSK, valueFrom: {secretKeyRef: {name: antrea-ipsec, key: psk}}}],
           name: antrea-agent,`)
		env := sharedEnvironment()
		env.kubectl("create namespace " + namespace)
		DeferCleanup(func() {
			env.Delete(antreatest.Install())
			// A reconcile that is under way could otherwise create the workloads again.
			env.restart()
			env.kubectl("-n " + namespace + " delete daemonsets,deployments,serviceaccounts --all")
		})
		env.Create(env.Release("2.7.0", withIPsec), "namespace: "+namespace)
		env.Await(degraded("PreSharedKeyNeeded"))
		env.kubectl("-n " + namespace + " create secret generic antrea-ipsec --from-literal=psk=the-first-key")
		env.Await(ready())

		env.ExpectRefusal("agent: {priorityClassName: absent}", "InvalidAntreaInstallCR", "no PriorityClass absent")
		env.kubectl("-n " + namespace + ` patch secret antrea-ipsec -p {"stringData":{"psk":"the-second-key"}}`)
		env.Await(degraded("PreSharedKeyChanged"))
		Expect(env.operator.Denied()).To(BeEmpty())
	})
})
