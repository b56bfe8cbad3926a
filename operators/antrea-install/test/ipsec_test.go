package test

import (
	"encoding/base64"
	"encoding/json"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	rendering "github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

const (
	firstKey, secondKey = "the-first-key", "the-second-key"
	allowDisruption     = "overrides: [DisruptiveChange]"
)

// withIPsec is the stand-in release as antrea-ipsec.yml has it.
var withIPsec = replace(standIn,
	"trafficEncryptionMode: none", "trafficEncryptionMode: ipsec",
	"        - {name: antrea-agent, image: stand-in.invalid/agent-ubuntu:latest}\n",
	"        - {name: antrea-agent, env: [{name: ANTREA_IPSEC_PSK, valueFrom: {secretKeyRef: "+
		"{name: antrea-ipsec, key: psk}}}], image: stand-in.invalid/agent-ubuntu:latest}\n"+
		"        - {name: antrea-ipsec, image: stand-in.invalid/agent-ubuntu:latest}\n")

func keySecret(key string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: antreatest.InSystem(release.IPsecName), Data: map[string][]byte{"psk": []byte(key)}}
}

func saltSecret() *corev1.Secret {
	return &corev1.Secret{ObjectMeta: antreatest.InSystem(rendering.SaltName)}
}

func (env *environment) createFirstKey() {
	env.Helper()
	env.Expect(env.Client.Create(env.Ctx, keySecret(firstKey))).To(Succeed())
}

func (env *environment) changeKey(key string) {
	env.Helper()
	env.Patch(keySecret(""), "data: {psk: "+base64.StdEncoding.EncodeToString([]byte(key))+"}")
}

func installedWithIPsec(t *testing.T, g *WithT) *environment {
	t.Helper()
	env := newEnvironment(t, g, options{})
	env.Create(env.Release("2.7.0", withIPsec))
	env.Await(degraded("PreSharedKeyNeeded"))
	env.createFirstKey()
	env.Await(ready())
	return env
}

// rollKey changes the key under the override, and waits until every agent has been replaced.
func (env *environment) rollKey(key string) {
	env.Helper()
	before := env.AgentUIDs()
	env.changeKey(key)
	env.Edit(allowDisruption)
	env.Eventually(env.AgentUIDs).Should(And(HaveLen(nodes), Not(ContainElement(BeElementOf(before)))))
	env.AwaitAgents()
	env.Change("overrides: null")
}

func TestChangedKeyIsReportedAndHoldsTheAgents(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installedWithIPsec(t, g)
		before := env.AgentUIDs()
		env.changeKey(secondKey)
		env.Await(available(), degraded("PreSharedKeyChanged", "kube-system/antrea-ipsec", "DisruptiveChange"))

		env.Edit(agentConfig("packetInRate: 1"))
		env.restart()
		inprocess.Advance(5 * time.Minute)
		env.Await(degraded("PreSharedKeyChanged"))
		g.Expect(env.AgentUIDs()).To(ConsistOf(before))

		env.changeKey(firstKey)
		env.Await(ready())
		g.Expect(env.AgentUIDs()).NotTo(ContainElement(BeElementOf(before)))
	})
}

func TestKeyThatChangesWhileNoOperatorRunsIsNoticed(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installedWithIPsec(t, g)
		env.operator.Stop()
		env.changeKey(secondKey)
		env.restart()
		env.Await(degraded("PreSharedKeyChanged"))
	})
}

func TestMissingKeyIsReportedUntilItIsRestored(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installedWithIPsec(t, g)
		before := env.AgentUIDs()
		env.Delete(keySecret(""))
		env.Await(available(), degraded("PreSharedKeyNeeded"))
		env.createFirstKey()
		env.Await(ready())
		env.Patch(keySecret(""), "metadata: {labels: {owner: us}}")
		env.AwaitReconcile()
		env.Await(ready())
		env.expectIdle()

		// An agent that was replaced now could not start, whatever the override.
		env.Change(allowDisruption)
		env.Delete(keySecret(""))
		env.Await(degraded("PreSharedKeyNeeded"))
		env.Patch(must(env.Agents()), "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: a}}}}")
		inprocess.Advance(time.Minute)
		g.Expect(env.AgentUIDs()).To(ConsistOf(before))
	})
}

func TestChangedKeyIsRolledOutUnderTheOverride(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installedWithIPsec(t, g)
		trace := env.TraceOf(func() { env.rollKey(secondKey) })
		g.Expect(trace.Starts).To(Equal(slices.Repeat([]string{"agent v2.7.0"}, nodes)))
		g.Expect(trace.FewestReady).To(Equal(nodes - 1))
		g.Expect(env.events()).To(ContainElement(HaveField("Note", ContainSubstring("the IPsec key"))))
		env.expectIdle()

		// Neither a new salt nor a new AntreaInstall restarts the agents, and each still notices the next change.
		before := env.AgentUIDs()
		for _, forget := range []func(){
			func() { env.Delete(saltSecret()) },
			func() {
				env.Delete(antreatest.Install())
				env.Create(env.Release("2.7.0", withIPsec))
			},
		} {
			forget()
			inprocess.Advance(time.Minute)
			env.Await(ready())
			env.changeKey(firstKey)
			env.Await(degraded("PreSharedKeyChanged"))
			env.changeKey(secondKey)
			env.Await(ready())
			g.Expect(env.AgentUIDs()).To(ConsistOf(before))
		}

		env.Change(allowDisruption, agentConfig("trafficEncryptionMode: none"))
		g.Eventually(env.Has).WithArguments(saltSecret()).Should(BeFalse())
	})
}

func TestAdoptionWithIPsecRestartsNoAgent(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.createFirstKey()
		env.kubectlApply(replace(withIPsec, ":latest}", ":v2.7.0}"))
		before := env.AgentUIDs()
		env.Create(env.Release("2.7.0", withIPsec))
		env.Await(ready())
		env.AwaitReconcile()
		g.Expect(env.AgentUIDs()).To(ConsistOf(before))
		env.changeKey(secondKey)
		env.Await(degraded("PreSharedKeyChanged"))
	})
}

func TestOneKeyHasAnotherDigestInEachCluster(t *testing.T) {
	t.Parallel()
	var digests []string
	for range 2 {
		inprocess.Test(t, func(t *testing.T, g *WithT) {
			env := installedWithIPsec(t, g)
			env.rollKey(secondKey)
			digests = append(digests, must(env.Agents()).Spec.Template.Annotations[rendering.KeyAnnotation])

			state, salt := antreatest.State(), saltSecret()
			must(env.Read(state))
			must(env.Read(salt))
			public := string(must(release.Unpack(state.BinaryData["state.json.gz"]))) +
				string(must(json.Marshal([]any{must(env.Agents()), must(env.Read(antreatest.Install())), env.events()})))
			for _, secret := range [][]byte{[]byte(firstKey), []byte(secondKey), salt.Data[rendering.SaltKey]} {
				g.Expect(public).NotTo(ContainSubstring(string(secret)))
				g.Expect(public).NotTo(ContainSubstring(base64.StdEncoding.EncodeToString(secret)))
			}
		})
	}
	NewWithT(t).Expect(digests).To(HaveExactElements(Not(BeEmpty()), Not(Equal(digests[0]))))
}
