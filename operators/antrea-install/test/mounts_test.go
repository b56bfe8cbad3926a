package test

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	rendering "github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// adoptedInstall returns a cluster whose agents were installed with kubectl, and so mount antrea-config itself.
func adoptedInstall(t *testing.T, g *WithT, version, manifest string) *environment {
	t.Helper()
	env := newEnvironment(t, g, options{})
	env.kubectlApply(strings.ReplaceAll(manifest, ":latest}", ":v"+version+"}"))
	before := env.AgentUIDs()
	env.Create(env.Release(version, manifest))
	env.Await(ready())
	g.Expect(env.AgentUIDs()).To(ConsistOf(before), "adoption has restarted agents")
	g.Expect(env.mounts()).To(HaveEach(release.ConfigName))
	return env
}

// mounts returns the ConfigMap of each agent.
func (env *environment) mounts() (names []string) {
	for _, pod := range must(env.Pods(agent)) {
		names = append(names, rendering.MountOf(pod.Spec))
	}
	return names
}

func (env *environment) copies() (names []string) {
	var list corev1.ConfigMapList
	env.Expect(env.Client.List(env.Ctx, &list, client.InNamespace(system))).To(Succeed())
	for _, configMap := range list.Items {
		if rendering.IsCopy(configMap.Name) {
			names = append(names, configMap.Name)
		}
	}
	return names
}

func (env *environment) configData(name string) (map[string]string, error) {
	configMap := &corev1.ConfigMap{ObjectMeta: antreatest.InSystem(name)}
	_, err := env.Read(configMap)
	return configMap.Data, err
}

func (env *environment) workingAgents() []corev1.Pod {
	return slices.DeleteFunc(must(env.Pods(agent)), func(pod corev1.Pod) bool { return !antreainstall.IsReady(pod) })
}

// stallAt starts a change whose first agent cannot start, and returns the agents that are left.
func (env *environment) stallAt(version string, fields ...string) []corev1.Pod {
	env.Helper()
	env.OnPodStart(stuck(agent, "v"+version, "ErrImagePull"))
	env.Edit(fields...)
	env.Await(degraded("ImagePullBackOff"))
	left := env.workingAgents()
	env.Expect(left).To(HaveLen(nodes - 1))
	return left
}

// forgetMounts makes the stored state one that an operator without config copies would have written.
func (env *environment) forgetMounts() {
	env.operator.Stop()
	stored := antreatest.State()
	must(env.Read(stored))
	var state map[string]json.RawMessage
	env.Expect(json.Unmarshal(must(release.Unpack(stored.BinaryData["state.json.gz"])), &state)).To(Succeed())
	env.Expect(state).To(HaveKey("mounts"))
	delete(state, "mounts")
	stored.BinaryData["state.json.gz"] = release.Pack(must(json.Marshal(state)))
	env.Expect(env.Client.Update(env.Ctx, stored)).To(Succeed())
}

func TestOldAgentsKeepTheirConfigDuringARollout(t *testing.T) {
	for name, start := range map[string]func(*testing.T, *WithT) *environment{
		"installed": func(t *testing.T, g *WithT) *environment { return installed(t, g, "2.7.0", standIn) },
		"adopted":   func(t *testing.T, g *WithT) *environment { return adoptedInstall(t, g, "2.7.0", standIn) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := start(t, g)
				env.Edit(agentConfig(antreainstall.Poison), antreatest.QuietController)
				env.Await(degraded("CrashLoopBackOff"))
				old := env.workingAgents()
				g.Expect(old).To(HaveLen(nodes - 1))
				// The operator could replace the agent while it is unready.
				env.operator.Stop()
				g.Expect(env.RestartContainers(old[0]).Status.ContainerStatuses).To(HaveEach(HaveField("Ready", true)))
				env.restart()
				g.Expect(env.MountedFile(must(env.Pods(controller))[0], release.ControllerFile)).
					To(ContainSubstring("enablePrometheusMetrics: false"))

				// An old agent's ConfigMap is repaired too.
				mount := rendering.MountOf(old[0].Spec)
				intact := must(env.configData(mount))
				env.Patch(&corev1.ConfigMap{ObjectMeta: antreatest.InSystem(mount)}, "data: {antrea-agent.conf: ''}")
				g.Eventually(env.configData).WithArguments(mount).Should(Equal(intact))
				env.Delete(&corev1.ConfigMap{ObjectMeta: antreatest.InSystem(mount)})
				g.Eventually(env.configData).WithArguments(mount).Should(Equal(intact))

				env.Change(agentConfig("packetInRate: 14"))
				g.Eventually(env.copies).Should(HaveLen(1))
				g.Expect(env.mounts()).To(HaveEach(env.copies()[0]))
				g.Eventually(env.configData).WithArguments(release.ConfigName).
					Should(HaveKeyWithValue(release.AgentFile, ContainSubstring("packetInRate: 14")))
				env.expectIdle()
			})
		})
	}
}

