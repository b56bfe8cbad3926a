package preview_test

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/preview"
)

func TestManifestIsLaidOverTheObjectAsApplyWould(t *testing.T) {
	const (
		stored  = "namespace: shop, uid: live, generation: 4, "
		applied = stored + `annotations: {kubectl.kubernetes.io/last-applied-configuration:
  '{"apiVersion":"example.com/v1","kind":"Pool","metadata":{"name":"web"},"spec":{"size":5,"max":9}}'}`
		owned = stored + `managedFields: [
  {manager: autoscaler, operation: Apply, fieldsV1: {"f:spec": {"f:note": {}}}},
  {manager: flux, operation: Apply, fieldsV1: {"f:spec": {"f:size": {}, "f:max": {}}}}]`
		spec = "size: 5, max: 9, note: mine"
	)
	for name, test := range map[string]struct {
		live, given, want string
		generation        int64
		fields            []string
		kept              string
	}{
		"a new object gets its defaults": {"", "note: hi, max: null", "{size: 3, note: hi}", 1, nil, ""},
		"the same manifest":              {pool(applied, spec), spec, "{" + spec + "}", 4, nil, ""},
		"kubectl removes what it applied": {
			pool(applied, spec), "max: 9", "{size: 3, max: 9, note: mine}", 5, []string{"spec.size"}, "spec.note",
		},
		"a server-side applier removes its own fields": {
			pool(owned, spec), "size: 5", "{size: 5, note: mine}", 5, []string{"spec.max"}, "spec.note",
		},
		"nothing is removed from an object that was never applied": {
			pool(stored, spec), "size: 6", "{size: 6, max: 9, note: mine}", 5, []string{"spec.size"}, "spec.max, spec.note",
		},
		"null removes a field": {
			pool(stored, spec), "size: 5, max: 9, note: null", "{size: 5, max: 9}", 5, []string{"spec.note"}, "",
		},
		"an invalid value may stay": {
			pool(stored, "size: 5, max: 200"), "size: 6, max: 200", "{size: 6, max: 200}", 5, []string{"spec.size"}, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, poolCRD+test.live)
			report := w.report(pool("uid: exported, resourceVersion: '7'", test.given))
			w.Expect(report.Refusals).To(BeEmpty())
			w.Expect(report.Manifests).To(ConsistOf(HaveField("Fields", test.fields)))
			if test.kept == "" {
				w.Expect(report.Warnings).To(BeEmpty())
			} else {
				w.Expect(report.Warnings).To(ConsistOf(HavePrefix("Pool shop/web keeps " + test.kept + ", which")))
			}

			seen := &unstructured.Unstructured{}
			seen.SetGroupVersionKind(poolKind)
			w.Expect(w.seen.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "web"}, seen)).To(Succeed())
			w.Expect(yaml.Marshal(seen.Object["spec"])).To(MatchYAML(test.want))
			w.Expect(seen.GetGeneration()).To(Equal(test.generation))
			keepsLiveUID := seen.GetUID() == "live"
			w.Expect(keepsLiveUID).To(Equal(test.live != ""))
			w.Expect(string(seen.GetUID())).NotTo(BeElementOf("", "exported"))
		})
	}
}

func TestEveryRejectionIsListedAndNothingIsPlanned(t *testing.T) {
	w := newWorld(t, poolCRD+pool("namespace: shop", "size: 1, zone: a"))
	report := w.report(pool("lables: {}", "size: 300, max: 200, zone: b, colour: red") + pool("", "") + `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: b}, data: {port: 80}}
---
{apiVersion: example.com/v1, kind: Poll, metadata: {name: c}}
`)
	var expected []any
	for _, message := range []string{
		`stdin:3: unknown field "metadata.lables"`, `unknown field "spec.colour"`, "should be less than or equal to 100",
		"size is above max", "zone cannot change", "the object is also at stdin:3",
		`unknown field "dta"`, "ConfigMap.data of type string", "the cluster has no kind Poll in example.com/v1",
	} {
		expected = append(expected, And(
			HaveField("Reason", preview.ReasonInvalidManifest), HaveField("Message", ContainSubstring(message))))
	}
	w.Expect(report.Refusals).To(ConsistOf(expected...))
	w.Expect(report.Result).To(Equal(preview.Refused))
	w.Expect(w.seen).To(BeNil())
}

