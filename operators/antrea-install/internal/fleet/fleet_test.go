package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func ago(duration time.Duration) metav1.Time { return metav1.NewTime(now.Add(-duration)) }

// input returns a cluster with the nodes 0, 1 and so on. By default a node is Ready, and its agent is outdated and
// has been ready for a day. The words that describe a node change that.
func input(settings v1.Rollout, nodes ...string) Input {
	in := Input{
		DaemonSet:  &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{UID: "uid"}},
		Template:   "new",
		AgentInfos: map[string]AgentInfo{},
		Settings:   settings,
		Now:        now,
	}
	in.Settings.MinReadySeconds = 30
	for i, words := range nodes {
		name := fmt.Sprint(i)
		node := corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{}}}
		nodeReady := corev1.NodeCondition{Type: corev1.NodeReady, Status: "True", LastTransitionTime: ago(time.Minute)}
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: ago(48 * time.Hour)}}
		podReady := corev1.PodCondition{Type: corev1.PodReady, Status: "True", LastTransitionTime: ago(24 * time.Hour)}
		container := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: ago(48 * time.Hour)}}
		template := "old"
		var containerStatus corev1.ContainerStatus
		for word := range strings.FieldsSeq(words) {
			switch word {
			case "new", "older":
				template = word
			case "a", "b":
				node.Labels[corev1.LabelTopologyZone] = word
			case "canary":
				node.Labels[word] = ""
			case "unreachable":
				nodeReady.Status = "Unknown"
			case "notready":
				nodeReady.Status = "False"
			case "tainted":
				node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
			case "cordoned":
				node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}}
			case "terminating":
				pod.DeletionTimestamp = new(ago(0))
			case "young":
				podReady.LastTransitionTime = ago(time.Second)
			case "unready":
				podReady.Status, podReady.LastTransitionTime = "False", ago(time.Minute)
			case "long":
				podReady.LastTransitionTime = ago(time.Hour)
			case "restarted":
				container.Running.StartedAt = ago(time.Second)
			case "crashing":
				podReady.Status = "False"
				container = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
			case "recrashing":
				podReady.Status, containerStatus.RestartCount = "False", 2
				containerStatus.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{FinishedAt: ago(time.Second)}
			case "unconfirmed":
				in.AgentInfos[name] = AgentInfo{Pod: "another"}
			default:
				panic(word)
			}
		}
		node.Status.Conditions = []corev1.NodeCondition{nodeReady}
		pod.Labels, pod.Spec.NodeName = map[string]string{appsv1.ControllerRevisionHashLabelKey: template}, name
		pod.Status.Conditions = []corev1.PodCondition{podReady}
		containerStatus.State = container
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{containerStatus}
		in.Nodes, in.Pods = append(in.Nodes, node), append(in.Pods, pod)
	}
	return in
}

func TestHealth(t *testing.T) {
	for words, want := range map[string]Health{
		"":                  Available,
		"young":             Warming,
		"unready":           Unready,
		"unready restarted": Starting,
		"crashing":          Failing,
		"terminating":       Absent,
	} {
		NewWithT(t).Expect(Observe(input(v1.Rollout{}, words)).Live[0].Health).To(Equal(want), words)
	}
}

