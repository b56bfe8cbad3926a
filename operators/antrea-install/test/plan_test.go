package test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/lab"
	installcontroller "github.com/microoperators/microoperators/operators/antrea-install/internal/controller/antreainstall"
)

const planUser = "plan"

// runPlan runs the command on manifests, and fails if it sends any write. Its error may be an exit code.
func (env *environment) runPlan(manifests string, args ...string) (string, error) {
	env.Helper()
	command := preview.Command(installcontroller.PlanCommand(env.downloads))
	flags := flag.NewFlagSet("plan", flag.ContinueOnError)
	command.Flags(flags)
	if manifests != "" {
		args = append(args, "-f", "-")
	}
	env.Expect(flags.Parse(args)).To(Succeed())
	// This client could write, so that the check below is one of the command and not of its transport.
	writer := must(client.New(env.cluster.Config(planUser), client.Options{Scheme: env.cluster.Scheme}))
	var stdout strings.Builder
	err := command.Inspect(env.Ctx, operator.Invocation{
		Client: writer, Namespace: "default", Stdin: strings.NewReader(manifests), Stdout: &stdout,
	})
	env.Expect(env.cluster.Requests(planUser)).To(HaveEach(HaveField("Verb", BeElementOf("get", "list"))))
	return stdout.String(), err
}

// plan returns the report on fields of the spec, or on the cluster as it is.
func (env *environment) plan(fields ...string) (report preview.Report) {
	env.Helper()
	manifests := ""
	if len(fields) > 0 {
		manifests = installManifest(fields...)
	}
	output, err := env.runPlan(manifests, "-o", "json")
	env.Expect(json.Unmarshal([]byte(output), &report)).To(Succeed(), "%v", err)
	return report
}

func installManifest(fields ...string) string {
	return fmt.Sprintf("---\n{apiVersion: operator.antrea.vmware.com/v1, kind: AntreaInstall, "+
		"metadata: {namespace: %s, name: %s}, spec: {%s}}\n",
		antreainstall.Key.Namespace, antreainstall.Key.Name, strings.Join(fields, ", "))
}

// effects is what a rollout does: its writes to Antrea's objects, as a set, and its new pods in order.
type effects struct{ Writes, Starts []string }

func predicted(report preview.Report) (e effects) {
	for _, action := range report.Actions {
		kind, name, _ := strings.Cut(action.Object, " ")
		resource, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Kind: kind})
		switch {
		case action.Verb == preview.Wait || action.Verb == preview.Skip || kind == "AntreaInstall":
		case len(action.Affects) > 0:
			e.Starts = append(e.Starts, action.Affects...)
		case action.Verb == preview.Replace:
			e.Starts = append(e.Starts, controller)
		case action.Verb == preview.Delete:
			e.Writes = append(e.Writes, "delete "+resource.Resource+" "+name)
		default:
			e.Writes = append(e.Writes, "patch "+resource.Resource+" "+name)
		}
	}
	e.Writes = slices.Compact(slices.Sorted(slices.Values(e.Writes)))
	return e
}

// effectsOf records what happens from an action until the install is ready and quiet.
func (env *environment) effectsOf(action func()) (e effects) {
	env.Helper()
	var mu sync.Mutex
	var starts []string
	env.OnPodStart(func(pod *corev1.Pod) string {
		mu.Lock()
		defer mu.Unlock()
		if pod.Labels["component"] == controller {
			starts = append(starts, controller)
		} else {
			starts = append(starts, pod.Spec.NodeName)
		}
		return ""
	})
	before := len(env.cluster.Writes(antreainstall.Name))
	action()
	env.Await(ready())
	inprocess.Advance(time.Minute)
	for _, write := range env.cluster.Writes(antreainstall.Name)[before:] {
		if write.Namespace != antreainstall.Key.Namespace && write.Resource != "pods" && write.Resource != "events" {
			_, object, _ := strings.Cut(write.String(), " ")
			e.Writes = append(e.Writes, write.Verb+" "+strings.Replace(object, "/status", "", 1))
		}
	}
	e.Writes = slices.Compact(slices.Sorted(slices.Values(e.Writes)))
	mu.Lock()
	defer mu.Unlock()
	e.Starts = starts
	return e
}

