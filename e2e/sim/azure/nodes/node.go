package nodes

import (
	"cmp"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

// SimulatedLabel is on every Node of a simulated VM.
const SimulatedLabel = "lab.microoperators.io/simulated"

// fallbackVersion is for an image whose version is not that of Kubernetes.
const fallbackVersion = "1.33.0"

var imageVersion = regexp.MustCompile(`(?i)/versions/(1\.\d\d\.\d+)$`)

// Name returns that of a VM's Node. Clusters share the API server, so the group is part of it.
func Name(vm azure.VM) string {
	return strings.ToLower(strings.ReplaceAll(vm.ComputerName+"."+vm.ResourceGroup, "_", "-"))
}

func kubeletVersion(vm azure.VM) string {
	if parts := imageVersion.FindStringSubmatch(vm.Image); parts != nil {
		return cmp.Or(vm.Version, parts[1])
	}
	return cmp.Or(vm.Version, fallbackVersion)
}

func newNode(vm azure.VM, status corev1.NodeStatus, tainted bool) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: Name(vm),
			Labels: map[string]string{
				SimulatedLabel:                 "true",
				corev1.LabelInstanceTypeStable: vm.Size,
				corev1.LabelOSStable:           "linux",
			},
		},
		Spec:   corev1.NodeSpec{ProviderID: vm.ProviderID},
		Status: status,
	}
	if vm.Windows {
		node.Labels[corev1.LabelOSStable] = "windows"
	}
	if vm.Zone != "" {
		node.Labels[corev1.LabelTopologyZone] = vm.Zone
	}
	if tainted {
		node.Spec.Taints = []corev1.Taint{{Key: SimulatedLabel, Effect: corev1.TaintEffectNoSchedule}}
	}
	return node
}

func status(ready bool, version string) corev1.NodeStatus {
	now := metav1.Now()
	conditions := []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastHeartbeatTime: now, LastTransitionTime: now},
	}
	if ready {
		conditions[0].Status = corev1.ConditionTrue
	}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure,
		corev1.NodePIDPressure} {
		conditions = append(conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	return corev1.NodeStatus{Conditions: conditions, NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v" + version}}
}
