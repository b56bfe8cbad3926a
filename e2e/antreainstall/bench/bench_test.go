//go:build bench

// Package bench_test measures antrea-install with the stand-in release on 50 stand-in nodes, and its period at the default. It fails when it misses its target.
package bench_test

import (
	"context"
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

// site is a cluster on which the stand-in release is being installed.
type site struct {
	*WithT
	*lab.Operator
	ctx context.Context
}

func install(b *testing.B, nodes int) site {
	s, l := site{WithT: NewWithT(b), ctx: b.Context()}, lab.ForTest(b)
	s.SetDefaultEventuallyTimeout(10 * time.Minute)
	binary, err := l.Build(s.ctx, antreainstall.Name)
	clusters, startErr := l.StartClusters(s.ctx, antreainstall.Scheme(), lab.ClusterSpec{Name: "bench", Nodes: nodes})
	s.Expect(errors.Join(err, startErr)).To(Succeed())
	s.Operator, err = antreainstall.Install(s.ctx, clusters[0], binary)
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(errors.Join(s.Start(s.ctx), lab.Apply(s.ctx, s.Cluster, s.render("configmap")), lab.ApplyFile(s.ctx, s.Cluster, antreainstall.Example("install.yaml")))).To(Succeed())
	return s
}

func (s site) render(output string) string {
	out, err := lab.Run(s.Command("render", "--manifest", antreainstall.Example("stand-in-release.yaml"), "--version", "2.7.0", "-o", output))
	s.Expect(err).NotTo(HaveOccurred())
	return out
}

func (s site) isReady() bool {
	var object v1.AntreaInstall
	return s.Cluster.Get(s.ctx, antreainstall.Key, &object) == nil &&
		slices.ContainsFunc(object.Status.Conditions, func(c v1.Condition) bool { return c.Type == "Ready" && c.Status == "True" })
}

func BenchmarkCost(b *testing.B) {
	lab.BenchmarkCost(b, 50, func(b *testing.B, nodes int) []*lab.Operator {
		s := install(b, nodes)
		s.Eventually(s.isReady).WithPolling(100 * time.Millisecond).Should(BeTrue())
		return []*lab.Operator{s.Operator}
	})
}

func BenchmarkRepair(b *testing.B) {
	s := install(b, 50)
	g, ctx, cluster := s.WithT, s.ctx, s.Cluster
	operands, err := lab.Decode(s.render("manifests"))
	g.Expect(operands, err).NotTo(BeEmpty())

	var edited, deleted time.Duration
	for _, operand := range operands {
		// repair returns how long it takes until the operand is back as it should be, and is not the one that was deleted.
		repair := func(gone types.UID, harm func() error) time.Duration {
			g.Eventually(s.isReady).Should(BeTrue())
			g.Expect(harm()).To(Succeed())
			began := time.Now()
			g.Eventually(func() bool {
				return cluster.Get(ctx, client.ObjectKeyFromObject(operand), operand) == nil && operand.GetUID() != gone && operand.GetLabels()["microoperators.io/operator"] == antreainstall.Name
			}).Should(BeTrue())
			return time.Since(began)
		}
		edited = max(edited, repair("", func() error {
			return cluster.Patch(ctx, operand, lab.MergePatch("metadata: {labels: null}"))
		}))
		deleted = max(deleted, repair(operand.GetUID(), func() error { return cluster.Delete(ctx, operand) }))
	}
	lab.Report(b, edited.Seconds(), 5, "s-to-undo-edit")
	lab.Report(b, deleted.Seconds(), 5, "s-to-undo-delete")
}
