package library_test

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

var overwrite = clients.WriteOpts{OverwriteExisting: true}

// Gauge lacks some of the fields that its stored objects have.
type Gauge struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Unit string `json:"unit,omitempty"`
	} `json:"spec"`
	Status struct {
		Value int `json:"value,omitempty"`
	} `json:"status"`
}

func writeKeepsUnknownFieldsAndStoresStatus(e *environment) {
	for group, subresources := range map[string]string{"apart.example.com": "{status: {}}", "inline.example.com": "{}"} {
		e.ok(lab.Apply(e.Context(), e.cluster, fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gauges.%s}, spec: {
  group: %[1]s, scope: Namespaced, names: {kind: Gauge, plural: gauges},
  versions: [{name: v1, served: true, storage: true,
  subresources: %s, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`,
			group, subresources)))
		e.await("the CRD", func() bool {
			return lab.Apply(e.Context(), e.cluster, fmt.Sprintf(`---
{apiVersion: %s/v1, kind: Gauge, metadata: {name: a, namespace: %s}, spec: {unit: m, title: Depth}}`,
				group, e.namespace)) == nil
		})
		kubectl := func(args ...string) string {
			return must(
				e.cluster.Kubectl(e.Context(), "", append(args, "--namespace", e.namespace, "gauges."+group+"/a")...))(e)
		}
		patch := []string{"patch", "--type=merge", `--patch={"status": {"note": "theirs"}}`}
		if strings.Contains(subresources, "status") {
			patch = append(patch, "--subresource=status")
		}
		kubectl(patch...)

		resource := schema.GroupVersionResource{Group: group, Version: "v1", Resource: "gauges"}
		gauges := must(typed.NewClient[*Gauge](e.Context(), e.factory, resource))(e)
		gauge := must(gauges.Read(e.namespace, "a", clients.ReadOpts{}))(e)
		gauge.Spec.Unit, gauge.Status.Value = "", 7
		gauge = must(gauges.Write(gauge, overwrite))(e)
		const fields = "--output=jsonpath={.spec} {.status}"
		e.equal(kubectl("get", fields), `{"title":"Depth"} {"note":"theirs","value":7}`)

		e.sent()
		gauge.Status.Value = 0
		must(gauges.Write(gauge, overwrite))(e)
		e.equal(kubectl("get", fields), `{"title":"Depth"} {"note":"theirs"}`)
		// One read, and one write.
		e.equal(len(e.sent()), 2)
	}
}

func (e *environment) service() (kubernetes.ServiceClient, *kubernetes.Service) {
	service := kubernetes.NewService(e.namespace, "a")
	service.Spec.Ports = []corev1.ServicePort{{Port: 80}}
	return must(kubernetes.NewServiceClient(e.Context(), e.factory))(e), service
}

func builtObjectKeepsTheStatus(e *environment) {
	services, built := e.service()
	built.Spec.Type = corev1.ServiceTypeLoadBalancer
	live := must(services.Write(built, clients.WriteOpts{}))(e)
	live.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "shop.example.com"}}
	live = must(services.Write(live, overwrite))(e)

	built.ResourceVersion, built.Labels = live.ResourceVersion, pairs{"new": "label"}
	stored := must(services.Write(built, overwrite))(e)
	e.equal(stored.Labels, built.Labels)
	e.equal(stored.Status.LoadBalancer.Ingress, []corev1.LoadBalancerIngress{{Hostname: "shop.example.com"}})

	built.ResourceVersion, built.Status.Conditions = stored.ResourceVersion, []metav1.Condition{}
	e.equal(must(services.Write(built, overwrite))(e).Status, stored.Status)
}

// A Service is one of the kinds that a PUT can create.
func writeLosesARaceWithADeletion(e *environment) {
	services, built := e.service()
	built.ResourceVersion = must(services.Write(built, clients.WriteOpts{}))(e).ResourceVersion
	e.before("PUT", func() { e.ok(e.cluster.Delete(e.Context(), &corev1.Service{ObjectMeta: e.meta("a")})) })
	_, err := services.Write(built, overwrite)
	e.fails(err, func(err error) bool { return errors.IsNotExist(err) || errors.IsResourceVersion(err) })
	_, err = services.Read(e.namespace, "a", clients.ReadOpts{})
	e.fails(err, errors.IsNotExist)
}

func reconcileLosesARaceWithACreation(e *environment) {
	foreign := &corev1.ConfigMap{ObjectMeta: e.meta("a"), Data: pairs{"key": "theirs"}}
	e.before("PATCH", func() { e.ok(e.cluster.Create(e.Context(), foreign)) })
	desired := kubernetes.NewConfigMap(e.namespace, "a")
	desired.Data = pairs{"key": "ours"}
	err := kubernetes.NewConfigMapReconciler(e.configMaps, nil).
		Reconcile(e.namespace, kubernetes.ConfigMapList{desired}, nil, clients.ListOpts{Selector: pairs{"owner": "us"}})
	e.fails(err, errors.IsExist)
	e.equal(must(e.configMaps.Read(e.namespace, "a", clients.ReadOpts{}))(e).Data, foreign.Data)
}

func noSelectorPrunesOnlyWhatTheProgramWrote(e *environment) {
	for _, name := range []string{"theirs", "annotated"} {
		e.ok(
			e.cluster.Create(e.Context(), &corev1.ConfigMap{ObjectMeta: e.meta(name), Data: pairs{"key": "value"}},
				client.FieldOwner("helm")),
		)
	}
	annotated := must(e.configMaps.Read(e.namespace, "annotated", clients.ReadOpts{}))(e)
	annotated.Annotations = pairs{"seen": "true"}
	must(e.configMaps.Write(annotated, overwrite))(e)
	e.write("written")

	reconcile := func(opts clients.ListOpts, desired ...*kubernetes.ConfigMap) []string {
		e.ok(kubernetes.NewConfigMapReconciler(e.configMaps, nil).Reconcile(e.namespace, desired, nil, opts))
		return must(e.configMaps.List(e.namespace, clients.ListOpts{}))(e).Names()
	}
	applied := kubernetes.NewConfigMap(e.namespace, "applied")
	applied.Data = pairs{"key": "value"}
	e.equal(reconcile(clients.ListOpts{}, applied), []string{"annotated", "applied", "theirs"})
	e.equal(reconcile(clients.ListOpts{}), []string{"annotated", "theirs"})
	e.sent()
	reconcile(clients.ListOpts{})
	e.equal(e.sent(), []string(nil))
	e.equal(reconcile(clients.ListOpts{ExpressionSelector: "!keep"}), []string(nil))
}
