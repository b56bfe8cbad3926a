package test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	operatorcontroller "github.com/microoperators/microoperators/operators/antrea-install/internal/controller"
)

// harmless is a change that restarts the agents, and that they survive.
var harmless = agentConfig("packetInRate: 1")

// deletedBy returns a function that lists the nodes whose agents a monitor has seen deleted.
func deletedBy(monitor antreatest.Monitor) func() []string {
	return func() []string { return monitor.Report(0).Deleted }
}

func (env *environment) agentsOn(names ...string) (pods []corev1.Pod) {
	for _, name := range names {
		pods = append(pods, must(env.AgentOn(name)))
	}
	return pods
}

func (env *environment) status() v1.AntreaInstallStatus {
	return must(env.Read(antreatest.Install())).(*v1.AntreaInstall).Status
}

// restartAgents does what kubectl rollout restart does.
func (env *environment) restartAgents() {
	env.Helper()
	const patch = "spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: '%s'}}}}"
	env.Patch(must(env.Agents()), fmt.Sprintf(patch, time.Now().Format(time.RFC3339)),
		client.FieldOwner("kubectl-rollout"))
}

// laggingPods holds back the events of the watches on pods.
type laggingPods struct {
	next http.RoundTripper
	// gate is open if it is nil or closed.
	gate atomic.Pointer[chan struct{}]
}

func (l *laggingPods) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil && strings.HasSuffix(request.URL.Path, "/pods") && request.URL.Query().Has("watch") {
		response.Body = laggingBody{ReadCloser: response.Body, pods: l, done: request.Context().Done()}
	}
	return response, err
}

func (l *laggingPods) freeze() (thaw func()) {
	gate := make(chan struct{})
	l.gate.Store(&gate)
	return func() { close(gate) }
}

type laggingBody struct {
	io.ReadCloser
	pods *laggingPods
	done <-chan struct{}
}

func (b laggingBody) Read(buffer []byte) (int, error) {
	count, err := b.ReadCloser.Read(buffer)
	if gate := b.pods.gate.Load(); gate != nil {
		select {
		case <-*gate:
		case <-b.done:
		}
	}
	return count, err
}

// restartWithLaggingPods restarts the operator with a cache of pods that can be frozen.
func (env *environment) restartWithLaggingPods() *laggingPods {
	env.operator.Stop()
	pods := &laggingPods{next: must(rest.TransportFor(env.cluster.Config(antreainstall.Name)))}
	env.operator = env.cluster.StartManager(inprocess.ManagerOptions{
		Name: antreainstall.Name,
		Configure: func(options *manager.Options) {
			operatorcontroller.NarrowCache(options)
			options.Cache.HTTPClient = &http.Client{Transport: pods}
		},
		Setup: func(ctx context.Context, mgr manager.Manager) error {
			return operatorcontroller.Setup(ctx, mgr, operatorcontroller.Options{
				Namespace: antreainstall.Key.Namespace, Period: operatorcontroller.ResyncPeriod, Transport: env.downloads,
			})
		},
	})
	env.AwaitReconcile()
	return pods
}

func TestAgentsThatHaveJustBecomeReadyAreReplacedOneAtATime(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "rollout: {minReadySeconds: 30}")
		old := must(env.Pods(agent))
		env.SetUnready(old, true)
		g.Eventually(env.status).Should(HaveField("Agents.Available", BeZero()))
		env.Edit(agentConfig(antreainstall.Poison))
		env.Await(have("Progressing", "True", "Deploying", "no more than 1 of them are unready"))

		monitor := env.Monitor()
		env.SetUnready(old, false)
		g.Consistently(deletedBy(monitor), 25*time.Second, 5*time.Second).Should(BeEmpty())
		env.Await(degraded("CrashLoopBackOff"))
		inprocess.Advance(5 * time.Minute)
		g.Expect(monitor.Report(30 * time.Second)).
			To(And(HaveField("Deleted", HaveLen(1)), HaveField("MostAfterDeletion", 1)))
	})
}

