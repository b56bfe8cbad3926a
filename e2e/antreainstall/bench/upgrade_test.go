//go:build bench

package bench_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
)

const (
	fleetSize, deadCount = 1000, 10
	// limit is 5% of the Ready nodes, rounded up. It is the same with and without the dead ones.
	limit = 50
	// startTime is how long after its creation a new agent runs. It lets a rollout use its whole limit.
	startTime = 3 * time.Second
)

// BenchmarkUpgrade upgrades 1,000 nodes, ten of them dead, with a limit of 5%.
// For comparison, Kubernetes' own RollingUpdate, which Helm relies on, then replaces the agents with no node dead.
func BenchmarkUpgrade(b *testing.B) {
	b.Run("stand-in", func(b *testing.B) {
		manifest := antreatest.StandIn() + antreatest.AgentInfoCRD
		benchmarkUpgrade(b, "2.7.0", manifest, "2.7.1", manifest)
	})
	// A real release's pods are about ten times as large.
	b.Run("real", func(b *testing.B) {
		from, to := antreatest.Sample(b, "antrea-v2.5.3.yml"), antreatest.Sample(b, "antrea-v2.6.3.yml")
		benchmarkUpgrade(b, "2.5.3", from, "2.6.3", to)
	})
}

func benchmarkUpgrade(b *testing.B, from, fromManifest, to, toManifest string) {
	f := startFleet(b)
	f.Create(f.Release(from, fromManifest), "rollout: {maxUnavailable: 5%}")
	f.Await(antreatest.Ready())
	live, dead := f.killNodes()
	f.Await(antreatest.Ready(), antreatest.Have("NodesDown", "True", "NotReady", dead[0]))
	f.slowDownStarts()
	release := f.Release(to, toManifest)

	// The operator answers a new spec at once, so the gap before that write does not count.
	earlierStatusWrites, earlierRequests := len(f.statusWrites()), len(f.Requests())
	upgrade := f.measure(func() {
		f.Edit(release)
		f.Expect(f.Await(antreatest.Ready())).To(And(
			HaveField("Version", to), HaveField("Agents.SkippedNodes", ConsistOf(dead))))
	})
	statusWrites := f.statusWrites()[earlierStatusWrites:]
	b.ReportMetric(float64(len(f.Requests())-earlierRequests), "operator-requests")
	upgrade.report(b, "")
	f.Expect(upgrade.MostUnavailable).To(Equal(limit), "the most agents that were unavailable on Ready nodes")
	f.Expect(slices.Sorted(slices.Values(upgrade.Deleted))).To(Equal(live), "each live node's agent is replaced once")
	b.ReportMetric(float64(len(statusWrites)), "status-writes")
	lab.Report(b, 1/shortestGap(statusWrites).Seconds(), 1, "peak-status-writes/s")

	// The second process starts by listing every node and pod.
	peak := f.stopOperator()
	lab.Report(b, float64(f.idleWrites()), 0, "idle-writes")
	for _, node := range dead {
		f.ReviveNode(node)
	}
	f.AwaitAgents()
	lab.Report(b, max(peak, f.stopOperator()), 100, "peak-MiB")
	f.Expect(f.operator.Denied()).To(BeEmpty())

	f.measure(func() {
		f.Patch(&appsv1.DaemonSet{ObjectMeta: antreatest.InSystem(antreainstall.Agent)}, `spec: {
			updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 5%}},
			template: {metadata: {annotations: {changed: ''}}}}`)
		f.AwaitAgents()
	}).report(b, "rollingupdate-")
}

// fleet is a large cluster whose operator runs behind a proxy.
type fleet struct {
	*antreatest.Env
	operator *lab.Operator

	mu             sync.Mutex
	statusWriteLog []time.Time
}

func startFleet(b *testing.B) *fleet {
	g, ctx, l := NewWithT(b), b.Context(), lab.ForTest(b)
	g.SetDefaultEventuallyTimeout(15 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	binary, buildErr := l.Build(ctx, antreainstall.Name)
	cluster, startErr := antreainstall.StartCluster(ctx, l, "bench", fleetSize)
	g.Expect(errors.Join(buildErr, startErr)).To(Succeed())
	watcher, err := client.NewWithWatch(cluster.Config, client.Options{Scheme: cluster.Scheme()})
	g.Expect(err).NotTo(HaveOccurred())
	operator, err := antreainstall.Install(ctx, cluster, binary)
	g.Expect(err).NotTo(HaveOccurred())

	f := &fleet{}
	f.Env = &antreatest.Env{Gomega: g, Helper: b.Helper, Ctx: ctx, Client: watcher, Nodes: fleetSize, Requests: f.requests}
	f.operator, err = operator.Intercepted(f.logStatusWrites)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.operator.Start(ctx)).To(Succeed())
	return f
}

