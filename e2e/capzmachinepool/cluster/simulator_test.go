//go:build cluster

package cluster_test

import (
	"fmt"
	"net"
	"slices"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/shipping"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

const workloadSecret = `
apiVersion: v1
kind: Secret
metadata: {namespace: cloudsim, name: cloudsim}
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: workload
    contexts: [{name: workload, context: {cluster: workload, user: workload}}]
    clusters: [{name: workload, cluster: {server: "https://%s",
  certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}}]
    users: [{name: workload, user: {token: %s}}]`

// startSimulator runs it with its default settings.
func (f *fleet) startSimulator() {
	f.OnSuccess(func() {
		f.Kubectl("delete clusterrolebinding/cloudsim")
		f.Kubectl("delete nodes -l " + nodes.SimulatedLabel)
	})
	f.CreateNamespace("cloudsim")
	f.Kubectl("create clusterrolebinding cloudsim --clusterrole cluster-admin --serviceaccount cloudsim:default")
	// Pods of the second cluster must reach it too, so its Service will not do.
	const slice = "-n default get endpointslice kubernetes -o jsonpath="
	server := net.JoinHostPort(f.Kubectl(slice+"{.endpoints[0].addresses[0]}"), f.Kubectl(slice+"{.ports[0].port}"))
	f.KubectlWithInput(
		"create", fmt.Sprintf(workloadSecret, server, f.Kubectl("-n cloudsim create token default --duration 2h")),
	)
	f.simulator = f.StartSimulator("--azure-listen=[$(POD_IP)]:4567", "--azure-kubeconfig=/secret/kubeconfig")
	f.simulator.Post("azure/principals", azure.Principal{
		TenantID:       capz.Tenant,
		ClientID:       capz.ClientID,
		Subscriptions:  []string{capz.Subscription},
		FederatedToken: "system:serviceaccount:" + operatorNamespace + ":" + capz.Name,
	})
}

func (f *fleet) azureURL() string { return "https://" + net.JoinHostPort(f.simulator.IP, "4567") }

func (f *fleet) resources() []string {
	return shipping.Inspect[[]string](f.simulator, "azure/resources")
}

func (f *fleet) calls() []azure.Call {
	return shipping.Inspect[[]azure.Call](f.simulator, "azure/calls")
}

func (f *fleet) writes() []azure.Call {
	return slices.DeleteFunc(f.calls(), func(call azure.Call) bool { return !call.IsWrite() })
}