func TestPlan(t *testing.T) {
	canary := &v1.Canary{NodeSelector: metav1.LabelSelector{MatchLabels: map[string]string{"canary": ""}}}
	revert := Policy{IsRevert: true, IsRollback: true, SkipCanary: true}
	for name, c := range map[string]struct {
		nodes    string
		limit    string
		canary   *v1.Canary
		byZone   bool
		policy   Policy
		previous string

		want, reason string
	}{
		"up to the limit":                     {nodes: ",,", limit: "2", want: "0 1"},
		"a share of the Ready nodes":          {nodes: "unreachable,unreachable,,,", limit: "50%", want: "2 3"},
		"a hold":                              {nodes: "crashing,", policy: Policy{Hold: true}},
		"a terminating agent counts":          {nodes: ",terminating"},
		"a young agent counts":                {nodes: ",new young"},
		"an unconfirmed new agent counts":     {nodes: ",new unconfirmed"},
		"an unconfirmed old agent goes first": {nodes: ",unconfirmed", want: "1"},
		"young old agents are working":        {nodes: "young,young,"},
		"one unready agent goes first":        {nodes: ",unready", want: "1"},
		"many unready agents are kept":        {nodes: "unready,unready,"},
		"broken agents all go":                {nodes: "crashing,unready restarted,,new unready", want: "0 1"},
		"a cordoned node is rolled":           {nodes: "cordoned", want: "0"},
		"a pod that would not return stays":   {nodes: "tainted,", want: "1"},
		"an unreachable node is left alone":   {nodes: "unreachable crashing,", want: "1"},
		"a NotReady node gets a new agent":    {nodes: "notready crashing,notready,", want: "0 2"},

		"a faulty template spares a starting agent": {nodes: "crashing,unready restarted,new crashing", want: "0"},
		"also on a node that has just booted":       {nodes: "notready unready restarted,new crashing"},
		"also if the template takes nodes down": {
			nodes: "notready unready restarted,new unreachable,new unreachable,", reason: ReasonNodesLost,
		},
		"but not in a revert":                {nodes: "unready restarted,new crashing", policy: revert, want: "0"},
		"an agent that runs between crashes": {nodes: "new recrashing,unready", policy: Policy{IgnoreUnready: true}},

		"the override is paced":       {nodes: "unready,unready,", policy: Policy{IgnoreUnready: true}, want: "0"},
		"it protects ready agents":    {nodes: "new unready,new unready,", policy: Policy{IgnoreUnready: true}},
		"a revert ignores the others": {nodes: "unready,new crashing,new unready", policy: revert, want: "0"},
		"it waits for the controller": {nodes: "unready,unready", policy: revert},
		"until that is ruled out": {
			nodes: "unready,unready", policy: Policy{IsRevert: true, ControllerRuledOut: true}, want: "0",
		},

		"one lost node":              {nodes: "new unreachable,", want: "1"},
		"more lost nodes":            {nodes: "new unreachable,new notready,", reason: ReasonNodesLost},
		"lost among healthy":         {nodes: "new unreachable,new notready,new,new,", want: "4"},
		"canaries first":             {nodes: ",canary,", limit: "3", canary: canary, want: "1"},
		"a dead old canary":          {nodes: ",canary unreachable,canary new", canary: canary, want: "0"},
		"a lost canary":              {nodes: ",canary new unreachable,canary new", canary: canary},
		"a failing canary":           {nodes: ",canary new crashing", limit: "2", canary: canary, reason: ReasonCanaryFailed},
		"no canary":                  {nodes: ",", canary: canary, reason: ReasonNoCanaryNodes},
		"a crash blocks the canary":  {nodes: "crashing,canary", canary: canary, want: "0"},
		"a crash beside the canary":  {nodes: "crashing,canary", limit: "2", canary: canary, want: "1"},
		"an unready agent blocks it": {nodes: "unready long,canary", canary: canary},

		"the first zone":                {nodes: "b,a,b,a", limit: "4", byZone: true, want: "1 3"},
		"a zone that is not finished":   {nodes: "b,a new young", limit: "4", byZone: true},
		"a short fault in a later zone": {nodes: "a,b unready", byZone: true},
		"a long fault in a later zone":  {nodes: "a,b unready long", byZone: true, want: "1"},
		"a missed gossip step":          {nodes: "a,b older", byZone: true, previous: "old", want: "1"},
	} {
		t.Run(name, func(t *testing.T) {
			settings := v1.Rollout{Canary: c.canary, OneZoneAtATime: c.byZone}
			if c.limit != "" {
				settings.MaxUnavailable = new(intstr.Parse(c.limit))
			}
			agents := Observe(input(settings, strings.Split(c.nodes, ",")...))
			plan := agents.Plan(Pass{Template: "new", Previous: c.previous, Change: "change"}, c.policy)
			var replaced []string
			for _, replacement := range plan.Replace {
				replaced = append(replaced, replacement.Node)
			}
			g := NewWithT(t)
			g.Expect(strings.Join(replaced, " ")).To(Equal(c.want))
			if c.reason == "" {
				g.Expect(plan.Err).NotTo(HaveOccurred())
			} else {
				g.Expect(reconcile.Classify(plan.Err).Reason).To(Equal(c.reason))
			}
		})
	}
}

func TestCanaryThatGetsNoPodFailsAtTheDeadline(t *testing.T) {
	g := NewWithT(t)
	settings := v1.Rollout{Canary: &v1.Canary{
		NodeSelector: metav1.LabelSelector{MatchLabels: map[string]string{"canary": ""}},
	}}
	planAt := func(elapsed time.Duration, pass Pass, nodes ...string) Plan {
		in := input(settings, nodes...)
		in.Now = now.Add(elapsed)
		return Observe(in).Plan(pass, Policy{})
	}
	first := planAt(0, Pass{Template: "new"}, "canary terminating", "canary", "")
	g.Expect(first.CanaryFailure).To(BeEmpty())
	g.Expect(first.RecheckAt).To(Equal(now.Add(defaultProgressDeadline)))

	same := planAt(defaultProgressDeadline, first.Pass, "canary terminating", "canary", "")
	g.Expect(same.CanaryFailure).To(ContainSubstring("node 0 has no agent"))
	next := planAt(defaultProgressDeadline, first.Pass, "canary new", "canary terminating", "")
	g.Expect(next.CanaryFailure).To(BeEmpty(), "each canary has its own deadline")
}

func TestUnscheduledPodBelongsToTheNodeOfItsAffinity(t *testing.T) {
	in := input(v1.Rollout{}, "")
	field := corev1.NodeSelectorRequirement{Key: "metadata.name", Operator: "In", Values: []string{"0"}}
	in.Pods[0].Spec = corev1.PodSpec{Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
			NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{field}}},
		},
	}}}
	NewWithT(t).Expect(Observe(in).Workload.Outdated).To(BeEquivalentTo(1))
}

func TestMessagesNameOnlyAFewNodes(t *testing.T) {
	agents := Observe(input(v1.Rollout{}, slices.Repeat([]string{"terminating"}, 9)...))
	NewWithT(t).Expect(agents.DescribeUnavailable()).
		To(Equal("no agent is available on 0, 1, 2, 3, 4 and 4 more (node 0 has no agent)"))
}