// expectAsPlanned plans an edit and makes it. Exactly what was predicted must happen, and nothing be left to do.
func (env *environment) expectAsPlanned(fields ...string) preview.Report {
	env.Helper()
	report := env.plan(fields...)
	env.Expect(report.Refusals).To(BeEmpty())
	edit := env.Edit
	if !env.Has(antreatest.Install()) {
		edit = env.Create
	}
	env.Expect(env.effectsOf(func() { edit(fields...) })).To(Equal(predicted(report)))
	env.Expect(env.plan().Result).To(Equal(preview.NoChanges))
	return report
}

func descriptions(report preview.Report, verbs ...preview.Verb) (lines []string) {
	for _, action := range report.Actions {
		if slices.Contains(verbs, action.Verb) {
			lines = append(lines, strings.TrimSpace(action.Description+" "+strings.Join(action.Affects, " ")))
		}
	}
	return lines
}

func changes(report preview.Report) (lines []string) {
	for _, action := range report.Actions {
		for _, change := range action.Changes {
			lines = append(lines, change.String())
		}
	}
	return lines
}

func refusals(reasons ...string) types.GomegaMatcher {
	var each []any
	for _, reason := range reasons {
		each = append(each, HaveField("Reason", reason))
	}
	return And(HaveField("Result", preview.Refused), HaveField("Refusals", ConsistOf(each...)))
}

func TestPlanOfAFirstInstallWithItsReleaseInTheFiles(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		_, err := env.runPlan("")
		g.Expect(err).To(MatchError(ContainSubstring("there is no AntreaInstall antrea-operator/antrea-install")))
		const fromConfigMap = "release: {version: 2.7.0, configMap: {name: antrea-v2.7.0}}"
		g.Expect(env.plan(fromConfigMap)).To(refusals("ReleaseUnavailable"))

		files := must(render("", "--version", "2.7.0", "-o", "configmap")) + installManifest(fromConfigMap)
		output, err := env.runPlan(files, "-o", "json")
		g.Expect(err).To(Equal(operator.ExitCode(1)))
		var report preview.Report
		g.Expect(json.Unmarshal([]byte(output), &report)).To(Succeed())
		g.Expect(report.Actions).To(HaveEach(And(HaveField("Verb", preview.Create), HaveField("Disruptive", false))))

		want := predicted(report)
		happened := env.effectsOf(func() { env.Create(env.Release("2.7.0", standIn)) })
		g.Expect(happened.Writes).To(Equal(want.Writes))
		g.Expect(happened.Starts).To(ConsistOf(append(want.Starts, controller)))
		g.Expect(env.runPlan("")).To(Equal("No changes.\n"))
	})
}

func TestPlanReplacesABrokenAgentOnANotReadyNode(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.Edit(agentConfig(antreainstall.Poison))
		env.Await(degraded("CrashLoopBackOff"))
		notReady := lab.MergePatch("status: {conditions: [{type: Ready, status: 'False'}]}")
		g.Expect(env.Client.Status().Patch(env.Ctx, antreainstall.Node("node-1"), notReady)).To(Succeed())
		g.Eventually(env.status).Should(HaveField("Agents.UnavailableNodes", []string{"node-2"}))
		inprocess.Advance(time.Minute)

		report := env.plan(harmless)
		g.Expect(descriptions(report, preview.Replace)).
			To(ContainElement("replace the broken agents on 1 node (NotReady) node-1"))
		g.Expect(descriptions(report, preview.Skip)).To(BeEmpty())
	})
}

