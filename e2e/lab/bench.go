package lab

import (
	"errors"
	"fmt"
	"testing"
)

// Report records a benchmark's figure, and fails the benchmark if the figure is above its target.
func Report(b *testing.B, value, target float64, unit string) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if value > target {
		b.Errorf("%.2f %s misses the target of %g", value, unit, target)
	}
}

// maxCostGrowth is the factor by which a cost may grow for ten times the size. Quadratic work would be near 100.
const maxCostGrowth = 20

// BenchmarkCost runs a job at its usual size and at ten times that size.
// It reports the CPU time, requests and memory that the operators returned by the job have used since they started.
func BenchmarkCost(b *testing.B, usual int, job func(b *testing.B, size int) []*Operator) {
	var baseline map[string]float64
	for _, size := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			cost := map[string]float64{}
			for _, o := range job(b, size) {
				peak, err := o.TerminateAndMeasure()
				requests, auditErr := o.Requests(func(Request) bool { return true })
				if err := errors.Join(err, auditErr); err != nil {
					b.Fatal(err)
				}
				cost["cpu-s"] += (o.cmd.ProcessState.UserTime() + o.cmd.ProcessState.SystemTime()).Seconds()
				cost["kube-requests"] += float64(len(requests))
				cost["peak-MiB"] = max(cost["peak-MiB"], float64(peak)/(1<<20))
			}
			b.ReportMetric(0, "ns/op")
			for unit, value := range cost {
				if baseline == nil {
					b.ReportMetric(value, unit)
				} else {
					Report(b, value, maxCostGrowth*baseline[unit], unit)
				}
			}
			baseline = cost
		})
	}
}
