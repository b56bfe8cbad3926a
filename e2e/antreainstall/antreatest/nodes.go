package antreatest

import (
	"fmt"
	"slices"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
)

// LabelNode sets a label of a node.
func (e *Env) LabelNode(name, key, value string) {
	e.Helper()
	e.Patch(antreainstall.Node(name), fmt.Sprintf("metadata: {labels: {%q: %q}}", key, value))
}

// SpreadOverZones deals the nodes out to zones: node-1 to the first, node-2 to the second, and so on.
func (e *Env) SpreadOverZones(zones ...string) {
	e.Helper()
	for i := range e.Nodes {
		e.LabelNode(fmt.Sprint("node-", i+1), corev1.LabelTopologyZone, zones[i%len(zones)])
	}
}

// JoinNode adds a ready node with extra labels.
func (e *Env) JoinNode(name string, labels map[string]string) {
	e.Helper()
	e.Expect(antreainstall.JoinNode(e.Ctx, e.Client, name, labels)).To(Succeed())
	e.Nodes++
}

// RemoveNode deletes a node, and waits until its agent has gone.
func (e *Env) RemoveNode(name string) {
	e.Helper()
	e.Delete(antreainstall.Node(name))
	e.Nodes--
	e.Eventually(e.agentsOn).WithArguments(name).Should(BeEmpty())
}

// KillNode makes a node unreachable, and waits until its agent is unready.
func (e *Env) KillNode(name string) {
	e.Helper()
	e.Expect(antreainstall.KillNode(e.Ctx, e.Client, name)).To(Succeed())
	e.Eventually(e.agentsOn).WithArguments(name).ShouldNot(ContainElement(Satisfy(antreainstall.IsReady)))
}

// ReviveNode undoes KillNode. The node has rebooted, so its containers start again.
func (e *Env) ReviveNode(name string) {
	e.Helper()
	e.Expect(antreainstall.ReviveNode(e.Ctx, e.Client, name)).To(Succeed())
}

// SetAgentInfo sets what a node's agents report from now on: nothing (antreainstall.StaleInfo),
// that the condition of a type is false, or that all is well ("").
func (e *Env) SetAgentInfo(node, mode string) {
	e.Helper()
	patch := fmt.Sprintf("metadata: {annotations: {%s: %q}}", antreainstall.AgentInfoAnnotation, mode)
	e.Patch(antreainstall.Node(node), patch)
}

// AgentOn returns a node's agent, which may be terminating. It fails unless the node has exactly one.
func (e *Env) AgentOn(node string) (corev1.Pod, error) {
	pods, err := e.agentsOn(node)
	if err != nil {
		return corev1.Pod{}, err
	}
	if len(pods) != 1 {
		return corev1.Pod{}, fmt.Errorf("%s has %d agents", node, len(pods))
	}
	return pods[0], nil
}

func (e *Env) agentsOn(node string) ([]corev1.Pod, error) {
	pods, err := e.Pods(antreainstall.Agent)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return pod.Spec.NodeName != node }), err
}

// HoldNewAgents makes each new agent fail its readiness probe, which keeps a rollout where it is.
// It replaces the rule of OnPodStart. The result lets every agent become ready.
func (e *Env) HoldNewAgents() (release func()) {
	unready := lab.MergePatch("metadata: {annotations: {" + lab.UnreadyAnnotation + ": ''}}")
	e.OnPodStart(func(pod *corev1.Pod) string {
		if pod.Labels["component"] != antreainstall.Agent {
			return ""
		}
		// The kubelet's first status for the pod then meets a conflict, so the pod is never seen ready.
		if err := e.Client.Patch(e.Ctx, pod.DeepCopy(), unready); err != nil {
			return err.Error()
		}
		return ""
	})
	return func() {
		e.Helper()
		e.OnPodStart(nil)
		pods, err := e.Pods(antreainstall.Agent)
		e.Expect(err).NotTo(HaveOccurred())
		e.SetUnready(slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !isHeld(pod) }), false)
	}
}

func isHeld(pod corev1.Pod) bool {
	_, found := pod.Annotations[lab.UnreadyAnnotation]
	return found
}

// AwaitHeldAgents waits until exactly that many agents are held, and the kubelet has reported on them.
func (e *Env) AwaitHeldAgents(count int) (held []corev1.Pod) {
	e.Helper()
	e.Eventually(func() (_ []corev1.Pod, err error) {
		held, err = e.Pods(antreainstall.Agent)
		held = slices.DeleteFunc(held, func(pod corev1.Pod) bool { return !isHeld(pod) })
		return held, err
	}).Should(And(HaveLen(count), HaveEach(HaveField("Status.ContainerStatuses", Not(BeEmpty())))))
	return held
}

// RestartContainers restarts a running pod's containers, which mount their ConfigMaps again.
// It returns the pod once they are ready or have failed.
func (e *Env) RestartContainers(pod corev1.Pod) corev1.Pod {
	e.Helper()
	e.Expect(read(e, &pod)).To(HaveField("Status.ContainerStatuses", Not(BeEmpty())))
	restarts := pod.Status.ContainerStatuses[0].RestartCount + 1
	e.Patch(&pod, fmt.Sprintf("metadata: {annotations: {%s: '%d'}}", lab.RestartAnnotation, restarts))
	e.Eventually(e.Read).WithArguments(&pod).Should(HaveField("Status.ContainerStatuses", HaveEach(And(
		HaveField("RestartCount", restarts),
		Or(HaveField("Ready", true), HaveField("State.Waiting", Not(BeNil())))))))
	return pod
}

// MountedFile returns the file that a pod's containers would read if they started now.
func (e *Env) MountedFile(pod corev1.Pod, name string) string {
	e.Helper()
	files, err := antreainstall.MountedFiles(e.Ctx, e.Client, &pod)
	e.Expect(err).NotTo(HaveOccurred())
	return files[name]
}