func TestPlanDownloadsTheRelease(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		serve := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(standIn)) })
		env := newEnvironment(t, g, options{downloads: inprocess.Transport(serve)})
		release := func(content string) string {
			return "release: {version: 2.7.0, url: 'https://releases.invalid/a', sha256: " + antreatest.SHA256(content) + "}"
		}
		g.Expect(env.plan(release(standIn)).Result).To(Equal(preview.Changes))
		g.Expect(env.plan(release(older))).To(refusals("ChecksumMismatch"))
	})
}

func TestPlanPredictsEachKindOfEdit(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		const extra = "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {name: extra, namespace: kube-system}}\n"
		env := installed(t, g, "2.6.0", older+extra)

		report := env.expectAsPlanned(agentConfig("packetInRate: 100"))
		g.Expect(changes(report)).To(ContainElement("antrea-agent.conf:packetInRate: 5000 -> 100"))
		g.Expect(descriptions(report, preview.Replace)).
			To(Equal([]string{"restart the agents on 4 nodes, 1 at a time node-1 node-2 node-3 node-4"}))

		report = env.expectAsPlanned(antreatest.QuietController)
		g.Expect(changes(report)).To(Equal([]string{"antrea-controller.conf:enablePrometheusMetrics: true -> false"}))

		report = env.expectAsPlanned(agentConfig("# Only a comment is new.", "packetInRate: 100"))
		g.Expect(report.Actions).NotTo(ContainElement(HaveField("Disruptive", true)))

		report = env.expectAsPlanned("rollout: {progressDeadlineSeconds: 60}")
		g.Expect(changes(report)).To(Equal([]string{"rollout.progressDeadlineSeconds: (unset) -> 60"}))

		report = env.expectAsPlanned("agent: {containers: {antrea-agent: {env: [{name: HTTPS_PROXY, value: hunter2}]}}}")
		g.Expect(changes(report)).To(And(
			ContainElement(HaveSuffix("env[HTTPS_PROXY].value: changed (the values are hidden)")),
			Not(ContainElement(ContainSubstring("hunter2")))))

		// This has the controller, three steps of gossip encryption, and an object to prune.
		report = env.expectAsPlanned(env.Release("2.7.0", standIn))
		g.Expect(descriptions(report, preview.Replace)).To(HaveExactElements(
			HavePrefix("restart the controller"), ContainSubstring("gossip"), ContainSubstring("gossip"),
			ContainSubstring("gossip")))
		g.Expect(descriptions(report, preview.Delete)).To(ContainElement(ContainSubstring("kube-system/extra")))
		g.Expect(changes(report)).To(ContainElements(
			HaveSuffix("agent-ubuntu:v2.6.0 -> stand-in.invalid/agent-ubuntu:v2.7.0"),
			"antrea-agent.conf:memberlist.gossipVerifyIncoming: false -> true"))
	})
}

func TestPlanPredictsAnUpgradeBetweenRealReleases(t *testing.T) {
	from, to := antreatest.Sample(t, "antrea-v2.6.3.yml"), antreatest.Sample(t, "antrea-v2.7.0.yml")
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{nodes: 2})
		env.Create(env.Release("2.6.3", from))
		env.Await(ready())
		env.expectAsPlanned(env.Release("2.7.0", to))
	})
}

