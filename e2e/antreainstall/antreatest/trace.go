package antreatest

import (
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/antreainstall"
)

// Trace is what happened to Antrea's pods.
type Trace struct {
	// Starts has a line for each new pod: its component, its image's tag, and an agent's level of gossip encryption.
	Starts []string
	// FewestReady is the least number of agents that were ever ready.
	// It is exact only under a limit of 1. With a higher limit, Kubernetes may replace too many.
	FewestReady int
	// MaxUnavailable is the most agents that the DaemonSet was ever told to replace at once.
	MaxUnavailable int
}

// Phases returns the starts without repeats, so that two rollouts which overlap show as more than two phases.
func (t Trace) Phases() []string { return slices.Compact(slices.Clone(t.Starts)) }

// Change traces an edit of the spec until the install is ready.
func (e *Env) Change(fields ...string) Trace {
	e.Helper()
	return e.TraceOf(func() {
		e.Helper()
		e.Edit(fields...)
		e.Await(Ready())
	})
}

// TraceOf records every change to the agents' pods and to their DaemonSet during an action.
func (e *Env) TraceOf(action func()) Trace {
	e.Helper()
	var mu sync.Mutex
	var trace Trace
	e.OnPodStart(func(pod *corev1.Pod) string {
		line := e.describeStart(pod)
		mu.Lock()
		trace.Starts = append(trace.Starts, line)
		mu.Unlock()
		return antreainstall.CrashOnPoison(e.Ctx, e.Client)(pod)
	})

	var pods corev1.PodList
	podEvents := e.listAndWatch(&pods, client.MatchingLabels{"component": antreainstall.Agent})
	defer podEvents.Stop()
	ready := map[k8stypes.UID]bool{}
	for _, pod := range pods.Items {
		if antreainstall.IsReady(pod) {
			ready[pod.UID] = true
		}
	}
	trace.FewestReady = len(ready)
	go forEachEvent(podEvents, &mu, func(pod *corev1.Pod, deleted bool) {
		delete(ready, pod.UID)
		if !deleted && antreainstall.IsReady(*pod) {
			ready[pod.UID] = true
		}
		trace.FewestReady = min(trace.FewestReady, len(ready))
	})
	setEvents := e.listAndWatch(&appsv1.DaemonSetList{}, client.MatchingFields{"metadata.name": antreainstall.Agent})
	defer setEvents.Stop()
	go forEachEvent(setEvents, &mu, func(set *appsv1.DaemonSet, _ bool) {
		trace.MaxUnavailable = max(trace.MaxUnavailable, MaxUnavailable(set, e.Nodes))
	})

	action()
	// The watch may not have delivered the last change yet.
	last, err := e.Agents()
	e.Expect(err).NotTo(HaveOccurred())
	mu.Lock()
	defer mu.Unlock()
	return Trace{
		Starts:         slices.Clone(trace.Starts),
		FewestReady:    trace.FewestReady,
		MaxUnavailable: max(trace.MaxUnavailable, MaxUnavailable(last, e.Nodes)),
	}
}

func (e *Env) describeStart(pod *corev1.Pod) string {
	component := pod.Labels["component"]
	_, tag, _ := strings.Cut(pod.Spec.Containers[0].Image, ":")
	line := strings.TrimPrefix(component, "antrea-") + " " + tag

	// A config that cannot be read has no gossip keys, and the test then fails on the line.
	files, _ := antreainstall.Files(e.Ctx, e.Client)
	var agentConfig struct{ Memberlist map[string]bool }
	_ = yaml.Unmarshal([]byte(files["antrea-agent.conf"]), &agentConfig)
	switch gossip := agentConfig.Memberlist; {
	case component != antreainstall.Agent || gossip == nil || gossip["gossipVerifyIncoming"]:
		return line
	case gossip["gossipVerifyOutgoing"]:
		return line + " sending"
	default:
		return line + " plain"
	}
}

// MaxUnavailable returns how many of a DaemonSet's pods may be replaced at once.
func MaxUnavailable(set *appsv1.DaemonSet, nodes int) int {
	rolling := set.Spec.UpdateStrategy.RollingUpdate
	if rolling == nil {
		return 1
	}
	limit, err := intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, nodes, true)
	if err != nil {
		panic(err)
	}
	return limit
}

// listAndWatch fills list, and returns the changes that follow.
func (e *Env) listAndWatch(list client.ObjectList, selector client.ListOption) watch.Interface {
	e.Helper()
	namespace := client.InNamespace(antreainstall.System)
	e.Expect(e.Client.List(e.Ctx, list, namespace, selector)).To(Succeed())
	since := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}}
	changes, err := e.Client.Watch(e.Ctx, list, namespace, selector, since)
	e.Expect(err).NotTo(HaveOccurred())
	return changes
}

func forEachEvent[T client.Object](changes watch.Interface, mu *sync.Mutex, handle func(object T, deleted bool)) {
	for change := range changes.ResultChan() {
		if object, ok := change.Object.(T); ok {
			mu.Lock()
			handle(object, change.Type == watch.Deleted)
			mu.Unlock()
		}
	}
}