func (f *fleet) logStatusWrites(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/"+antreainstall.Key.Name+"/status") {
		f.mu.Lock()
		f.statusWriteLog = append(f.statusWriteLog, time.Now())
		f.mu.Unlock()
	}
	next.ServeHTTP(w, r)
}

func (f *fleet) statusWrites() []time.Time {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.statusWriteLog)
}

func shortestGap(times []time.Time) time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(times); i++ {
		gaps = append(gaps, times[i].Sub(times[i-1]))
	}
	return slices.Min(gaps)
}

func (f *fleet) requests() (requests []antreatest.Request) {
	all, err := f.operator.Requests(func(lab.Request) bool { return true })
	f.Expect(err).NotTo(HaveOccurred())
	for _, r := range all {
		requests = append(requests, antreatest.Request{Verb: r.Verb, Resource: r.ObjectRef.Resource})
	}
	return requests
}

// killNodes kills nodes across the fleet, but not the controller's. It returns the names in order.
func (f *fleet) killNodes() (live, dead []string) {
	for i := 1; i <= fleetSize; i++ {
		name := fmt.Sprint("node-", i)
		if i%(fleetSize/deadCount) != 0 {
			live = append(live, name)
			continue
		}
		f.Expect(antreainstall.KillNode(f.Ctx, f.Client, name)).To(Succeed())
		dead = append(dead, name)
	}
	f.Eventually(f.Agents).Should(HaveField("Status.NumberReady", BeEquivalentTo(len(live))))
	slices.Sort(live)
	slices.Sort(dead)
	return live, dead
}

func (f *fleet) slowDownStarts() {
	antrea := &antreainstall.Antrea{Client: f.operator.Cluster}
	f.operator.Cluster.RunInPods(func(ctx context.Context, pod *corev1.Pod) (string, error) {
		if time.Since(pod.CreationTimestamp.Time) < startTime {
			return "ContainerCreating", nil
		}
		return antrea.Start(ctx, pod)
	})
}

// stopOperator returns the process's peak memory in MiB.
func (f *fleet) stopOperator() float64 {
	peak, err := f.operator.TerminateAndMeasure()
	f.Expect(err).NotTo(HaveOccurred())
	return float64(peak) / (1 << 20)
}

// idleWrites starts the operator, and counts its writes in ten reconciles. The agents' heartbeats go on meanwhile.
func (f *fleet) idleWrites() int {
	before, err := f.operator.Writes()
	f.Expect(err).NotTo(HaveOccurred())
	reconciles := f.Reconciles()
	f.Expect(f.operator.Start(f.Ctx, "--sync-period=1s")).To(Succeed())
	f.Eventually(f.Reconciles).Should(BeNumerically(">", reconciles+10))
	after, err := f.operator.Writes()
	f.Expect(err).NotTo(HaveOccurred())
	return len(after) - len(before)
}

// cost is what one rollout took.
type cost struct {
	antreainstall.Report
	duration time.Duration
	// requests counts those of every client, including Kubernetes' controllers and the stand-ins.
	requests float64
}

func (f *fleet) measure(rollout func()) cost {
	monitor := f.Monitor()
	defer monitor.Stop()
	requests, began := f.servedRequests(), time.Now()
	rollout()
	c := cost{duration: time.Since(began)}
	c.requests = f.servedRequests() - requests
	c.Report = monitor.Report(0)
	return c
}

func (c cost) report(b *testing.B, prefix string) {
	b.ReportMetric(c.duration.Seconds(), prefix+"s")
	b.ReportMetric(c.requests, prefix+"cluster-requests")
	b.ReportMetric(float64(c.MostUnavailable), prefix+"most-unavailable")
}

// servedRequests reads the API server's count of the requests that it has answered.
func (f *fleet) servedRequests() (total float64) {
	server, err := discovery.NewDiscoveryClientForConfig(f.operator.Cluster.Config)
	f.Expect(err).NotTo(HaveOccurred())
	metrics, err := server.RESTClient().Get().AbsPath("/metrics").DoRaw(f.Ctx)
	f.Expect(err).NotTo(HaveOccurred())
	for line := range strings.Lines(string(metrics)) {
		if strings.HasPrefix(line, "apiserver_request_total{") {
			count, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
			f.Expect(err).NotTo(HaveOccurred())
			total += count
		}
	}
	return total
}
