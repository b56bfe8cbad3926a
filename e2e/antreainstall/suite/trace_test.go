package suite_test

import (
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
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
	fewest int
}

// phases returns the starts without repeats, so that two rollouts which overlap show as more than two phases.
func (t trace) phases() []string { return slices.Compact(slices.Clone(t.starts)) }

// traceOf sees every change to an agent's pod, by a watch.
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

	selector := []client.ListOption{client.InNamespace(system), client.MatchingLabels{"component": agent}}
	var list corev1.PodList
	Expect(s.Cluster.List(ctx, &list, selector...)).To(Succeed())
	watcher := Must(Must(client.NewWithWatch(s.Cluster.Config, client.Options{})).Watch(ctx, &corev1.PodList{},
		append(selector, &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: list.ResourceVersion}})...))
	defer watcher.Stop()
	up := map[types.UID]bool{}
	for _, pod := range list.Items {
		if antreainstall.IsReady(pod) {
			up[pod.UID] = true
		}
	}
	t.fewest = len(up)
	go func() {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok {
				mu.Lock()
				if delete(up, pod.UID); event.Type != watch.Deleted && antreainstall.IsReady(*pod) {
					up[pod.UID] = true
				}
				t.fewest = min(t.fewest, len(up))
				mu.Unlock()
			}
		}
	}()
	action()
	mu.Lock()
	defer mu.Unlock()
	return trace{slices.Clone(t.starts), t.fewest}
}

// change traces an edit until the install is ready.
func (s site) change(fields ...string) trace {
	GinkgoHelper()
	return s.traceOf(func() {
		s.edit(fields...)
		s.await(ready())
	})
}
