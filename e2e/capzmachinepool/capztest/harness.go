// Package capztest holds the test steps and the scenarios that capz-machinepool's in-process tests and its end-to-end
// suite share. Each step fails the test on an error. A scenario runs in both places, so it also checks package standin
// against the real Cluster API.
//
// A reference such as CAPZ#2972 names the failure that a test guards against: an issue of
// kubernetes-sigs/cluster-api-provider-azure.
package capztest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

// ctx never ends, so that clean-ups can use it too. Gomega's timeouts bound each wait.
var ctx = context.Background()

// Operator is the operator under test, as a process or as a manager.
type Operator interface {
	// Start stops the operator if it runs, and starts it with these flags added.
	Start(flags ...string)
	Stop()
	Log() string
	// Writes returns the object of each write to Kubernetes that the operator has tried.
	Writes() []client.ObjectKey
}

// Harness is what a test works with. Scenarios may share one concurrently, unless they restart the operator or change
// the simulator's settings.
type Harness struct {
	*WithT
	*capz.Fixture
	T        testing.TB
	Operator Operator
	// Shared says that later tests use the same clusters, so each test deletes its pools and AKS clusters.
	Shared bool
	// WorkloadTransport, if set, replaces the network for a client that is made from a kubeconfig.
	WorkloadTransport http.RoundTripper

	shop   func() capz.Cluster
	serial atomic.Uint32
}

// New returns a Harness for an operator that polls every 200 ms and resyncs every second.
func New(t testing.TB, fixture *capz.Fixture, operator Operator) *Harness {
	g := NewWithT(t)
	g.SetDefaultEventuallyTimeout(90 * time.Second)
	g.SetDefaultEventuallyPollingInterval(100 * time.Millisecond)
	h := &Harness{WithT: g, Fixture: fixture, T: t, Operator: operator}
	h.shop = sync.OnceValue(func() capz.Cluster { return h.addCluster("shop") })
	return h
}

// AzureSettings returns the simulator's settings. Their pages are short, so that most lists have several.
func AzureSettings() azure.Settings {
	settings := capz.QuickAzure()
	settings.OperationDuration, settings.PageSize = sim.Duration(100*time.Millisecond), 2
	return settings
}

// Check fails the test if a call has failed, and discards its result.
func (h *Harness) Check(_ any, err error) {
	h.T.Helper()
	h.Expect(err).NotTo(HaveOccurred())
}

// JSON encodes a value.
func (h *Harness) JSON(value any) []byte {
	h.T.Helper()
	encoded, err := json.Marshal(value)
	h.Expect(err).NotTo(HaveOccurred())
	return encoded
}

// Decode reads YAML into a type that has only a JSON decoder, as the Azure SDK's do.
func Decode[T any](h *Harness, format string, args ...any) (value T) {
	h.T.Helper()
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	h.Expect(err).NotTo(HaveOccurred())
	h.Expect(json.Unmarshal(encoded, &value)).To(Succeed())
	return value
}

// Unique returns a name that no other name starts with.
func (h *Harness) Unique(prefix string) string {
	return fmt.Sprint(prefix, h.serial.Add(1), "x")
}

// Restart starts the operator again, with these flags added.
func (h *Harness) Restart(flags ...string) {
	h.T.Helper()
	h.Operator.Start(flags...)
}

// WhileStopped runs a function while the operator is down, so that Cluster API and Kubernetes get ahead of it.
func (h *Harness) WhileStopped(meanwhile func()) {
	h.T.Helper()
	h.Operator.Stop()
	meanwhile()
	h.Operator.Start()
}

// DeleteAfterTest deletes an object when the test ends, if the clusters are shared.
func (h *Harness) DeleteAfterTest(object client.Object) {
	if h.Shared {
		h.T.Cleanup(func() { h.Delete(object) })
	}
}

// Shop returns the Cluster of the tests that need none of their own.
func (h *Harness) Shop() capz.Cluster { return h.shop() }

// NewCluster returns a Cluster in a namespace and a resource group of its own.
func (h *Harness) NewCluster() capz.Cluster {
	h.T.Helper()
	return h.addCluster(h.Unique("c"))
}

func (h *Harness) addCluster(name string) capz.Cluster {
	h.T.Helper()
	cluster, err := h.AddCluster(ctx, name)
	h.Expect(err).NotTo(HaveOccurred())
	return cluster
}