func TestPlanShowsCanariesZonesAndDeadNodes(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{nodes: 6})
		env.SpreadOverZones("a", "b")
		env.Create(env.Release("2.7.0", standIn))
		env.Await(ready())
		env.KillNode("node-3")
		edit := []string{
			agentConfig("noSNAT: false", "packetInRate: 100"),
			"rollout: {oneZoneAtATime: true, canary: " +
				"{nodeSelector: {matchLabels: {canary: 'yes'}}, soakSeconds: 10, manualApproval: true}}",
		}
		g.Expect(env.plan(edit...)).To(refusals("NoCanaryNodes"))

		env.LabelNode("node-4", "canary", "yes")
		report := env.plan(edit...)
		rest := []string{
			"wait until you set spec.rollout.canary.approved to status.canary.change",
			"restart the agents on 2 nodes in zone a, 1 at a time node-1 node-5",
			"restart the agents on 2 nodes in zone b, 1 at a time node-2 node-6",
			"skip 1 node for now; a node that is down or tainted gets its new agent when it returns node-3",
		}
		g.Expect(descriptions(report, preview.Replace, preview.Wait, preview.Skip)).To(Equal(append([]string{
			"restart the canaries on 1 node in zone b node-4", "wait until the canaries have been healthy for 10s",
		}, rest...)))

		happened := env.effectsOf(func() {
			env.Edit(edit...)
			change := env.awaitApproval()
			g.Expect(descriptions(env.plan(), preview.Replace, preview.Wait, preview.Skip)).To(Equal(rest))
			approval := "rollout: {canary: {approved: " + change + "}}"
			g.Expect(descriptions(env.plan(approval), preview.Replace, preview.Wait, preview.Skip)).To(Equal(rest[1:]))
			env.Edit(approval)
		})
		g.Expect(happened).To(Equal(predicted(report)))
		g.Expect(env.plan()).To(And(HaveField("Result", preview.NoChanges), HaveField("Actions", HaveLen(1))))
	})
}

// awaitApproval returns the name of the change that waits for one.
func (env *environment) awaitApproval() string {
	env.Helper()
	install := antreatest.Install()
	env.Eventually(env.Read).WithArguments(install).
		Should(HaveField("Status.Canary", And(Not(BeNil()), HaveField("Phase", BeEquivalentTo("AwaitingApproval")))))
	return install.Status.Canary.Change
}

func TestPlanOfARevertRestartsOnlyTheAgentsThatHaveChanged(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn,
			"rollout: {canary: {nodeSelector: {matchLabels: {canary: 'yes'}}, manualApproval: true}}")
		env.LabelNode("node-2", "canary", "yes")
		env.Edit(agentConfig("packetInRate: 100"))
		env.awaitApproval()
		g.Expect(predicted(env.expectAsPlanned("antreaAgentConfig: null")).Starts).To(Equal([]string{"node-2"}))
	})
}

func TestPlanOfAPausedInstallShowsWhatWouldFollow(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.Patch(antreatest.Install(), "metadata: {annotations: {microoperators.io/paused: 'true'}}")
		env.Eventually(env.Conditions).Should(ContainElement(HaveField("Type", "Paused")))
		g.Expect(env.plan()).To(And(
			HaveField("Result", preview.NoChanges), HaveField("Warnings", ConsistOf(HaveSuffix("is paused")))))

		env.Delete(antreatest.Role())
		env.Patch(&appsv1.DaemonSet{ObjectMeta: antreatest.InSystem(agent)},
			"spec: {template: {metadata: {annotations: {kubectl.kubernetes.io/restartedAt: now}}}}",
			client.FieldOwner("kubectl-rollout"))
		inprocess.Advance(time.Second)
		report := env.plan()
		g.Expect(descriptions(report, preview.Wait, preview.Create, preview.Replace)).To(HaveExactElements(
			"wait until you remove the annotation microoperators.io/paused", "create ClusterRole stand-in",
			HavePrefix("restart the agents on 4 nodes")))
		resume := func() { env.Patch(antreatest.Install(), "metadata: {annotations: null}") }
		g.Expect(env.effectsOf(resume)).To(Equal(predicted(report)))

		// The annotation of the restart stays, so this is no new template.
		g.Expect(predicted(env.expectAsPlanned("rollout: {minReadySeconds: 1}")).Starts).To(BeEmpty())
	})
}

func TestPlanOfATakeover(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.helmInstall(system, tagged)
		env.AwaitAgents()
		record := &corev1.Secret{ObjectMeta: antreatest.InSystem("sh.helm.release.v1.antrea.v1")}
		record.Labels = map[string]string{"owner": "helm", "name": "antrea"}
		g.Expect(env.Client.Create(env.Ctx, record)).To(Succeed())
		release := env.Release("2.7.0", standIn)
		refused := env.plan(release)
		g.Expect(refused).To(refusals("HelmReleaseExists"))
		g.Expect(predicted(env.plan(release, agentConfig("packetInRate: 100"))).Starts).To(ContainElement("node-1"))

		env.Delete(record)
		report := env.expectAsPlanned(release)
		g.Expect(report.Actions).To(Equal(refused.Actions))
		g.Expect(predicted(report).Starts).NotTo(ContainElement(HavePrefix("node-")))
	})
}

