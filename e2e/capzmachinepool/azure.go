package capzmachinepool

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

// What an Environment and the examples share.
const (
	Subscription = "00000000-0000-0000-0000-000000000001"
	Tenant       = "00000000-0000-0000-0000-000000000002"
	// ClientID is the operator's. It may sign in with ClientSecret, with its federated token, and as a managed identity.
	ClientID     = "00000000-0000-0000-0000-000000000003"
	ClientSecret = "simulated-secret"
	Location     = "westeurope"
	Version      = "v1.33.2"
	Size         = "Standard_D2s_v3"
	// Network and Subnet are what AddNetwork makes.
	Network = "main"
	Subnet  = "nodes"

	federatedToken = "simulated-federated-token"
)

// entraUser is who the tokens for AKS stand for in Workload.
const entraUser = `
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: default, name: entra}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: entra}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, namespace: default, name: entra}]`

// QuickAzure returns settings that suit the short periods of Values: brief operations, no Retry-After for them, and no buckets.
func QuickAzure() azure.Settings {
	settings := azure.DefaultSettings()
	settings.OperationDuration, settings.PollRetryAfter, settings.Throttle = sim.Duration(200*time.Millisecond), 0, false
	return settings
}

// Principal returns the operator's.
func Principal() azure.Principal {
	return azure.Principal{TenantID: Tenant, ClientID: ClientID, Secret: ClientSecret, FederatedToken: federatedToken, Managed: true, Subscriptions: []string{Subscription}}
}

func (w *Environment) tokenFile() string { return filepath.Join(w.dir, "token") }

func (w *Environment) startAzure(ctx context.Context, l *lab.Lab, settings azure.Settings) (err error) {
	w.Simulator, w.CAFile = azure.New(settings), filepath.Join(w.dir, "ca.crt")
	var authority []byte
	w.Endpoint, authority = l.ServeTLS(w.Interceptor.Wrap(w.Simulator))
	w.Simulator.AddPrincipal(Principal())

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	l.OnStop(func() error {
		stop()
		return nil
	})
	server := w.Workload.Config
	w.Simulator.SetAPIServer(azure.APIServer{URL: server.Host, CA: server.CAData, ClientCertificate: server.CertData, ClientKey: server.KeyData})
	w.Simulator.OnAKSToken(func(lifetime time.Duration) (string, error) {
		return w.Workload.Token(running, "default", "entra", max(lifetime, 10*time.Minute))
	})
	w.Nodes = nodes.New(w.Simulator, w.Workload)
	go w.Nodes.Run(running)

	w.Hand, err = w.newHand(authority)
	return errors.Join(err, lab.Apply(ctx, w.Workload, entraUser), os.WriteFile(w.CAFile, authority, 0o600), os.WriteFile(w.tokenFile(), []byte(federatedToken), 0o600))
}

// AddNetwork makes a resource group with Network and Subnet, as if somebody else had.
func (w *Environment) AddNetwork(group string) {
	w.Simulator.AddNetwork(azure.Network{Subscription: Subscription, ResourceGroup: group, Location: Location, Name: Network, Subnets: []string{Subnet}})
}

// ScaleSetID returns ARM's ID.
func ScaleSetID(group, name string) string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.Compute/virtualMachineScaleSets/%s", Subscription, group, name)
}

// AKSID returns ARM's ID of an AKS cluster.
func AKSID(group, name string) string {
	return fmt.Sprintf("/subscriptions/%s/resourceGroups/%s/providers/Microsoft.ContainerService/managedClusters/%s", Subscription, group, name)
}

// inGroup reports whether a path is in a resource group, or in the node resource group of an AKS cluster there. "" stands for any.
func inGroup(path, group string) bool {
	path, group = strings.ToLower(path)+"/", strings.ToLower(group)
	return group == "" || strings.Contains(path, "/resourcegroups/"+group+"/") || strings.Contains(path, "/resourcegroups/mc_"+group+"_")
}

// Calls returns the operator's calls to ARM so far that match all the conditions, such as azure.Call.IsWrite.
// They are those in a resource group and its AKS clusters' node resource groups; polls are in none, and need "" for all.
func (w *Environment) Calls(group string, conditions ...func(azure.Call) bool) []azure.Call {
	return slices.DeleteFunc(w.Simulator.Calls(), func(call azure.Call) bool {
		return call.Principal != ClientID || !inGroup(call.Path, group) || slices.ContainsFunc(conditions, func(holds func(azure.Call) bool) bool { return !holds(call) })
	})
}

// Resources returns the IDs of a resource group and of all in it, in the same sense.
func (w *Environment) Resources(group string) []string {
	return slices.DeleteFunc(w.Simulator.Resources(), func(id string) bool { return !inGroup(id, group) })
}

// VMs returns those of a resource group, in the same sense.
func (w *Environment) VMs(group string) []azure.VM {
	return slices.DeleteFunc(w.Simulator.VMs(), func(vm azure.VM) bool { return !inGroup(vm.ID, group) })
}
