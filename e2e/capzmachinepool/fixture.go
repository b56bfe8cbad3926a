package capzmachinepool

import (
	"net/http"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

// Fixture creates and inspects test objects in a management cluster, a workload cluster and a simulated Azure.
// It needs only clients, so it serves both the lab and the in-process tests.
type Fixture struct {
	// Client is the management cluster's. It knows the operator's kinds in Group.
	Client client.Client
	Group  string

	// One workload cluster serves as every Cluster, AKS or not. WorkloadKubeconfig is an administrator's.
	WorkloadClient     client.Client
	WorkloadURL        string
	WorkloadKubeconfig []byte

	Simulator *azure.Simulator
	// Nodes and SDK are set by Connect.
	Nodes *nodes.Kubelets
	SDK   SDK

	serial atomic.Uint32
}

// Connect adds the principals to the simulator, which the transport must lead to. The caller then runs Nodes.
func (f *Fixture) Connect(endpoint string, transport http.RoundTripper) (err error) {
	f.Simulator.AddPrincipal(Principal())
	f.Simulator.AddPrincipal(azure.Principal{
		TenantID: Tenant, ClientID: otherClientID, Secret: otherSecret, Subscriptions: []string{Subscription},
	})
	f.Nodes = nodes.New(f.Simulator, f.WorkloadClient)
	f.SDK, err = newSDK(endpoint, transport)
	return err
}