func TestRolloutRestartKeepsTheLimitAndPauseStopsIt(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "rollout: {minReadySeconds: 10}")
		monitor := env.Monitor()
		env.restartAgents()
		g.Eventually(deletedBy(monitor)).Should(HaveLen(2))
		env.Patch(antreatest.Install(), "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		inprocess.Advance(11 * time.Minute)
		g.Expect(monitor.Report(0).Deleted).To(HaveLen(2))

		env.Patch(antreatest.Install(), "metadata: {annotations: null}")
		env.Await(ready())
		g.Expect(monitor.Report(10 * time.Second)).To(And(
			HaveField("Deleted", []string{"node-1", "node-2", "node-3", "node-4"}), HaveField("MostUnavailable", 1)))
		env.expectIdle()
	})
}

func TestEditedTemplateIsRepairedAndNotRolledOut(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		monitor := env.Monitor()
		// The DaemonSet controller observes the edit before the operator can repair it.
		restore := env.fail("patch", "daemonsets", errUnavailable)
		env.Patch(must(env.Agents()), "spec: {template: {spec: {hostNetwork: false}}}")
		env.Await(degraded("ApplyObjectsError"))
		inprocess.Advance(time.Minute)
		restore()
		env.Await(ready())
		g.Expect(env.Agents()).To(HaveField("Spec.Template.Spec.HostNetwork", true))
		g.Expect(monitor.Report(0).Deleted).To(BeEmpty())
	})
}

func TestFrozenCacheDoesNotHideDeletions(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		thaw := env.restartWithLaggingPods().freeze()
		monitor := env.Monitor()
		env.Edit(harmless)
		g.Eventually(deletedBy(monitor)).Should(Equal([]string{"node-1"}))
		// The order changes, so that deleting the same pod again cannot hide a second deletion.
		env.LabelNode("node-1", corev1.LabelTopologyZone, "zone-9")
		env.Edit("rollout: {oneZoneAtATime: true}")
		inprocess.Advance(5 * time.Minute)
		g.Expect(monitor.Report(0).Deleted).To(HaveLen(1))

		thaw()
		env.Await(ready())
		g.Expect(monitor.Report(0)).To(And(HaveField("Deleted", HaveLen(nodes)), HaveField("MostUnavailable", 1)))
	})
}

func TestFrozenCacheDoesNotHideAnUnreadyAgent(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		thaw := env.restartWithLaggingPods().freeze()
		env.SetUnready(env.agentsOn("node-3"), true)
		g.Eventually(env.Agents).Should(HaveField("Status.NumberReady", BeEquivalentTo(nodes-1)))
		monitor := env.Monitor()
		env.Edit(harmless)
		inprocess.Advance(5 * time.Minute)
		g.Expect(monitor.Report(0).Deleted).To(BeEmpty())

		thaw()
		env.Await(ready())
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-3", "node-1", "node-2", "node-4"}))
	})
}

func TestFailedDeletionIsReportedAndRetried(t *testing.T) {
	for reason, failure := range map[string]error{
		"ApplyObjectsError": apierrors.NewServiceUnavailable("try again"),
		"Failed":            apierrors.NewConflict(corev1.Resource("pods"), "agent", errors.New("try again")),
	} {
		t.Run(reason, func(t *testing.T) {
			run(t, func(t *testing.T, g *WithT) {
				env := installed(t, g, "2.7.0", standIn)
				monitor := env.Monitor()
				restore := env.fail("delete", "pods", failure)
				env.Edit(harmless)
				env.Await(degraded(reason, "cannot replace the agent on node-1"))
				restore()
				env.Await(ready())
				g.Expect(monitor.Report(0)).To(And(HaveField("Deleted", HaveLen(nodes)), HaveField("MostUnavailable", 1)))
			})
		})
	}
}

func TestRevertReplacesABrokenAgentWhileOthersUseUpTheLimit(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn+antreatest.AgentInfoCRD)
		monitor := env.Monitor()
		env.Edit(agentConfig(antreainstall.Disconnect))
		env.Await(have("Progressing", "True", "Deploying", "node-1 does not report OpenflowConnectionUp"))
		env.SetUnready(env.agentsOn("node-3", "node-4"), true)
		g.Eventually(env.status).Should(HaveField("Agents.UnavailableNodes", HaveLen(3)))

		env.Edit("antreaAgentConfig: null")
		g.Eventually(env.status).Should(HaveField("Agents.UnavailableNodes", []string{"node-3", "node-4"}))
		g.Eventually(deletedBy(monitor)).Should(Equal([]string{"node-1", "node-1"}))
	})
}

