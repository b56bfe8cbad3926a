// Package psctest holds the fixtures and matchers that psc's end-to-end suite and its in-process tests share.
//
// A test writes objects in YAML, as a user would, and reads the cloud's state from the simulator.
// A comment such as TF#17153 names the reported failure that a test guards against: TF is
// hashicorp/terraform-provider-google, MM is GoogleCloudPlatform/magic-modules, and KCC is
// GoogleCloudPlatform/k8s-config-connector.
package psctest

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/psc"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/gce"
)

const (
	// Shop is the namespace of most objects. It exists in both clusters.
	Shop = "shop"
	// Gateways is the namespace that may use spec.forwardingRule.
	Gateways = "gateways"
	// ClusterPath is how the producer's cluster appears in descriptions.
	ClusterPath = "/regions/us-central1/clusters/blue"
	// Period is the operators' sync period.
	Period = 150 * time.Millisecond
)

// ctx is never cancelled, because each wait has a timeout of its own.
var ctx = context.Background()

// Harness is a cloud and two clusters, each with an operator.
type Harness struct {
	Gomega
	*psc.Cloud
	// T marks helpers, so that a failure points to the test's own line.
	T interface{ Helper() }
	// Producer's operator has only the role for publishing, and Consumer's only the role for consuming.
	Producer, Consumer *Cluster

	serial int
}

// CloudSettings returns the settings of a fast cloud.
func CloudSettings() gce.Settings {
	settings := gce.DefaultSettings()
	settings.OperationDuration = sim.Duration(20 * time.Millisecond)
	settings.RequestsPerMinute = 0
	settings.VerifiedDomains = []string{"example.com"}
	return settings
}

// Cluster is one Kubernetes cluster, real or in-process.
type Cluster struct {
	client.Client
	// Project is also the principal that the cluster's operator acts as.
	Project string
	// Kubectl runs a command that a condition's message gives.
	Kubectl func(args ...string) (string, error)
	// OperatorWrites counts the operator's writes to Kubernetes so far.
	OperatorWrites func() int
}

// UniqueName returns a name that no other call has returned.
func (h *Harness) UniqueName(prefix string) string {
	h.serial++
	return fmt.Sprintf("%s-%d", prefix, h.serial)
}

// CreateNamespace creates a namespace unless it exists, and returns its name.
func (h *Harness) CreateNamespace(cluster *Cluster, name string) string {
	h.T.Helper()
	err := cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	h.Expect(client.IgnoreAlreadyExists(err)).To(Succeed())
	return name
}

// Inject replaces the simulator's faults with ones that affect only a cluster's operator.
func (h *Harness) Inject(cluster *Cluster, faults ...gce.Fault) {
	for i := range faults {
		faults[i].Principal = cluster.Project
	}
	h.Simulator.Configure(func(s *gce.Settings) { s.Faults = faults })
}

// SetOperationDuration sets how long each later cloud operation takes.
func (h *Harness) SetOperationDuration(duration time.Duration) {
	h.Simulator.Configure(func(s *gce.Settings) { s.OperationDuration = sim.Duration(duration) })
}

// CloudCalls counts the calls of one method that a cluster's operator has made so far.
func (h *Harness) CloudCalls(cluster *Cluster, method string) int {
	return h.Calls(cluster.Project, func(c gce.CallCount) bool { return c.Method == method })
}

// CloudWrites counts the cloud writes that a cluster's operator has made so far.
func (h *Harness) CloudWrites(cluster *Cluster) int {
	return h.Calls(cluster.Project, func(c gce.CallCount) bool { return c.Write })
}

// AwaitPolls waits until a cluster's operator has listed the cloud that many more times.
// A test uses it to give the operator time to do something wrong.
func (h *Harness) AwaitPolls(cluster *Cluster, polls int) {
	h.T.Helper()
	lists := func() int {
		return h.CloudCalls(cluster, "serviceAttachments.list") + h.CloudCalls(cluster, "addresses.list")
	}
	h.Eventually(lists).Should(BeNumerically(">=", lists()+polls))
}

// ExpectIdle fails if a cluster's operator writes anything in the next few polls.
func (h *Harness) ExpectIdle(cluster *Cluster) {
	h.T.Helper()
	// Events are sent in the background, after the status that the test has waited for.
	h.AwaitPolls(cluster, 2)
	cloudWrites, kubeWrites := h.CloudWrites(cluster), cluster.OperatorWrites()
	h.AwaitPolls(cluster, 3)
	h.Expect(h.CloudWrites(cluster)).To(Equal(cloudWrites), "writes to the cloud")
	h.Expect(cluster.OperatorWrites()).To(Equal(kubeWrites), "writes to Kubernetes")
}

// Must panics on an error. Both kinds of test report a panic as their own failure.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Only returns the one item of a list, and panics if there is not exactly one.
func Only[T any](items []T) T {
	if len(items) != 1 {
		panic(fmt.Sprintf("want exactly one item, got %+v", items))
	}
	return items[0]
}
