package mcscloudmap_test

import (
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

// The other eleven specs run commands in pods. One of them would pass here, but only because it ignores that they fail.
func TestConformanceSpecsThatNeedOnlyTheAPI(t *testing.T) {
	g, ctx, l := NewWithT(t), t.Context(), lab.ForTest(t)
	env, err := mcscloudmap.NewEnvironment(
		ctx, l, cloudmap.DefaultSettings(), lab.ClusterSpec{Name: "one", DualStack: true},
		lab.ClusterSpec{Name: "two", DualStack: true},
	)
	g.Expect(err).NotTo(HaveOccurred())
	for _, member := range env.Members {
		g.Expect(member.Start(ctx, "--poll-period=200ms")).To(Succeed())
	}
	kubeconfig := filepath.Join(l.Dir, "kubeconfig")
	g.Expect(l.WriteKubeconfig(kubeconfig)).To(Succeed())

	tally, err := mcscloudmap.RunConformance(ctx, l.Dir, t.Output(), "-kubeconfig", kubeconfig, "-contexts", "one,two",
		"-ginkgo.label-filter", "!DNS && !Connectivity", "-ginkgo.skip", "not exported")
	g.Expect(err).NotTo(HaveOccurred(), func() string { return env.Members[0].Log() + env.Members[1].Log() })
	g.Expect(tally).To(Equal("17 Passed | 0 Failed | 0 Pending | 11 Skipped"))
	for _, member := range env.Members {
		g.Expect(member.ExitCode()).To(Equal(-1), member.Log)
		g.Expect(member.Denied()).To(BeEmpty())
	}
}
