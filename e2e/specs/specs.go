// Package specs holds what the Ginkgo suites share. They import it with a dot, as they do Ginkgo.
package specs

import (
	"testing"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
)

// RunSuite runs the package's specs.
func RunSuite(t *testing.T, name string) {
	gomega.RegisterFailHandler(ginkgo.Fail)
	gomega.SetDefaultEventuallyTimeout(90 * time.Second)
	gomega.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	gomega.SetDefaultConsistentlyPollingInterval(100 * time.Millisecond)
	ginkgo.RunSpecs(t, name)
}

// NewLab returns a lab that stops with the suite.
func NewLab() *lab.Lab {
	l := Must(lab.New())
	ginkgo.DeferCleanup(l.Stop)
	return l
}

// Must returns the value, or fails the spec if err is not nil.
func Must[T any](value T, err error) T {
	ginkgo.GinkgoHelper()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return value
}

// ShowLogsOnFailure prints the end of each operator's log if the spec has failed.
func ShowLogsOnFailure(operators ...*lab.Operator) {
	for _, o := range operators {
		if ginkgo.CurrentSpecReport().Failed() {
			ginkgo.GinkgoWriter.Printf("--- end of the log in %s\n%s\n", o.Cluster.Name, o.LogTail())
		}
	}
}