func TestPlanOfATakeoverNeedsNeitherTheOperatorNorItsCRD(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		env.kubectlApply(replace(older, ":latest", ":v2.6.0"))
		upgrade := env.Release("2.7.0", standIn)
		env.operator.Stop()
		env.Delete(installCRDs[0].DeepCopy())
		report := env.plan(upgrade)
		g.Expect(report.Warnings).To(ConsistOf(HavePrefix("the CRD of AntreaInstall is not installed")))
		g.Expect(env.plan(upgrade, "rolout: {}")).To(refusals(preview.ReasonInvalidManifest))

		g.Expect(env.Client.Create(env.Ctx, installCRDs[0].DeepCopy())).To(Succeed())
		env.restart()
		g.Expect(env.expectAsPlanned(upgrade).Actions).To(Equal(report.Actions))
	})
}

func TestPlanPredictsADowngrade(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		starts := predicted(env.expectAsPlanned(env.Release("2.6.0", older), "overrides: [Downgrade]")).Starts
		g.Expect(slices.Index(starts, controller)).To(Equal(3*nodes), "the agents go first, in three steps")
	})
}

func TestPlanOfANewIPsecKey(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installedWithIPsec(t, g)
		newKey := "---\n{apiVersion: v1, kind: Secret, metadata: {namespace: kube-system, name: antrea-ipsec}, " +
			"stringData: {psk: " + secondKey + "}}\n"
		refused, err := env.runPlan(newKey)
		g.Expect(err).To(Equal(operator.ExitCode(2)))
		g.Expect(refused).To(And(ContainSubstring("PreSharedKeyChanged"), Not(ContainSubstring("! restart"))))

		allowed, err := env.runPlan(newKey + installManifest(allowDisruption))
		g.Expect(err).To(Equal(operator.ExitCode(1)))
		g.Expect(allowed).To(And(
			ContainSubstring("annotations.checksum/pre-shared-key: changed (the values are hidden)"),
			ContainSubstring("! restart the agents on 4 nodes")))
		for _, key := range []string{firstKey, secondKey} {
			encoded := base64.StdEncoding.EncodeToString([]byte(key))
			g.Expect(refused + allowed).NotTo(Or(ContainSubstring(key), ContainSubstring(encoded)))
		}
	})
}

func TestPlanOnOtherPlatforms(t *testing.T) {
	t.Parallel()
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{openShift: true})
		release := env.Release("2.7.0", standIn)
		g.Expect(env.plan(release).Result).To(Equal(preview.Changes))
		env.Create(release)
		env.Await(ready())
		g.Expect(env.runPlan("")).To(Equal("No changes.\n"))
		g.Expect(changes(env.plan(env.Release("2.7.1", standIn)))).To(ContainElement(HaveSuffix("agent-ubi:v2.7.1")))
	})
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		env := newEnvironment(t, g, options{})
		onGKE := replace(standIn, "/opt/cni/bin", "/home/kubernetes/bin")
		g.Expect(env.plan(env.Release("2.7.0", onGKE)).Warnings).To(ConsistOf(ContainSubstring("antrea-gke-node-init.yml")))
		g.Expect(env.plan(env.Release("2.7.0", onGKE+nodeInit)).Warnings).To(BeEmpty())
	})
}

func TestPlanShowsWhatAnOverrideLetsThrough(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		env.LabelNode("node-1", "cni", "antrea")
		report := env.plan("agent: {nodeSelector: {cni: antrea}}", "overrides: [AgentsRemoved]")
		g.Expect(report.Warnings).To(ContainElement(HavePrefix("spec.overrides skips a check: the agents' new node")))
		g.Expect(descriptions(report, preview.Delete, preview.Replace, preview.Skip)).To(Equal([]string{
			"take the agent off 3 nodes, which its new placement excludes node-2 node-3 node-4",
			"restart the agents on 1 node node-1",
		}))
	})
}

