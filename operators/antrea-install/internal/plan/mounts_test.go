package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

func podMounting(name string) corev1.Pod {
	source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}}
	volume := corev1.Volume{Name: release.ConfigName, VolumeSource: corev1.VolumeSource{ConfigMap: source}}
	return corev1.Pod{Spec: corev1.PodSpec{Volumes: []corev1.Volume{volume}}}
}

func TestEarlierOperatorsRolloutKeepsItsMounts(t *testing.T) {
	g := NewWithT(t)
	p, digest := newPlanner()
	settled := newCandidate(p, digest, v1.AntreaInstallSpec{})
	target := newCandidate(p, digest, v1.AntreaInstallSpec{AntreaAgentConfig: "packetInRate: 1"})
	var state rollout.State
	state.SetTarget(settled.Revision, settled.Install.Profile())
	state.Settled = state.Target
	state.SetTarget(target.Revision, target.Install.Profile())
	state.Controller, state.Agents, state.Gossip = state.Target, state.Target, config.GossipAccepts
	cluster := emptyCluster()
	cluster.State = state
	g.Expect(p.trackMounts(&state, cluster, target.Install)).To(Succeed())

	mountOf := func(install *render.Install, gossip config.Gossip) string {
		return must(render.Phase{Agents: install, Gossip: gossip, Mounts: state.Mounts}.Mount()).Name
	}
	g.Expect(mountOf(target.Install, config.GossipAccepts)).To(Equal(release.ConfigName), "the step under way")
	g.Expect(mountOf(settled.Install, config.GossipRequires)).To(Equal(release.ConfigName), "a revert")
	g.Expect(mountOf(target.Install, config.GossipSends)).To(Satisfy(render.IsCopy), "the next step")
}

func TestMountedFiles(t *testing.T) {
	const oldCopy = release.ConfigName + "-0123456789abcdef"
	terminating := func(pod corev1.Pod) corev1.Pod {
		pod.DeletionTimestamp = new(metav1.Now())
		return pod
	}
	for name, c := range map[string]struct {
		pod          corev1.Pod
		isUnobserved bool
		want         []string
	}{
		"a pod on antrea-config":             {pod: podMounting(release.ConfigName), want: []string{release.ConfigName}},
		"a terminating pod on antrea-config": {pod: terminating(podMounting(release.ConfigName))},
		"a terminating pod on a copy":        {pod: terminating(podMounting(oldCopy)), want: []string{oldCopy}},
		"a pod on someone else's ConfigMap":  {pod: podMounting("antrea-config-kustomized")},
		"a template that is not observed":    {isUnobserved: true, want: []string{release.ConfigName, oldCopy}},
	} {
		var state rollout.State
		state.Mounts.Files = map[string]render.AgentFiles{release.ConfigName: {}, oldCopy: {}}
		cluster := emptyCluster()
		cluster.Workloads.AgentPods = []corev1.Pod{c.pod}
		if c.isUnobserved {
			cluster.Workloads.Agents.Generation++
		}
		var got []string
		for mount := range mountedFiles(&state, cluster) {
			got = append(got, mount)
		}
		NewWithT(t).Expect(got).To(ConsistOf(c.want), name)
	}
}
