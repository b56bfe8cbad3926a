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

func customResourcesNeedNoMethods(w *world) {
	crd := kubernetes.NewCustomResourceDefinition("", "widgets.example.com")
	crd.Spec = apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "example.com", Scope: apiextensionsv1.NamespaceScoped, Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		}}},
	}
	definitions := must(kubernetes.NewCustomResourceDefinitionClient(w.Context(), w.factory))(w)
	settle(w, definitions, crd)
	widgets := must(typed.NewClient[*Widget](w.Context(), w.factory, schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "widgets"}))(w)
	w.await("the CRD", func() bool {
		_, err := widgets.Write(&Widget{ObjectMeta: w.meta("first")}, clients.WriteOpts{})
		return err == nil
	})

	lists, _, err := widgets.Watch(w.namespace, clients.WatchOpts{Ctx: w.Context()})
	w.ok(err)
	w.equal(receive(w, lists).Names(), []string{"first"})
	gear := &Widget{ObjectMeta: w.meta("gear")}
	for _, teeth := range [][]int{nil, {12}} {
		gear.Spec.Teeth = teeth
		settle(w, widgets, gear)
		w.equal(must(receive(w, lists).Find(w.namespace, "gear"))(w).Spec, gear.Spec)
	}
	w.sent()
	settle(w, definitions, crd)
	settle(w, widgets, gear)
	w.equal(w.sent(), []string(nil))
	settle(w, widgets)
	w.equal(receive(w, lists).Names(), []string{"first"})

	// More than one page.
	for i := range 501 {
		must(widgets.Write(&Widget{ObjectMeta: w.meta(fmt.Sprint("w", i))}, clients.WriteOpts{}))(w)
	}
	w.equal(len(must(widgets.List("", clients.ListOpts{}))(w)), 502)
}