func TestPlanShowsWhatAgentsWaitFor(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		edit := agentConfig("packetInRate: 100")
		g.Expect(descriptions(env.plan(edit, "rollout: {strategy: OnDelete}"), preview.Wait, preview.Replace)).
			To(ConsistOf(HavePrefix("wait until you delete the agents on 4 nodes")))

		env.SetUnready(must(env.Pods(agent))[:2], true)
		env.Eventually(env.Agents).Should(HaveField("Status.NumberReady", BeEquivalentTo(2)))
		g.Expect(descriptions(env.plan(edit), preview.Wait, preview.Replace)).To(HaveExactElements(
			HavePrefix("wait until no more than 1 of the agents are unready"), HavePrefix("restart the agents on 4")))
	})
}

func TestPlanListsEveryRefusal(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		report := env.plan(env.Release("2.6.0", older), agentConfig("tunnelType: vxlan", "tunnelTyp: gre"),
			"agent: {nodeSelector: {cni: antrea}}")
		g.Expect(report).To(refusals("UnknownKeys", "Downgrade", "DisruptiveChange", "AgentsRemoved"))
		g.Expect(report.Actions).To(BeEmpty())

		g.Expect(env.plan("rollout: {maxUnavailable: 0}", "rolout: {}")).
			To(refusals(preview.ReasonInvalidManifest, preview.ReasonInvalidManifest))
		output, err := env.runPlan(replace(installManifest(), "namespace: antrea-operator, ", ""))
		g.Expect(err).To(Equal(operator.ExitCode(2)))
		g.Expect(output).To(ContainSubstring("AntreaInstall default/antrea-install: Ignored"))
	})
}

func TestPlanTakesTheMTUFromTheCluster(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		env := installed(t, g, "2.7.0", standIn)
		// This is the status of an operator whose node has jumbo frames.
		env.operator.Stop()
		install := antreatest.Install()
		must(env.Read(install))
		install.Status.PodMTU = 8950
		g.Expect(env.Client.Status().Update(env.Ctx, install)).To(Succeed())
		g.Expect(env.plan(agentConfig("defaultMTU: 8950")).Refusals).To(BeEmpty())
		g.Expect(env.plan(agentConfig("defaultMTU: 1450"))).To(refusals("DisruptiveChange"))
		g.Expect(env.plan(agentConfig("defaultMTU: 9100"), "overrides: [DisruptiveChange]")).To(refusals("MTUTooLarge"))

		env.restart()
		env.Change(agentConfig("defaultMTU: 1450"))
		g.Expect(env.plan(agentConfig("defaultMTU: 9100")).Warnings).To(ContainElement(ContainSubstring("set spec.linkMTU")))
	})
}

func TestPlanSaysWhatItCannotRead(t *testing.T) {
	run(t, func(t *testing.T, g *WithT) {
		const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: token, namespace: kube-system}}\n"
		env := installed(t, g, "2.7.0", standIn+secret)
		forbidden := "secrets"
		env.cluster.Intercept(func(r inprocess.Request) error {
			if r.User == planUser && r.Resource == forbidden {
				return apierrors.NewForbidden(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("no role"))
			}
			return nil
		})
		g.Expect(env.plan()).To(And(
			HaveField("Result", preview.NoChanges), HaveField("Warnings", ConsistOf(HavePrefix("you may not read Secrets")))))
		for _, forbidden = range []string{"pods", "nodes", "clusterroles", "configmaps", "controllerrevisions"} {
			output, err := env.runPlan("")
			g.Expect(err).To(MatchError(ContainSubstring("is forbidden")), forbidden)
			g.Expect(output).To(BeEmpty())
		}
	})
}
