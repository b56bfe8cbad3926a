//go:build cluster

package cluster_test

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
)

// name is that of the Cluster, its namespace and its resource group.
const name = "store"

// scaleSet joins the AKS cluster, so that a pool with Machines is moved too.
const scaleSet = `
apiVersion: v1
kind: Secret
metadata: {name: own, labels: {clusterctl.cluster.x-k8s.io/move: ""}}
stringData: {value: "#cloud-config"}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: MachinePool
metadata: {name: own}
spec:
  clusterName: ${CLUSTER_NAME}
  replicas: 2
  template:
    spec:
      clusterName: ${CLUSTER_NAME}
      version: ${KUBERNETES_VERSION}
      bootstrap: {dataSecretName: own}
      infrastructureRef: {apiGroup: azure.microoperators.io, kind: AzureMachinePool, name: own}
---
apiVersion: azure.microoperators.io/v1beta1
kind: AzureMachinePool
metadata: {name: own}
spec:
  location: ${AZURE_LOCATION}
  template: {vmSize: "${AZURE_NODE_MACHINE_TYPE}", osDisk: {diskSizeGB: 64}}`

// vms is one for the System pool, and two each for the User pool and the scale set.
const vms = 5

func TestClusterctl(t *testing.T) {
	f, began := setUp(t), time.Now()
	done := func(format string, args ...any) {
		t.Helper()
		t.Logf("after %.0f s: %s", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
	}
	f.clusterctl.Variables = capz.TemplateVariables(name).With(capz.Variables{
		"CAPZ_MACHINEPOOL_AUTHORITY_HOST": f.azureURL(), "CAPZ_MACHINEPOOL_RESOURCE_MANAGER_ENDPOINT": f.azureURL(),
		"CAPZ_MACHINEPOOL_CA_B64": base64.StdEncoding.EncodeToString([]byte(f.simulator.Get("azure/ca.crt"))),
	})

	for cluster := range f.clusters {
		f.ctl(
			cluster,
			fmt.Sprintf(
				"init --core cluster-api:%s --bootstrap - --control-plane - --infrastructure %s:%s --wait-providers",
				f.core,
				capz.Name,
				f.first,
			),
		)
		done(
			"init in %s\n%s",
			f.clusters[cluster].Context,
			f.in(cluster, "get deployments --all-namespaces -l cluster.x-k8s.io/provider"),
		)
	}

	f.in(0, "create namespace "+name)
	f.KubectlWithInput(
		"create",
		f.ctl(0, "generate cluster "+name+" --flavor aks --worker-machine-count 2 --target-namespace "+name),
	)
	f.KubectlWithInput("create --namespace "+name, f.Must(f.clusterctl.Variables.Substitute(scaleSet)))
	f.awaitSettled(0)
	described := f.ctl(0, "describe cluster "+name+" --namespace "+name)
	f.Expect(described).
		To(And(MatchRegexp(`AzureManagedControlPlane \S+ \S+ +True +Available`), MatchRegexp(`MachinePool \S+-user`)))
	done("the Cluster is Available\n%s", described)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	f.Expect(os.WriteFile(kubeconfig, []byte(f.ctl(0, "get kubeconfig "+name+" --namespace "+name)), 0o600)).To(Succeed())
	// It names the API server as pods reach it, which the caller may not.
	server := f.in(0, "config view --minify -o jsonpath={..server}")
	joined := f.Must(
		lab.Run(
			exec.Command(
				f.Command().Path,
				"--kubeconfig",
				kubeconfig,
				"--server",
				server,
				"get",
				"nodes",
				"-l",
				nodes.SimulatedLabel,
			),
		),
	)
	f.Expect(strings.Count(joined, " Ready ")).To(Equal(vms))
	done("get kubeconfig\n%s", joined)

	const nodeUIDs = "get nodes -l " + nodes.SimulatedLabel + " -o jsonpath={.items[*].metadata.uid}"
	writes, uids := f.writes(), f.in(0, nodeUIDs)
	undisturbed := func(since int) {
		t.Helper()
		for _, read := range []string{"ManagedClusters.Get", "VirtualMachineScaleSets.Get"} {
			f.Eventually(func() []azure.Call { return f.calls()[since:] }).
				Should(ContainElement(HaveField("Operation", read)))
		}
		f.awaitSettled(1)
		// That is more than the poll period, which is the longest that a reconcile holds a write back.
		f.Consistently(f.writes, 15*time.Second, time.Second).Should(Equal(writes))
		f.Expect(f.in(0, nodeUIDs)).To(Equal(uids), "no Node may be lost")
	}
	since := len(f.calls())
	f.ctl(0, "move --namespace "+name+" --to-kubeconfig "+f.kubeconfigOf(1))
	f.Expect(f.in(0, "get cluster-api --namespace "+name+" -o name")).To(BeEmpty())
	undisturbed(since)
	done(
		"moved to %s with no ARM write\n%s",
		f.clusters[1].Context,
		f.in(1, "get clusters,machinepools,machines --namespace "+name),
	)

	since = len(f.calls())
	f.ctl(1, fmt.Sprintf("upgrade apply --infrastructure %s:%s --wait-providers", capz.Name, f.next))
	f.Expect(f.in(1, "-n "+operatorNamespace+" exec deployment/"+capz.Name+" -- "+capz.Name+" --version")).
		To(ContainSubstring(f.next))
	undisturbed(since)
	done("upgraded from %s to %s with no ARM write", f.first, f.next)

	f.in(1, "delete cluster "+name+" --namespace "+name+" --timeout=10m")
	f.Expect(f.resources()).To(BeEmpty())
	f.Expect(f.in(1, "get cluster-api --namespace "+name+" -o name")).
		To(Equal("azureclusteridentity.azure.microoperators.io/" + capz.Identity))
	f.Expect(f.calls()).To(HaveEach(And(HaveField("Early", false), HaveField("Status", Not(BeElementOf(409, 429))))))
	done(
		"deleted with nothing left in the simulator, after %d calls of which %d were writes",
		len(f.calls()),
		len(f.writes()),
	)
}

func (f *fleet) awaitSettled(cluster int) {
	f.T.Helper()
	const wait = "wait --namespace " + name + " --timeout=5m "
	f.in(
		cluster,
		wait+"--all azuremanagedclusters,azuremanagedcontrolplanes,azuremanagedmachinepools,azuremachinepools "+
			"--for=condition=Ready",
	)
	f.in(cluster, wait+"--all machinepools --for=jsonpath={.status.phase}=Running")
	f.in(cluster, wait+"--all machines --for=condition=Ready")
	f.in(cluster, wait+"cluster/"+name+" --for=condition=Available")
}

// kubeconfigOf returns the path of a file with one context, because clusterctl move wants a file for its target.
func (f *fleet) kubeconfigOf(cluster int) string {
	path := filepath.Join(f.T.TempDir(), "kubeconfig")
	f.Expect(os.WriteFile(path, []byte(f.in(cluster, "config view --minify --flatten")), 0o600)).To(Succeed())
	return path
}