func TestUnreadyAgentsOverrideDoesNotSpreadACrashingTemplate(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.SetUnready(must(env.Pods(agent)), true)
		g.Eventually(env.status).Should(HaveField("Agents.Available", BeZero()))
		monitor := env.Monitor()
		env.Edit(agentConfig(antreainstall.Poison), "overrides: [UnreadyAgents]")
		env.Await(degraded("CrashLoopBackOff"))
		inprocess.Advance(5 * time.Minute)
		g.Expect(monitor.Report(0).Deleted).To(HaveLen(1))

		env.Edit(harmless)
		env.Await(ready())
	})
}

func TestStrategyOnDeleteWaitsForTheUser(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn, "rollout: {strategy: OnDelete}")
		old := must(env.Pods(agent))
		monitor := env.Monitor()
		env.Edit(harmless)
		inprocess.Advance(11 * time.Minute)
		env.Await(have("Ready", "False", "Deploying", "delete the agents' pods on node-1, node-2, node-3, node-4"))
		g.Expect(monitor.Report(0).Deleted).To(BeEmpty())
		for _, pod := range old {
			env.Delete(&pod)
		}
		env.Await(ready())
	})
}

func TestReplacedAgentIsHealthyOnlyOnceItsAgentInfoSaysSo(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn+antreatest.AgentInfoCRD)
		env.expectIdle()
		monitor := env.Monitor()
		env.SetAgentInfo("node-2", antreainstall.StaleInfo)
		env.Edit(harmless)
		env.Await(have("Progressing", "True", "Deploying", "the AntreaAgentInfo node-2 does not name pod"))
		env.SetAgentInfo("node-2", "ControllerConnectionUp")
		env.Await(have("Progressing", "True", "Deploying", "node-2 does not report ControllerConnectionUp as true"))
		inprocess.Advance(11 * time.Minute)
		env.Await(degraded("RolloutHung", "node-2 does not report ControllerConnectionUp as true"))
		g.Expect(monitor.Report(0).Deleted).To(Equal([]string{"node-1", "node-2"}))

		env.SetAgentInfo("node-2", "")
		env.Await(ready())
	})
}

func TestAgentsOfAnotherDaemonSetAreNotCounted(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		ours := must(env.Pods(agent))
		other := &appsv1.DaemonSet{ObjectMeta: antreatest.InSystem("antrea-agent-windows"), Spec: must(env.Agents()).Spec}
		g.Expect(env.Client.Create(env.Ctx, other)).To(Succeed())
		g.Eventually(env.Pods).WithArguments(agent).Should(HaveLen(2 * nodes))
		others := filter(must(env.Pods(agent)), func(pod corev1.Pod) bool { return pod.OwnerReferences[0].UID == other.UID })
		env.SetUnready(others, true)

		env.Edit(harmless)
		g.Expect(env.Await(ready()).Agents).To(HaveField("Available", BeEquivalentTo(nodes)))
		for i := range nodes {
			g.Expect(env.Has(&ours[i])).To(BeFalse())
			g.Expect(env.Has(&others[i])).To(BeTrue())
		}
	})
}

func TestStatusIsWrittenAtMostOnceASecond(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{nodes: 20})
		env.Create(env.Release("2.7.0", standIn))
		env.Await(ready())
		var last atomic.Pointer[time.Time]
		var writes atomic.Int32
		env.cluster.Intercept(func(r inprocess.Request) error {
			if r.User == antreainstall.Name && r.Resource == "antreainstalls" && r.IsWrite() {
				writes.Add(1)
				if before := last.Swap(new(time.Now())); before != nil && time.Since(*before) < time.Second {
					t.Errorf("the status was written again after %s", time.Since(*before))
				}
			}
			return nil
		})
		env.Edit(harmless)
		env.Await(ready())
		g.Expect(writes.Load()).To(BeNumerically(">", 3))
	})
}
