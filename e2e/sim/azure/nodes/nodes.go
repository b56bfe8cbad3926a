// Package nodes plays the kubelets of the Azure simulator's VMs, in a real API server.
package nodes

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

const period = 50 * time.Millisecond

var imageVersion = regexp.MustCompile(`(?i)/versions/(1\.\d+\.\d+)$`)

// Joiner registers a Node for each VM that runs, and keeps its Ready condition true to the VM. Like a kubelet, it registers only once:
// a Node that somebody deletes stays lost.
type Joiner struct {
	simulator *azure.Simulator
	workload  client.Client
	// nodes holds what was last written, by the VM's provider ID.
	nodes map[string]*node
	// holdBack is nil while every Node may be ready.
	holdBack atomic.Pointer[func(azure.VM) bool]
}

type node struct {
	name, version string
	ready, aks    bool
}

// New returns a Joiner that does nothing until it is run.
func New(simulator *azure.Simulator, workload client.Client) *Joiner {
	return &Joiner{simulator: simulator, workload: workload, nodes: map[string]*node{}}
}

// HoldBack keeps the Nodes of the VMs that match from being ready. nil lets all be.
func (j *Joiner) HoldBack(matches func(azure.VM) bool) { j.holdBack.Store(&matches) }

// Name returns that of a VM's Node. Clusters share the API server, so the group is part of it.
func Name(vm azure.VM) string {
	return strings.ToLower(strings.ReplaceAll(vm.ComputerName+"."+vm.ResourceGroup, "_", "-"))
}

// Run works until the context ends. A write that fails is tried again.
func (j *Joiner) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		gone := maps.Clone(j.nodes)
		for _, vm := range j.simulator.VMs() {
			delete(gone, vm.ProviderID)
			j.follow(ctx, vm)
		}
		for id, n := range gone {
			// AKS deletes the Nodes of its own VMs. The others are left to Cluster API.
			err := j.report(ctx, n, false, n.version)
			if err == nil && n.aks {
				err = client.IgnoreNotFound(j.workload.Delete(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}))
			}
			if err == nil {
				delete(j.nodes, id)
			}
		}
	}, period)
}

func (j *Joiner) follow(ctx context.Context, vm azure.VM) {
	version := cmp.Or(vm.Version, append(imageVersion.FindStringSubmatch(vm.Image), "", "")[1], "1.33.0")
	ready := vm.Running()
	if rule := j.holdBack.Load(); rule != nil && *rule != nil && (*rule)(vm) {
		ready = false
	}
	if n := j.nodes[vm.ProviderID]; n != nil {
		_ = j.report(ctx, n, ready, version)
		return
	}
	if !vm.Running() {
		return
	}
	object := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: Name(vm), Labels: map[string]string{corev1.LabelInstanceTypeStable: vm.Size}},
		Spec:       corev1.NodeSpec{ProviderID: vm.ProviderID}, Status: status(ready, version),
	}
	if j.workload.Create(ctx, object) == nil {
		j.nodes[vm.ProviderID] = &node{name: object.Name, version: version, ready: ready, aks: vm.Pool != ""}
	}
}

func (j *Joiner) report(ctx context.Context, n *node, ready bool, version string) error {
	if n.ready == ready && n.version == version {
		return nil
	}
	patch, err := json.Marshal(map[string]corev1.NodeStatus{"status": status(ready, version)})
	if err == nil {
		err = client.IgnoreNotFound(j.workload.Status().Patch(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}, client.RawPatch(types.MergePatchType, patch)))
	}
	if err == nil {
		n.ready, n.version = ready, version
	}
	return err
}

func status(ready bool, version string) corev1.NodeStatus {
	conditions := []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: metav1.Now()}}
	if ready {
		conditions[0].Status = corev1.ConditionTrue
	}
	for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
		conditions = append(conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
	}
	return corev1.NodeStatus{Conditions: conditions, NodeInfo: corev1.NodeSystemInfo{KubeletVersion: "v" + version}}
}
