package library_test

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Teeth []int `json:"teeth"`
	} `json:"spec"`
}

func customResourcesNeedNoMethods(e *environment) {
	crd := kubernetes.NewCustomResourceDefinition("", "widgets.example.com")
	crd.Spec = apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "example.com",
		Scope: apiextensionsv1.NamespaceScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{
			{Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			}},
		},
	}
	definitions := must(kubernetes.NewCustomResourceDefinitionClient(e.Context(), e.factory))(e)
	mustReconcile(e, definitions, crd)
	widgets := must(
		typed.NewClient[*Widget](e.Context(), e.factory,
			schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}),
	)(e)
	e.await("the CRD", func() bool {
		_, err := widgets.Write(&Widget{ObjectMeta: e.meta("first")}, clients.WriteOpts{})
		return err == nil
	})

	lists, _, err := widgets.Watch(e.namespace, clients.WatchOpts{Ctx: e.Context()})
	e.ok(err)
	e.equal(receive(e, lists).Names(), []string{"first"})
	gear := &Widget{ObjectMeta: e.meta("gear")}
	for _, teeth := range [][]int{nil, {12}} {
		gear.Spec.Teeth = teeth
		mustReconcile(e, widgets, gear)
		e.equal(must(receive(e, lists).Find(e.namespace, "gear"))(e).Spec, gear.Spec)
	}
	e.sent()
	mustReconcile(e, definitions, crd)
	mustReconcile(e, widgets, gear)
	e.equal(e.sent(), []string(nil))
	mustReconcile(e, widgets)
	e.equal(receive(e, lists).Names(), []string{"first"})

	// More than one page.
	for i := range 501 {
		must(widgets.Write(&Widget{ObjectMeta: e.meta(fmt.Sprint("e", i))}, clients.WriteOpts{}))(e)
	}
	e.equal(len(must(widgets.List("", clients.ListOpts{}))(e)), 502)
}
