//go:build bench

package bench_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	"github.com/microoperators/microoperators/e2e/lab"
)

// maxPlanRequests is the same at every size, because plan lists nodes and pods once.
const maxPlanRequests = 60

// BenchmarkPlan plans the upgrade from Antrea 2.6.3 to 2.7.0, which restarts every agent three times.
func BenchmarkPlan(b *testing.B) {
	for _, nodes := range []int{10, 1000} {
		b.Run(fmt.Sprint(nodes), func(b *testing.B) { benchmarkPlan(b, nodes) })
	}
}

func benchmarkPlan(b *testing.B, nodes int) {
	from, to := antreatest.Sample(b, "antrea-v2.6.3.yml"), antreatest.Sample(b, "antrea-v2.7.0.yml")
	g, ctx, l := NewWithT(b), b.Context(), lab.ForTest(b)
	g.SetDefaultEventuallyTimeout(15 * time.Minute)
	g.SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	binary, buildErr := l.Build(ctx, antreainstall.Name)
	cluster, startErr := antreainstall.StartCluster(ctx, l, "bench", nodes)
	g.Expect(errors.Join(buildErr, startErr)).To(Succeed())
	watcher, clientErr := client.NewWithWatch(cluster.Config, client.Options{Scheme: cluster.Scheme()})
	operator, installErr := antreainstall.Install(ctx, cluster, binary)
	g.Expect(errors.Join(clientErr, installErr)).To(Succeed())
	g.Expect(operator.Start(ctx)).To(Succeed())
	env := &antreatest.Env{Gomega: g, Helper: b.Helper, Ctx: ctx, Client: watcher, Nodes: nodes}
	env.Create(env.Release("2.6.3", from))
	env.Await(antreatest.Ready())
	// The command runs as the operator's account, so that the audit log then has only its requests.
	g.Expect(operator.Terminate()).To(Succeed())
	countRequests := func() int {
		requests, err := operator.Requests(func(lab.Request) bool { return true })
		g.Expect(err).NotTo(HaveOccurred())
		return len(requests)
	}

	cmd := operator.Command("plan", "-f", "-")
	cmd.Stdin = strings.NewReader("---\n{apiVersion: operator.antrea.vmware.com/v1, kind: AntreaInstall, " +
		"metadata: {name: antrea-install}, spec: {" + env.Release("2.7.0", to) + "}}")
	before, began := countRequests(), time.Now()
	output, err := cmd.CombinedOutput()
	took := time.Since(began)
	g.Expect(err).To(MatchError("exit status 1"), "%s", output)
	g.Expect(strings.Count(string(output), fmt.Sprintf("! restart the agents on %d nodes", nodes))).To(Equal(3))

	lab.Report(b, took.Seconds(), 10, "s")
	b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), "cpu-s")
	lab.Report(b, float64(countRequests()-before), maxPlanRequests, "kube-requests")
}
