package antreainstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Monitor records every change to the nodes and the agents' pods. It shares no code with the operator.
// One store numbers the changes of both kinds, so Report replays them in the order in which they happened.
type Monitor struct {
	cluster client.WithWatch
	stop    context.CancelFunc

	mu      sync.Mutex
	changes []change
	// versions holds the resource version of each object that exists, as far as the watches have told.
	versions map[types.UID]int
	// since is the resource version at which the record starts.
	since int
	err   error
}

// change is the state of a node or of an agent's pod after one write.
type change struct {
	version int
	seenAt  time.Time
	node    string
	// pod is "" for a change of the node itself.
	pod types.UID
	// isReady is false for an object that has been deleted, and for a pod that is terminating.
	isReady, isDeleted bool
	readySince         time.Time
}

// Report is what happened to the agents. A node counts from the moment that it first has an agent's pod.
type Report struct {
	// MostUnavailable is the most Ready nodes that ever lacked an available agent at once.
	MostUnavailable int
	// MostAfterDeletion is that count at its highest just after a ready agent on a Ready node was deleted.
	// It leaves out the peaks that come from nodes which join or return, and from agents that fail by themselves.
	MostAfterDeletion int
	// FewestReady is the least number of agents that were ever ready.
	FewestReady int
	// Deleted has the node of each agent that was deleted, in order.
	Deleted []string
}

var monitored = []struct {
	list     client.ObjectList
	selector client.MatchingLabels
}{{&corev1.NodeList{}, nil}, {&corev1.PodList{}, client.MatchingLabels{"component": Agent}}}

// StartMonitor starts a monitor, which runs until Stop or the end of ctx.
func StartMonitor(ctx context.Context, cluster client.WithWatch) (*Monitor, error) {
	ctx, stop := context.WithCancel(ctx)
	m := &Monitor{cluster: cluster, stop: stop, versions: map[types.UID]int{}}
	for _, kind := range monitored {
		if err := m.follow(ctx, kind.list, kind.selector); err != nil {
			stop()
			return nil, err
		}
	}
	return m, nil
}

// Stop ends the monitor's watches.
func (m *Monitor) Stop() { m.stop() }

func (m *Monitor) follow(ctx context.Context, kind client.ObjectList, selector client.MatchingLabels) error {
	listedAt, err := m.list(ctx, kind, selector, func(object client.Object) { m.record(object, false) })
	if err != nil {
		return err
	}
	m.since = listedAt
	// The API server ends a watch that falls behind, and this one then goes on from the last change.
	watcher, err := watchtools.NewRetryWatcherWithContext(ctx, strconv.Itoa(listedAt), &cache.ListWatch{
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return m.cluster.Watch(ctx, kind, selector, &client.ListOptions{Raw: &options})
		},
	})
	if err != nil {
		return err
	}
	go func() {
		for event := range watcher.ResultChan() {
			m.record(event.Object, event.Type == watch.Deleted)
		}
	}()
	return nil
}

// list visits the objects of a kind, and returns the list's resource version.
func (m *Monitor) list(
	ctx context.Context, kind client.ObjectList, selector client.MatchingLabels, visit func(client.Object),
) (int, error) {
	list := kind.DeepCopyObject().(client.ObjectList)
	if err := m.cluster.List(ctx, list, selector); err != nil {
		return 0, err
	}
	err := meta.EachListItem(list, func(item runtime.Object) error {
		visit(item.(client.Object))
		return nil
	})
	return versionOf(list), err
}

func versionOf(object interface{ GetResourceVersion() string }) int {
	// Kubernetes promises that a resource version is a decimal number.
	version, _ := strconv.Atoi(object.GetResourceVersion())
	return version
}

func (m *Monitor) record(object runtime.Object, isGone bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := change{seenAt: time.Now(), isDeleted: isGone}
	switch object := object.(type) {
	case *corev1.Node:
		c.node = object.Name
		c.isReady = !isGone && lab.NodeReadiness(object) == corev1.ConditionTrue
	case *corev1.Pod:
		c.node, c.pod = object.Spec.NodeName, object.UID
		c.isDeleted = isGone || object.DeletionTimestamp != nil
		c.isReady = !isGone && IsReady(*object)
		if c.isReady {
			c.readySince = object.Status.Conditions[0].LastTransitionTime.Time
		}
	default:
		m.err = fmt.Errorf("a watch has failed: %v", object)
		return
	}
	metadata := object.(client.Object)
	c.version = versionOf(metadata)
	m.changes = append(m.changes, c)
	m.versions[metadata.GetUID()] = c.version
	if isGone {
		delete(m.versions, metadata.GetUID())
	}
}

// Report waits until the watches have caught up, and then is ReportSoFar.
func (m *Monitor) Report(ctx context.Context, minReady time.Duration) (Report, error) {
	if err := lab.Await(ctx, time.Minute, func() error { return m.checkCaughtUp(ctx) }); err != nil {
		return Report{}, err
	}
	return m.ReportSoFar(minReady)
}

func (m *Monitor) checkCaughtUp(ctx context.Context) error {
	listed := map[types.UID]int{}
	for _, kind := range monitored {
		_, err := m.list(ctx, kind.list, kind.selector, func(o client.Object) { listed[o.GetUID()] = versionOf(o) })
		if err != nil {
			return err
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.err == nil && !maps.Equal(listed, m.versions) {
		return errors.New("the monitor's watches have not caught up")
	}
	return nil
}

// ReportSoFar replays the changes that the watches have delivered.
// An agent is available once it has been ready for minReady.
func (m *Monitor) ReportSoFar(minReady time.Duration) (Report, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	slices.SortStableFunc(m.changes, func(a, b change) int { return cmp.Compare(a.version, b.version) })
	state := replay{minReady: minReady, readyNodes: map[string]bool{}, agents: map[string]change{}}
	first := 0
	for ; first < len(m.changes) && m.changes[first].version <= m.since; first++ {
		state.apply(m.changes[first])
	}
	var report Report
	report.MostUnavailable, report.FewestReady = state.count()
	for _, c := range m.changes[first:] {
		before := state.agents[c.node]
		state.apply(c)
		unavailable, ready := state.count()
		report.MostUnavailable = max(report.MostUnavailable, unavailable)
		report.FewestReady = min(report.FewestReady, ready)
		if c.pod == "" || c.pod != before.pod || before.isDeleted || !c.isDeleted {
			continue
		}
		report.Deleted = append(report.Deleted, c.node)
		if before.isReady && state.readyNodes[c.node] {
			report.MostAfterDeletion = max(report.MostAfterDeletion, unavailable)
		}
	}
	return report, m.err
}

// replay is the cluster at one moment of the record.
type replay struct {
	minReady   time.Duration
	now        time.Time
	readyNodes map[string]bool
	// agents holds the last change of each node's newest pod.
	agents map[string]change
}

func (r *replay) apply(c change) {
	if c.seenAt.After(r.now) {
		r.now = c.seenAt
	}
	current, hasPod := r.agents[c.node]
	switch {
	case c.pod == "":
		r.readyNodes[c.node] = c.isReady
	case c.node == "":
		// The pod has not been scheduled.
	case !hasPod || c.pod == current.pod || !c.isDeleted:
		r.agents[c.node] = c
	}
}

func (r *replay) count() (unavailable, ready int) {
	for node, agent := range r.agents {
		isAvailable := agent.isReady && (r.minReady == 0 || r.now.Sub(agent.readySince) >= r.minReady)
		if r.readyNodes[node] && !isAvailable {
			unavailable++
		}
		if agent.isReady {
			ready++
		}
	}
	return unavailable, ready
}
