// Package test runs capz-machinepool's controllers in-process: through controller.Setup and the real Azure SDK, against
// the Azure simulator, a management cluster and a workload cluster in memory, and stand-ins for Cluster API.
package test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/standin"
	"github.com/microoperators/microoperators/e2e/inprocess"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// azureURL is never dialled: the in-memory transport serves every host.
const azureURL = "https://azure.invalid"

var ctx = context.Background()

var operatorCRDs = sync.OnceValue(func() []*apiextensionsv1.CustomResourceDefinition {
	crds := inprocess.ReadCRDs("../../../charts/capz-machinepool/generated/crds/*")
	// No controller reads a template, and each CRD adds to the start of every test.
	return slices.DeleteFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool {
		return strings.HasSuffix(crd.Spec.Names.Kind, "Template")
	})
})

// TestMain gives the Azure SDK the token of the workload identity, and the simulator as its managed identity endpoint.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{
		"AZURE_FEDERATED_TOKEN_FILE": "testdata/federated-token",
		"IDENTITY_ENDPOINT":          azureURL + "/_sim/azure/msi",
		"IDENTITY_HEADER":            "test",
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	m.Run()
}

// run runs a test with clusters, a simulator and an operator of its own.
func run(t *testing.T, test func(*capztest.Harness)) { runWith(t, nil, test) }

// runCase is run for a subtest.
func runCase(t *testing.T, name string, test func(*capztest.Harness)) {
	t.Run(name, func(t *testing.T) { run(t, test) })
}

// runBesideCAPZ is run with CAPZ's CRDs installed.
func runBesideCAPZ(t *testing.T, test func(*capztest.Harness)) { runWith(t, capz.CAPZCRDs(), test) }

func runWith(t *testing.T, moreCRDs []*apiextensionsv1.CustomResourceDefinition, test func(*capztest.Harness)) {
	t.Parallel()
	providerCRDs := slices.Concat(operatorCRDs(), capz.KubeadmCRDs(), moreCRDs)
	inprocess.Test(t, func(t *testing.T, g *WithT) {
		management := inprocess.NewCluster(t, inprocess.Options{
			Schemes: runtime.SchemeBuilder{addToScheme},
			CRDs:    slices.Concat(providerCRDs, standin.CRDs()),
		})
		management.Admit(labelNamespace)
		management.Admit(standin.DefaultMachinePool)
		simulator := azure.New(capztest.AzureSettings())
		workload := newWorkloadCluster(t, simulator)
		t.Cleanup(func() {
			logObjectsOnFailure(t, management)
			logObjectsOnFailure(t, workload.Cluster)
		})
		fixture := &capz.Fixture{
			Client: management.Client, Group: infrav1.GroupVersion.Group, Simulator: simulator,
			WorkloadClient: workload.Client, WorkloadURL: workloadURL, WorkloadKubeconfig: workload.kubeconfig,
		}
		g.Expect(fixture.Connect(azureURL, inprocess.Transport(simulator))).To(Succeed())
		go fixture.Nodes.Run(t.Context())
		management.StartManager(inprocess.ManagerOptions{
			Name: "cluster-api",
			Setup: func(_ context.Context, mgr manager.Manager) error {
				nodes, err := cluster.New(workload.config())
				if err != nil {
					return err
				}
				return errors.Join(fixture.SetupKubeadm(mgr), standin.Setup(mgr, nodes, providerCRDs))
			},
		})

		operator := &operator{
			t:          t,
			management: management,
			azure:      inprocess.Transport(simulator),
			workload:   workload.transport,
		}
		operator.Start()
		h := capztest.New(t, fixture, operator)
		h.WorkloadTransport = workload.transport
		test(h)
		early := h.Calls("", func(call azure.Call) bool { return call.Early })
		g.Expect(early).To(BeEmpty(), "no call may come before its Retry-After")
	})
}

// labelNamespace adds the label that an API server gives every Namespace.
func labelNamespace(_, object *unstructured.Unstructured) error {
	if object.GetKind() == "Namespace" {
		object.SetLabels(labels.Merge(object.GetLabels(), labels.Set{corev1.LabelMetadataName: object.GetName()}))
	}
	return nil
}

func logObjectsOnFailure(t *testing.T, cluster *inprocess.Cluster) {
	if !t.Failed() {
		return
	}
	objects, _ := cluster.Objects()
	for _, object := range objects {
		if object.GetKind() != "CustomResourceDefinition" && object.Object["status"] != nil {
			t.Logf("%s %s, deleted at %v, with the finalizers %v: %v", object.GetKind(), object.GetName(),
				object.GetDeletionTimestamp(), object.GetFinalizers(), object.Object["status"])
		}
	}
}

// management returns the management cluster, to intercept or inspect its requests.
func management(h *capztest.Harness) *inprocess.Cluster { return h.Operator.(*operator).management }

func events(h *capztest.Harness, namespace string) []eventsv1.Event {
	var list eventsv1.EventList
	h.Expect(h.Client.List(ctx, &list, client.InNamespace(namespace))).To(Succeed())
	return list.Items
}