func TestTakeoverWithAnUpgradeLeavesOldAgentsTheirFile(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.kubectlApply(strings.ReplaceAll(older, ":latest}", ":v2.6.0}"))
		before := env.File(release.AgentFile)
		env.OnPodStart(stuck(agent, "v2.7.0", "ErrImagePull"))
		env.Create(env.Release("2.7.0", standIn))
		env.Await(degraded("ImagePullBackOff"))
		g.Expect(env.MountedFile(env.workingAgents()[0], release.AgentFile)).To(Equal(before))
		g.Expect(env.copies()).To(HaveLen(1))
	})
}

func TestEachGossipStepHasItsOwnCopy(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.6.0", older)
		started := make(chan string, 100)
		env.OnPodStart(func(pod *corev1.Pod) string {
			if pod.Labels["component"] == agent {
				started <- rendering.MountOf(pod.Spec)
			}
			return ""
		})
		env.Edit(env.Release("2.7.0", standIn))
		env.Await(ready())
		var steps []string
		for len(started) > 0 {
			steps = append(steps, <-started)
		}
		steps = slices.Compact(steps)
		g.Expect(steps).To(HaveLen(3))
		g.Eventually(env.copies).Should(Equal(steps[2:]))
	})
}

func TestRevertLeavesAgentsThatWereNeverReplaced(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := adoptedInstall(t, g, "2.6.0", older)
		left := env.stallAt("2.7.0", env.Release("2.7.0", standIn))
		env.Change(env.Release("2.6.0", older))
		for _, pod := range left {
			g.Expect(env.AgentUIDs()).To(ContainElement(pod.UID))
		}
		g.Expect(env.mounts()).To(HaveEach(release.ConfigName))
		g.Eventually(env.copies).Should(BeEmpty())
	})
}

func TestAdoptedAgentsMoveToACopyWithTheirFirstChange(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := adoptedInstall(t, g, "2.7.0", standIn)
		g.Expect(env.Change(antreatest.QuietController).Phases()).To(Equal([]string{"controller v2.7.0"}))
		g.Expect(env.copies()).To(BeEmpty())

		env.Change("agent: {tolerations: [{key: a, operator: Exists}]}")
		g.Expect(env.mounts()).To(HaveEach(Satisfy(rendering.IsCopy)))
		env.Change("agent: null")
		g.Expect(env.mounts()).To(HaveEach(Satisfy(rendering.IsCopy)))
	})
}

func TestNewCommentsReachTheCopyAndRestartNothing(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		before := env.copies()
		commented := replace(standIn, "    tunnelPort: 0\n", "    # A remark.\n    tunnelPort: 0\n")
		g.Expect(env.Change(env.Release("2.7.0", commented)).Starts).To(BeEmpty())
		g.Expect(env.copies()).To(Equal(before))
		g.Expect(env.MountedFile(env.workingAgents()[0], release.AgentFile)).To(ContainSubstring("A remark."))
	})
}

