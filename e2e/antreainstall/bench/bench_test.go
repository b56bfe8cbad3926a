// Package bench_test measures antrea-install with the stand-in release on 50 stand-in nodes, and its period at the default. It fails when it misses its target.
package bench_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/antreainstall"
	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

func BenchmarkRepair(b *testing.B) {
	g, ctx, l := NewWithT(b), b.Context(), lab.ForTest(b)
	g.SetDefaultEventuallyTimeout(3 * time.Minute)
	binary, err := l.Build(ctx, antreainstall.Name)
	g.Expect(err).NotTo(HaveOccurred())
	clusters, err := l.StartClusters(ctx, antreainstall.Scheme(), lab.ClusterSpec{Name: "bench", Nodes: 50})
	g.Expect(err).NotTo(HaveOccurred())
	cluster := clusters[0]
	operator, err := antreainstall.Install(ctx, cluster, binary)
	g.Expect(err).NotTo(HaveOccurred())
	render := func(output string) string {
		out, err := lab.Run(operator.Command("render", "--manifest", antreainstall.Example("stand-in-release.yaml"), "--version", "2.7.0", "-o", output))
		g.Expect(err).NotTo(HaveOccurred())
		return out
	}
	g.Expect(errors.Join(operator.Start(ctx), lab.Apply(ctx, cluster, render("configmap")), lab.ApplyFile(ctx, cluster, antreainstall.Example("install.yaml")))).To(Succeed())
	operands, err := lab.Decode(render("manifests"))
	g.Expect(operands, err).NotTo(BeEmpty())
	isReady := func() bool {
		var object v1.AntreaInstall
		return cluster.Get(ctx, antreainstall.Key, &object) == nil && slices.ContainsFunc(object.Status.Conditions, func(c v1.Condition) bool { return c.Type == "Ready" && c.Status == "True" })
	}

	var edited, deleted time.Duration
	for _, operand := range operands {
		// repair returns how long it takes until the operand is back as it should be, and is not the one that was deleted.
		repair := func(gone types.UID, harm func() error) time.Duration {
			g.Eventually(isReady).Should(BeTrue())
			g.Expect(harm()).To(Succeed())
			began := time.Now()
			g.Eventually(func() bool {
				return cluster.Get(ctx, client.ObjectKeyFromObject(operand), operand) == nil && operand.GetUID() != gone && operand.GetLabels()["microoperators.io/operator"] == antreainstall.Name
			}).Should(BeTrue())
			return time.Since(began)
		}
		edited = max(edited, repair("", func() error {
			return cluster.Patch(ctx, operand, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":null}}`)))
		}))
		deleted = max(deleted, repair(operand.GetUID(), func() error { return cluster.Delete(ctx, operand) }))
	}
	lab.Report(b, edited.Seconds(), 5, "s-to-undo-edit")
	lab.Report(b, deleted.Seconds(), 5, "s-to-undo-delete")
	peak, err := operator.TerminateAndMeasure()
	g.Expect(err).NotTo(HaveOccurred())
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
}
