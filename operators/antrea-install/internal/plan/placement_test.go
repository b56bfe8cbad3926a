package plan

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestNodesLosingAgents(t *testing.T) {
	var nodes []corev1.Node
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(`
- {metadata: {name: plain, labels: {cni: antrea}}}
- {metadata: {name: edge, labels: {edge: ""}}}
- {metadata: {name: gpu, labels: {cni: antrea}}, spec: {taints: [{key: gpu, effect: NoSchedule}]}}
- {metadata: {name: evicts, labels: {cni: antrea}}, spec: {taints: [{key: evict, effect: NoExecute}]}}
- metadata: {name: cordoned, labels: {cni: antrea}}
  spec: {taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}, {key: a, effect: PreferNoSchedule}]}
- {metadata: {name: windows}}`), &nodes)).To(Succeed())

	const all = "tolerations: [{operator: Exists}]\n"
	const notEdge = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: edge, operator: DoesNotExist}]}]}}}"
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"no change":                {all, all, nil},
		"a wider selector":         {all + "nodeSelector: {cni: antrea}", all, nil},
		"a narrower selector":      {all, all + "nodeSelector: {cni: antrea}", []string{"edge"}},
		"an affinity":              {all, all + notEdge, []string{"edge"}},
		"a node's name":            {all, all + "nodeName: edge", []string{"cordoned", "evicts", "gpu", "plain"}},
		"no tolerations":           {all, "", []string{"evicts", "gpu"}},
		"a taint that came later":  {"", "", nil},
		"a selector after a taint": {"", "nodeSelector: {edge: ''}", []string{"cordoned", "gpu", "plain"}},
	} {
		g := NewWithT(t)
		workloads := Workloads{Agents: &appsv1.DaemonSet{}}
		for _, node := range nodes[:len(nodes)-1] {
			workloads.AgentPods = append(workloads.AgentPods, corev1.Pod{Spec: corev1.PodSpec{NodeName: node.Name}})
		}
		var after corev1.PodSpec
		g.Expect(yaml.UnmarshalStrict([]byte(c.before), &workloads.Agents.Spec.Template.Spec)).To(Succeed())
		g.Expect(yaml.UnmarshalStrict([]byte(c.after), &after)).To(Succeed())
		g.Expect(nodesLosingAgents(workloads, after, nodes)).To(Equal(c.want), name)
	}
}