func TestSchemaComesFromTheFilesOrIsSaidToBeMissing(t *testing.T) {
	w := newWorld(t, "")
	invalid := pool("", "size: 5, max: 4")
	w.Expect(w.report(invalid + "---" + poolCRD).Refusals).
		To(ConsistOf(HaveField("Message", ContainSubstring("size is above max"))))

	w = newWorld(t, poolCRD)
	var readErr error
	w.client = interceptor.NewClient(w.client, interceptor.Funcs{
		Get: func(
			ctx context.Context, c client.WithWatch, key client.ObjectKey, into client.Object, _ ...client.GetOption,
		) error {
			if apply.KeyOf(into).GroupKind == apply.CRD {
				return readErr
			}
			return c.Get(ctx, key, into)
		},
	})
	readErr = apierrors.NewForbidden(schema.GroupResource{}, "pools.example.com", errors.New("no role"))
	w.Expect(w.report(invalid).Warnings).To(ConsistOf(HavePrefix("you may not get the CRD pools.example.com")))
	readErr = errors.New("no answer")
	_, err := w.run(invalid, "-f", "-")
	w.Expect(err).To(MatchError("stdin:3: no answer"))
}

func TestListsHaveTheManifestsThatMatch(t *testing.T) {
	w := newWorld(t, `
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: stays, labels: {team: a}}}
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: shop, name: leaves, labels: {team: a}}}`)
	w.report(`
- {apiVersion: v1, kind: ConfigMap, metadata: {name: leaves, labels: {team: b}}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: joins, labels: {team: a}}, data: {a: b}}
- {apiVersion: v1, kind: ConfigMap, metadata: {namespace: other, name: elsewhere, labels: {team: a}}}`)
	options := []client.ListOption{client.InNamespace("shop"), client.MatchingLabels{"team": "a"}}

	var typed corev1.ConfigMapList
	w.Expect(w.seen.List(t.Context(), &typed, options...)).To(Succeed())
	w.Expect(typed.Items).To(HaveExactElements(HaveField("Name", "stays"), HaveField("Data", HaveKey("a"))))
	kind := corev1.SchemeGroupVersion.WithKind("ConfigMapList")
	var metadata metav1.PartialObjectMetadataList
	metadata.SetGroupVersionKind(kind)
	w.Expect(w.seen.List(t.Context(), &metadata, options...)).To(Succeed())
	w.Expect(metadata.Items).To(HaveExactElements(HaveField("Name", "stays"), HaveField("Name", "joins")))
	var generic unstructured.UnstructuredList
	generic.SetGroupVersionKind(kind)
	w.Expect(w.seen.List(t.Context(), &generic)).To(Succeed())
	w.Expect(generic.Items).To(HaveLen(4))
}

func TestBuiltInListsAreMergedByKey(t *testing.T) {
	const service = "---\n{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: web}, spec: "
	w := newWorld(t, service+"{clusterIP: None, ports: [{port: 80, nodePort: 30080}]}}")
	w.report(service + "{ports: [{port: 80, name: http}]}}")
	var seen corev1.Service
	w.Expect(w.seen.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "web"}, &seen)).To(Succeed())
	w.Expect(seen.Spec.Ports).To(Equal([]corev1.ServicePort{{Name: "http", Port: 80, NodePort: 30080}}))
	w.Expect(seen.Spec.ClusterIP).To(Equal("None"))
}

func TestSecretReachesThePlannerButNotTheOutput(t *testing.T) {
	const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: key}, "
	w := newWorld(t, secret+"data: {psk: b2xkLXZhbHVl}}")
	w.Expect(w.run(secret+"stringData: {psk: new-value}}", "-f", "-")).
		To(Equal("Manifests:\n  Secret shop/key is changed: data.psk\n\nNo changes.\n"))
	var seen corev1.Secret
	w.Expect(w.seen.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "key"}, &seen)).To(Succeed())
	w.Expect(string(seen.Data["psk"])).To(Equal("new-value"))

	for _, invalid := range []string{"data: {psk: hunter2!}}", "stringData: {psk: [hunter2]}}", "stringData: hunter2}"} {
		output, _ := w.run(secret+invalid, "-f", "-")
		w.Expect(output).To(And(ContainSubstring(preview.ReasonInvalidManifest), Not(ContainSubstring("hunter2"))))
	}
}
