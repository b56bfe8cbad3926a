package lab

import (
	"errors"
	"fmt"
	"testing"
)

// Report gives a benchmark's figure, and fails the benchmark if that is above its target.
func Report(b *testing.B, value, target float64, unit string) {
	b.Helper()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(value, unit)
	if value > target {
		b.Errorf("%.2f %s misses the target of %g", value, unit, target)
	}
}

// costGrowth is the most that ten times the size may multiply a cost by. Work that grows with the square would be near 100.
const costGrowth = 20

// BenchmarkCost runs a job at its usual size and at ten times that, and reports what the operators that it returns have used since they started.
func BenchmarkCost(b *testing.B, usual int, job func(b *testing.B, size int) []*Operator) {
	var first map[string]float64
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
				if first == nil {
					b.ReportMetric(value, unit)
				} else {
					Report(b, value, costGrowth*first[unit], unit)
				}
			}
			first = cost
		})
	}
}
