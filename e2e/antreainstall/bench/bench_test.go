//go:build bench

// Package bench_test measures antrea-install on stand-in nodes, at its default period.
// A benchmark fails if it misses its target.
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

// environment is a cluster on which the stand-in release is being installed.
type environment struct {
	*WithT
	*lab.Operator
	ctx context.Context
}

func install(b *testing.B, nodes int) environment {
	env, l := environment{WithT: NewWithT(b), ctx: b.Context()}, lab.ForTest(b)
	env.SetDefaultEventuallyTimeout(10 * time.Minute)
	binary, err := l.Build(env.ctx, antreainstall.Name)
	cluster, startErr := antreainstall.StartCluster(env.ctx, l, "bench", nodes)
	env.Expect(errors.Join(err, startErr)).To(Succeed())
	env.Operator, err = antreainstall.Install(env.ctx, cluster, binary)
	env.Expect(err).NotTo(HaveOccurred())
	env.Expect(env.Start(env.ctx)).To(Succeed())
	env.Expect(lab.Apply(env.ctx, env.Cluster, env.render("configmap"))).To(Succeed())
	env.Expect(lab.ApplyFile(env.ctx, env.Cluster, antreainstall.Example("install.yaml"))).To(Succeed())
	return env
}

func (env environment) render(output string) string {
	out, err := lab.Run(env.Command("render", "--manifest", antreainstall.Example("stand-in-release.yaml"), "--version",
		"2.7.0", "-o", output))
	env.Expect(err).NotTo(HaveOccurred())
	return out
}

func (env environment) isReady() bool {
	var object v1.AntreaInstall
	return env.Cluster.Get(env.ctx, antreainstall.Key, &object) == nil &&
		slices.ContainsFunc(object.Status.Conditions,
			func(c v1.Condition) bool { return c.Type == "Ready" && c.Status == "True" })
}

func BenchmarkCost(b *testing.B) {
	lab.BenchmarkCost(b, 50, func(b *testing.B, nodes int) []*lab.Operator {
		env := install(b, nodes)
		env.Eventually(env.isReady).WithPolling(100 * time.Millisecond).Should(BeTrue())
		return []*lab.Operator{env.Operator}
	})
}

func BenchmarkRepair(b *testing.B) {
	env := install(b, 50)
	g, ctx, cluster := env.WithT, env.ctx, env.Cluster
	operands, err := lab.Decode(env.render("manifests"))
	g.Expect(operands, err).NotTo(BeEmpty())

	var edited, deleted time.Duration
	for _, operand := range operands {
		// repair returns how long it takes until the operand is back as it should be, and is not the one that was deleted.
		repair := func(gone types.UID, damage func() error) time.Duration {
			g.Eventually(env.isReady).Should(BeTrue())
			g.Expect(damage()).To(Succeed())
			began := time.Now()
			g.Eventually(func() bool {
				err := cluster.Get(ctx, client.ObjectKeyFromObject(operand), operand)
				isLabelled := operand.GetLabels()["microoperators.io/operator"] == antreainstall.Name
				return err == nil && operand.GetUID() != gone && isLabelled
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
