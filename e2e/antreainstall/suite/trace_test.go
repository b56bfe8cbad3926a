package suite_test

import (
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// trace is what happened to Antrea's pods.
type trace struct {
	// starts has a line for each pod: its component, its image's tag, and for an agent what it was told of gossip.
	starts []string
	// fewest is the least number of agents that were ever ready.
	// It is exact only under a limit of 1: with more, Kubernetes takes one pod's end for another's, and may replace too many.
	fewest int
	// allowed is the most agents that the DaemonSet was ever told to replace at once.
	allowed int
}

// phases returns the starts without repeats, so that two rollouts which overlap show as more than two phases.
func (t trace) phases() []string { return slices.Compact(slices.Clone(t.starts)) }

// traceOf sees every change to the agents' pods and to their DaemonSet.
func (s site) traceOf(action func()) trace {
	GinkgoHelper()
	var mu sync.Mutex
	var t trace
	s.Cluster.OnPodStart(func(pod *corev1.Pod) string {
		_, tag, _ := strings.Cut(pod.Spec.Containers[0].Image, ":")
		line := strings.TrimPrefix(pod.Labels["component"], "antrea-") + " " + tag
		files, _ := antreainstall.Files(ctx, s.Cluster)
		var conf struct{ Memberlist map[string]bool }
		if yaml.Unmarshal([]byte(files["antrea-agent.conf"]), &conf) == nil && pod.Labels["component"] == agent && conf.Memberlist != nil && !conf.Memberlist["gossipVerifyIncoming"] {
			line += map[bool]string{false: " plain", true: " sending"}[conf.Memberlist["gossipVerifyOutgoing"]]
		}
		mu.Lock()
		defer mu.Unlock()
		t.starts = append(t.starts, line)
		return antreainstall.CrashOnPoison(ctx, s.Cluster)(pod)
	})

	var pods corev1.PodList
	podEvents := s.listAndWatch(&pods, client.MatchingLabels{"component": agent})
	defer podEvents.Stop()
	up := map[types.UID]bool{}
	for _, pod := range pods.Items {
		if antreainstall.IsReady(pod) {
			up[pod.UID] = true
		}
	}
	t.fewest = len(up)
	go each(podEvents, &mu, func(pod *corev1.Pod, deleted bool) {
		if delete(up, pod.UID); !deleted && antreainstall.IsReady(*pod) {
			up[pod.UID] = true
		}
		t.fewest = min(t.fewest, len(up))
	})
	setEvents := s.listAndWatch(&appsv1.DaemonSetList{}, client.MatchingFields{"metadata.name": agent})
	defer setEvents.Stop()
	go each(setEvents, &mu, func(set *appsv1.DaemonSet, _ bool) { t.allowed = max(t.allowed, s.limitOf(set)) })

	action()
	// The watch may not have delivered the last change yet.
	last := s.limitOf(Must(s.agents()))
	mu.Lock()
	defer mu.Unlock()
	return trace{slices.Clone(t.starts), t.fewest, max(t.allowed, last)}
}

func (s site) limitOf(set *appsv1.DaemonSet) int {
	return Must(intstr.GetScaledValueFromIntOrPercent(set.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, s.Cluster.Nodes, true))
}

// listAndWatch fills list, and returns the changes that follow.
func (s site) listAndWatch(list client.ObjectList, which client.ListOption) watch.Interface {
	GinkgoHelper()
	selector := []client.ListOption{client.InNamespace(system), which}
	Expect(s.Cluster.List(ctx, list, selector...)).To(Succeed())
	return Must(Must(client.NewWithWatch(s.Cluster.Config, client.Options{})).Watch(ctx, list,
		append(selector, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})...))
}

func each[T client.Object](events watch.Interface, mu *sync.Mutex, see func(object T, deleted bool)) {
	defer GinkgoRecover()
	for event := range events.ResultChan() {
		if object, ok := event.Object.(T); ok {
			mu.Lock()
			see(object, event.Type == watch.Deleted)
			mu.Unlock()
		}
	}
}

// change traces an edit until the install is ready.
func (s site) change(fields ...string) trace {
	GinkgoHelper()
	return s.traceOf(func() {
		s.edit(fields...)
		s.await(ready())
	})
}
