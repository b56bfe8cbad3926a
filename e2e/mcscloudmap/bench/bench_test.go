// Package bench_test measures mcs-cloudmap with every period at its default, and cloud operations that take 0.3 s.
// A benchmark fails when it misses its target.
package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func report(b *testing.B, value, target float64, unit string) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if value > target {
		b.Errorf("%.2f %s misses the target of %g", value, unit, target)
	}
}

func Benchmark100Exports(b *testing.B) {
	w := newWorkload(b, cloudmap.DefaultSettings(), 100)
	report(b, w.exportAll().Seconds(), 25, "s-to-converge")

	w.awaitRest()
	calls, writes := w.idle(3)
	report(b, calls, 70, "idle-calls/min")
	report(b, writes, 0, "idle-kube-writes")

	var worst, sum time.Duration
	for i := range 20 {
		// A change that follows straight on the last would always meet the importer's poll at the same phase.
		time.Sleep(rand.N(1200 * time.Millisecond))
		took := w.change(i*5, fmt.Sprintf("10.9.0.%d", i+1))
		worst, sum = max(worst, took), sum+took
	}
	report(b, worst.Seconds(), 2.5, "s-worst-change")
	b.ReportMetric(sum.Seconds()/20, "s-mean-change")
}

func Benchmark1000Exports(b *testing.B) {
	w := newWorkload(b, cloudmap.DefaultSettings(), 1000)
	b.ReportMetric(w.exportAll().Seconds(), "s-to-converge")

	w.awaitRest()
	calls, writes := w.idle(3)
	report(b, calls, 250, "idle-calls/min")
	report(b, writes, 0, "idle-kube-writes")
	b.ReportMetric(w.change(0, "10.9.0.1").Seconds(), "s-one-change")
	peak := w.peakMiB()

	written := w.kubeWrites()
	for _, member := range w.Members {
		w.Expect(member.Start(w.ctx)).To(Succeed())
	}
	b.ReportMetric(w.change(999, "10.9.0.2").Seconds(), "s-change-at-restart")
	w.idle(2)
	// The change itself, a removal and an addition, is one or two writes of a slice in each cluster.
	report(b, float64(w.kubeWrites()-written), 4, "restart-kube-writes")
	report(b, max(peak, w.peakMiB()), 150, "peak-MiB")
}