func TestOperatorUpgradeKeepsAgentsOnAntreaConfig(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := adoptedInstall(t, g, "2.6.0", older)
		env.AwaitReconcile()
		env.forgetMounts()
		g.Expect(env.WritesDuring(func() {
			env.restart()
			env.AwaitReconcile()
		})).To(HaveExactElements(HaveField("Name", antreatest.State().Name)))

		// The spec has changed while no operator ran.
		env.forgetMounts()
		env.OnPodStart(stuck(agent, "v2.7.0", "ErrImagePull"))
		env.Edit(env.Release("2.7.0", standIn))
		env.restart()
		env.Await(degraded("ImagePullBackOff"))
		g.Expect(env.MountedFile(env.workingAgents()[0], release.AgentFile)).NotTo(ContainSubstring("memberlist"))
		g.Expect(env.Change(env.Release("2.6.0", older)).Starts).To(ConsistOf("agent v2.6.0", "controller v2.6.0"))
	})
}

func TestNewInstallAdoptsAgentsThatMountACopy(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, agentConfig("packetInRate: 1"), antreatest.QuietController)
		before := env.copies()
		env.Delete(antreatest.Install())
		env.ExpectTakeoverRefused(degraded("DroppedSettings", "packetInRate", "enablePrometheusMetrics"),
			env.Release("2.7.0", standIn))
		g.Expect(env.Change(agentConfig("packetInRate: 1"), antreatest.QuietController).Starts).To(BeEmpty())
		g.Expect(env.copies()).To(Equal(before))
	})
}

func TestNewInstallInARolloutLeavesOldAgentsTheirFile(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := adoptedInstall(t, g, "2.7.0", standIn)
		change := []string{env.Release("2.7.1", standIn), agentConfig("packetInRate: 1")}
		left := env.stallAt("2.7.1", change...)
		env.Delete(antreatest.Install())
		env.Create(change...)
		env.Await(degraded("ImagePullBackOff"))
		g.Expect(env.MountedFile(left[0], release.AgentFile)).To(ContainSubstring("packetInRate: 5000"))
	})
}

func TestControllerKeepsItsFileWhileItCannotBeReplaced(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		restore := env.fail("patch", "clusterroles", apierrors.NewInternalError(errors.New("down")))
		env.Delete(antreatest.Role())
		env.Await(degraded("ApplyObjectsError"))
		env.Edit(antreatest.QuietController)
		env.Await(degraded("ApplyObjectsError"))
		g.Expect(env.File(release.ControllerFile)).To(ContainSubstring("enablePrometheusMetrics: true"))
		restore()
		env.Await(ready())
		g.Expect(env.File(release.ControllerFile)).To(ContainSubstring("enablePrometheusMetrics: false"))
	})
}

func TestControllerKeepsItsFileWhileItsDeploymentIsRefused(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		restore := env.fail("patch", "deployments", apierrors.NewBadRequest("denied by a policy"))
		env.Edit(antreatest.QuietController)
		env.Await(degraded("ApplyObjectsError", "denied by a policy"))
		g.Expect(env.File(release.ControllerFile)).To(ContainSubstring("enablePrometheusMetrics: true"))
		restore()
		env.Await(ready())
		g.Expect(env.File(release.ControllerFile)).To(ContainSubstring("enablePrometheusMetrics: false"))
	})
}

func TestCopyStaysWhileAnAgentOnADeadNodeMountsIt(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		first := env.copies()[0]
		env.KillNode("node-1")
		env.Change(agentConfig("packetInRate: 1"))
		env.Change(agentConfig("packetInRate: 2"))
		env.AwaitReconcile()
		g.Expect(env.copies()).To(And(HaveLen(2), ContainElement(first)))
		g.Expect(env.MountedFile(must(env.AgentOn("node-1")), release.AgentFile)).To(ContainSubstring("packetInRate: 5000"))
		g.Expect(env.File(release.AgentFile)).To(ContainSubstring("packetInRate: 2"))

		env.ReviveNode("node-1")
		g.Eventually(env.copies).Should(And(HaveLen(1), Not(ContainElement(first))))
	})
}
