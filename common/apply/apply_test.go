package apply_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
)

func ExampleStageOf() {
	for _, kind := range []string{
		"Namespace", "ServiceAccount", "Secret", "Deployment.apps", "Widget.example.com", "APIService.apiregistration.k8s.io",
	} {
		fmt.Print(apply.StageOf(schema.ParseGroupKind(kind)), " ")
	}
	// Output: 0 1 2 3 4 5
}

func prepare(t *testing.T, text string) (*unstructured.Unstructured, error) {
	t.Helper()
	documents, err := manifest.Decode("f", []byte(text))
	NewWithT(t).Expect(documents, err).To(HaveLen(1))
	return documents[0].Object, apply.Prepare(documents[0].Object)
}

func TestPrepareGivesOneObjectForManifestsThatMeanTheSame(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\n"
	const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: a}\naggregationRule: {}\n"
	for plain, other := range map[string]string{
		secret + "metadata: {name: a}\ndata: {a: Yg==, b: Yw==}": secret +
			"metadata: {name: a}\ndata: {a: YQ==, b: Yw==}\nstringData: {a: b}",
		secret + "metadata: {name: b}": secret +
			`metadata: {name: b, uid: "1", resourceVersion: "2", annotations: {microoperators.io/applied: old}}` +
			"\nstatus: {a: b}",
		role: role + "rules: []",
	} {
		g := NewWithT(t)
		want, err := prepare(t, plain)
		g.Expect(want.GetAnnotations(), err).To(HaveKeyWithValue(apply.DigestAnnotation, HaveLen(32)))
		g.Expect(prepare(t, other)).To(Equal(want))
		g.Expect(prepare(t, plain+"\ntype: other")).NotTo(HaveField("GetAnnotations()", want.GetAnnotations()))
	}
}

func TestPrepareQuotesNoSecret(t *testing.T) {
	for fields, message := range map[string]string{
		"stringData: {pin: 9713}": "the value of pin in stringData must be a string; put it in quotes",
		"data: {pin: '9713!'}":    "the value of pin in data is not base64; encode it, or put it in stringData",
		"stringData: {pin=9713}": "a key in stringData has a character other than a letter, a digit, -, _ or a dot; " +
			"write each as KEY: VALUE",
		"data: 9713": "data must be a map",
	} {
		_, err := prepare(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"+fields)
		NewWithT(t).Expect(err).To(MatchError(message))
	}
}

func TestInSync(t *testing.T) {
	desired, err := prepare(t, `
apiVersion: v1
kind: Service
metadata: {name: a, namespace: b, finalizers: [x]}
spec:
  selector: {app: a}
  externalIPs: []
  sessionAffinityConfig: {}
  ports: [{port: 53}, {port: 53, protocol: UDP}]`)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	const tcp = `"k:{\"port\":53,\"protocol\":\"TCP\"}":{".":{},"f:port":{}},`
	const whole = `{"f:metadata":{"f:annotations":{"f:microoperators.io/applied":{}},"f:finalizers":{"v:\"x\"":{}}},` +
		`"f:spec":{"f:sessionAffinityConfig":{},"f:selector":{},"f:ports":{` + tcp +
		`"k:{\"port\":53,\"protocol\":\"UDP\"}":{".":{},"f:port":{},"f:protocol":{}}}}}`
	entry := func(manager, subresource string, replacements ...string) metav1.ManagedFieldsEntry {
		return metav1.ManagedFieldsEntry{
			Manager:     manager,
			Operation:   metav1.ManagedFieldsOperationApply,
			Subresource: subresource,
			FieldsV1:    metav1.NewFieldsV1(strings.NewReplacer(replacements...).Replace(whole)),
		}
	}
	type entries = []metav1.ManagedFieldsEntry
	for what, c := range map[string]struct {
		entries entries
		want    bool
	}{
		"untouched": {entries{entry("us", "")}, true},
		"a controller has added fields": {entries{
			entry("injector", ""), entry("us", ""), entry("kubectl", "status"),
		}, true},
		"kubectl has added fields":        {entries{entry("us", ""), entry("kubectl-edit", "")}, false},
		"the replaced manager has fields": {entries{entry("us", ""), entry("old", "")}, false},
		"never applied":                   {entries{entry("other", "")}, false},
		"an atomic map was taken":         {entries{entry("us", "", `"f:selector":{},`, "")}, false},
		"an empty map was taken":          {entries{entry("us", "", `"f:sessionAffinityConfig":{},`, "")}, false},
		"a list's item was taken":         {entries{entry("us", "", tcp, "")}, false},
		"an item's field was taken":       {entries{entry("us", "", `,"f:protocol":{}`, "")}, false},
		"a set's value is another":        {entries{entry("us", "", `\"x\"`, `\"y\"`)}, false},
		"it owns a field too many":        {entries{entry("us", "", `"f:selector"`, `"f:type":{},"f:selector"`)}, false},
		"its entry is unreadable":         {entries{entry("us", "", `"f:port":{}`, `"f:port":1`)}, false},
	} {
		live := desired.DeepCopy()
		live.SetManagedFields(c.entries)
		manager := apply.Manager{Name: "us", Replaces: []string{"old"}}
		NewWithT(t).Expect(manager.InSync(desired, live)).To(Equal(c.want), what)
		emptied := live.DeepCopy()
		unstructured.RemoveNestedField(emptied.Object, "spec", "selector", "app")
		NewWithT(t).Expect(manager.InSync(desired, emptied)).To(BeFalse(), what)
		live.SetAnnotations(map[string]string{apply.DigestAnnotation: "other"})
		NewWithT(t).Expect(manager.InSync(desired, live)).To(BeFalse(), what)
	}
}
