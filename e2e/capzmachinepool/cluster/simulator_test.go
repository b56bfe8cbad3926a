//go:build cluster

package cluster_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"slices"

	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

const controlAPI = "/api/v1/namespaces/cloudsim/pods/cloudsim:4566/proxy/_sim/azure/"

const simulatorPod = `
apiVersion: v1
kind: Secret
metadata: {namespace: cloudsim, name: workload}
stringData:
  kubeconfig: |
    apiVersion: v1
    kind: Config
    current-context: workload
    contexts: [{name: workload, context: {cluster: workload, user: workload}}]
    clusters: [{name: workload, cluster: {server: "https://%s", certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}}]
    users: [{name: workload, user: {token: %s}}]
---
apiVersion: v1
kind: Pod
metadata: {namespace: cloudsim, name: cloudsim}
spec:
  serviceAccountName: cloudsim
  volumes: [{name: workload, secret: {secretName: workload}}]
  containers:
    - name: cloudsim
      image: localhost/microoperators/cloudsim:0.0.0
      imagePullPolicy: Never
      args: ["--listen=:4566", "--azure-listen=[$(POD_IP)]:4567", "--azure-kubeconfig=/workload/kubeconfig"]
      env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
      volumeMounts: [{name: workload, mountPath: /workload}]
      readinessProbe: {httpGet: {path: /healthz, port: 4566}, periodSeconds: 1}`

// startSimulator runs it with its default settings, and returns clusterctl's variables that lead there.
func (f *fleet) startSimulator() capz.Variables {
	f.in(0, "create namespace cloudsim")
	f.t.Cleanup(func() {
		if !f.t.Failed() {
			f.in(0, "delete namespace/cloudsim clusterrolebinding/cloudsim --timeout=3m")
			f.in(0, "delete nodes -l "+nodes.SimulatedLabel)
		}
	})
	f.in(0, "-n cloudsim create serviceaccount cloudsim")
	f.in(0, "create clusterrolebinding cloudsim --clusterrole cluster-admin --serviceaccount cloudsim:cloudsim")
	// Pods of the second cluster must reach it too, so its Service will not do.
	const slice = "-n default get endpointslice kubernetes -o jsonpath="
	server := net.JoinHostPort(f.in(0, slice+"{.endpoints[0].addresses[0]}"), f.in(0, slice+"{.ports[0].port}"))
	f.create(0, fmt.Sprintf(simulatorPod, server, f.in(0, "-n cloudsim create token cloudsim --duration 2h")))
	f.in(0, "-n cloudsim wait pod/cloudsim --for=condition=Ready --timeout=2m")

	principal, err := json.Marshal(azure.Principal{
		TenantID: capz.Tenant, ClientID: capz.ClientID, Subscriptions: []string{capz.Subscription}, FederatedToken: "system:serviceaccount:" + operatorNamespace + ":" + capz.Name,
	})
	f.Expect(err).NotTo(HaveOccurred())
	f.must(f.try(0, string(principal), "create", "--raw", controlAPI+"principals", "--filename", "-"))
	endpoint := "https://" + net.JoinHostPort(f.in(0, "-n cloudsim get pod/cloudsim -o jsonpath={.status.podIP}"), "4567")
	return capz.Variables{
		"CAPZ_MACHINEPOOL_AUTHORITY_HOST": endpoint, "CAPZ_MACHINEPOOL_RESOURCE_MANAGER_ENDPOINT": endpoint,
		"CAPZ_MACHINEPOOL_CA_B64": base64.StdEncoding.EncodeToString([]byte(f.in(0, "get --raw "+controlAPI+"ca.crt"))),
	}
}

func inspect[T any](f *fleet, what string) (list []T) {
	f.Expect(json.Unmarshal([]byte(f.in(0, "get --raw "+controlAPI+what)), &list)).To(Succeed())
	return list
}

func (f *fleet) calls() []azure.Call { return inspect[azure.Call](f, "calls") }

func (f *fleet) writes() []azure.Call {
	return slices.DeleteFunc(f.calls(), func(call azure.Call) bool { return !call.IsWrite() })
}
