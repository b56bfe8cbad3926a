//go:build bench

// Package bench_test measures mcs-cloudmap with every period at its default, and cloud operations that take 0.3 s.
// A benchmark fails when it misses its target.
package bench_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func Benchmark100Exports(b *testing.B) {
	w := newWorkload(b, cloudmap.DefaultSettings(), 100)
	lab.Report(b, w.exportAll().Seconds(), 25, "s-to-converge")

	w.awaitIdle()
	var worst, sum time.Duration
	for i := range 20 {
		// A change that follows straight on the last would always meet the importer's poll at the same phase.
		time.Sleep(rand.N(1200 * time.Millisecond))
		took := w.change(i*5, fmt.Sprintf("10.9.0.%d", i+1))
		worst, sum = max(worst, took), sum+took
	}
	lab.Report(b, worst.Seconds(), 2.5, "s-worst-change")
	b.ReportMetric(sum.Seconds()/20, "s-mean-change")
	restartAndIdle(b, w, 70)
}

func Benchmark1000Exports(b *testing.B) {
	w := newWorkload(b, cloudmap.DefaultSettings(), 1000)
	b.ReportMetric(w.exportAll().Seconds(), "s-to-converge")
	restartAndIdle(b, w, 250)
}

func BenchmarkCost(b *testing.B) {
	lab.BenchmarkCost(b, 100, func(b *testing.B, exports int) []*lab.Operator {
		w := newWorkload(b, cloudmap.DefaultSettings(), exports)
		w.exportAll()
		return w.Members
	})
}

// restartAndIdle measures the idle cost after a restart. Without one, the resync would still be waiting out the round
// in which it found nothing.
func restartAndIdle(b *testing.B, w *workload, callTarget float64) {
	w.awaitIdle()
	peak := w.peakMiB()
	w.start()
	b.ReportMetric(w.change(w.services-1, "10.9.1.1").Seconds(), "s-change-at-restart")
	w.awaitIdle()
	written := w.kubeWrites()

	// After a start, the operator reads every export again two heartbeats later.
	time.Sleep(90 * time.Second)
	lab.Report(b, w.idleCalls(2), callTarget, "idle-calls/min")
	lab.Report(b, float64(w.kubeWrites()-written), 0, "idle-kube-writes")
	lab.Report(b, max(peak, w.peakMiB()), 150, "peak-MiB")
}
