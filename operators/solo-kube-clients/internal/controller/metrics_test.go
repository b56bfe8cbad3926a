package controller

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// The shared dashboard reads the process's metrics of every operator.
func TestTheProcessHasMetrics(t *testing.T) {
	NewWithT(t).Expect(metrics.Registry.Gather()).To(ContainElements(
		HaveField("GetName()", "go_goroutines"), HaveField("GetName()", "process_cpu_seconds_total")))
}
