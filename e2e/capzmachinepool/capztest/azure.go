package capztest

import (
	"fmt"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

// The simulator's names of the calls that tests count, hold or fail.
const (
	GetSet     = "VirtualMachineScaleSets.Get"
	PutSet     = "VirtualMachineScaleSets.CreateOrUpdate"
	PatchSet   = "VirtualMachineScaleSets.Update"
	DeleteSet  = "VirtualMachineScaleSets.Delete"
	DeleteVMs  = "VirtualMachineScaleSets.DeleteInstances"
	ListVMs    = "VirtualMachineScaleSetVMs.List"
	PutCluster = "ManagedClusters.CreateOrUpdate"
	PutPool    = "AgentPools.CreateOrUpdate"
)

// The operator's tags.
const (
	OwnerTag = "microoperators.io_capz-machinepool_owner"
	ModelTag = "microoperators.io_capz-machinepool_model"
)

// What tests change the default size and version to.
const (
	LargerSize = "Standard_D4s_v3"
	NextMinor  = "v1.34.1"
)

// Configure changes the simulator's settings.
func (h *Harness) Configure(change func(*azure.Settings)) { h.Simulator.Configure(change) }

// Inject replaces the simulator's faults.
func (h *Harness) Inject(faults ...azure.Fault) {
	h.Configure(func(s *azure.Settings) { s.Faults = faults })
}

// Hold keeps these operations from ending, and lets all others end.
func (h *Harness) Hold(operations ...string) {
	h.Configure(func(s *azure.Settings) { s.Hold = operations })
}

// CallsTo returns the operator's calls about a resource and what is under it. Operations, if given, narrow them.
func (h *Harness) CallsTo(id string, operations ...string) []azure.Call {
	return h.Calls("", func(call azure.Call) bool {
		return strings.HasPrefix(strings.ToLower(call.Path)+"/", strings.ToLower(id)+"/") &&
			(len(operations) == 0 || slices.Contains(operations, call.Operation))
	})
}

// WritesTo returns those of CallsTo that are writes.
func (h *Harness) WritesTo(id string) []azure.Call {
	return slices.DeleteFunc(h.CallsTo(id), func(call azure.Call) bool { return !call.IsWrite() })
}

// AwaitReads returns once the operator has read a resource so many more times: time in which it could have done
// something wrong.
func (h *Harness) AwaitReads(id string, times int) {
	h.T.Helper()
	reads := func() int { return len(h.CallsTo(id, "VirtualMachineScaleSets.Get", "ManagedClusters.Get")) }
	h.Eventually(reads).Should(BeNumerically(">=", reads()+times))
}

// ExpectIdle fails if the next resyncs write to the resource, or to an object in the namespace whose name has the
// prefix.
func (h *Harness) ExpectIdle(id, namespace, prefix string) {
	h.T.Helper()
	kube := func() []client.ObjectKey {
		return slices.DeleteFunc(h.Operator.Writes(), func(key client.ObjectKey) bool {
			// The in-process cluster records no name for a creation.
			return key.Namespace != namespace || key.Name != "" && !strings.HasPrefix(key.Name, prefix)
		})
	}
	// Cluster API's last changes, and events, come after the status that the test has waited for.
	h.AwaitReads(id, 2)
	cloudBefore, kubeBefore := len(h.WritesTo(id)), len(kube())
	h.AwaitReads(id, 2)
	h.Expect(h.WritesTo(id)[cloudBefore:]).To(BeEmpty())
	h.Expect(kube()[kubeBefore:]).To(BeEmpty())
}

// Operations returns the names of the calls, each with the last part of its path.
func Operations(calls []azure.Call) (names []string) {
	for _, call := range calls {
		names = append(names, fmt.Sprint(call.Operation, " ", path.Base(call.Path), " ", call.Status))
	}
	return names
}

// PlainTags converts the SDK's tags.
func PlainTags(wire map[string]*string) map[string]string {
	tags := map[string]string{}
	for name, value := range wire {
		tags[name] = *value
	}
	return tags
}
