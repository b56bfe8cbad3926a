package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/lab"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// shop exists in both clusters.
const shop = "shop"

var serial int

func uniqueName(prefix string) string {
	serial++
	return fmt.Sprintf("%s-%d", prefix, serial)
}

func createNamespace(name string, operators ...*lab.Operator) string {
	GinkgoHelper()
	for _, o := range operators {
		Expect(client.IgnoreAlreadyExists(o.Cluster.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))).To(Succeed())
	}
	return name
}

// object is a ServiceAttachment or a PrivateEndpoint, written in YAML as a user would, and read as T.
type object[T any] struct {
	client.ObjectKey
	cluster          *lab.Cluster
	apiVersion, kind string
}

func (o object[T]) stub() *unstructured.Unstructured {
	stub := &unstructured.Unstructured{Object: map[string]any{"apiVersion": o.apiVersion, "kind": o.kind}}
	stub.SetNamespace(o.Namespace)
	stub.SetName(o.Name)
	return stub
}

// tryCreate takes the spec's fields in pieces of YAML, of which a later one wins.
func (o object[T]) tryCreate(pieces ...string) error {
	spec := map[string]any{}
	for _, piece := range pieces {
		Expect(yaml.Unmarshal([]byte("{"+piece+"}"), &spec)).To(Succeed())
	}
	created := o.stub()
	created.Object["spec"] = spec
	return o.cluster.Create(ctx, created, client.FieldValidation("Strict"))
}

func (o object[T]) patch(text string) {
	GinkgoHelper()
	Expect(o.cluster.Patch(ctx, o.stub(), lab.MergePatch(text), client.FieldValidation("Strict"))).To(Succeed())
}

// edit merges fields into the spec; null clears one.
func (o object[T]) edit(fields string) {
	GinkgoHelper()
	o.patch("spec: {" + fields + "}")
}

func (o object[T]) forge(status string) {
	GinkgoHelper()
	Expect(o.cluster.Status().Patch(ctx, o.stub(), lab.MergePatch("status: {"+status+"}"))).To(Succeed())
}

func read[R, T any](o object[T]) (value R, err error) {
	stored := o.stub()
	if err := o.cluster.Get(ctx, o.ObjectKey, stored); err != nil {
		return value, err
	}
	err = yaml.Unmarshal(Must(stored.MarshalJSON()), &value)
	return value, err
}

func (o object[T]) get() (T, error) { return read[T](o) }

// conditions returns those that speak of the present generation.
func (o object[T]) conditions() (current []metav1.Condition, err error) {
	stored, err := read[struct {
		Metadata metav1.ObjectMeta
		Status   struct{ Conditions []metav1.Condition }
	}](o)
	for _, condition := range stored.Status.Conditions {
		if condition.ObservedGeneration == stored.Metadata.Generation {
			current = append(current, condition)
		}
	}
	return current, err
}

// await returns the object once it has the conditions.
func (o object[T]) await(conditions ...types.GomegaMatcher) T {
	GinkgoHelper()
	Eventually(o.conditions).Should(And(conditions...))
	return Must(o.get())
}

func (o object[T]) delete(options ...client.DeleteOption) {
	GinkgoHelper()
	Expect(o.cluster.Delete(ctx, o.stub(), options...)).To(Succeed())
}

func (o object[T]) awaitGone() {
	GinkgoHelper()
	Eventually(func() error { return o.cluster.Get(ctx, o.ObjectKey, o.stub()) }).Should(beNotFound())
}

func (o object[T]) remove() {
	GinkgoHelper()
	o.delete()
	o.awaitGone()
}

// lose removes the object as the loss of a cluster would. Its operator must be down.
func (o object[T]) lose() {
	GinkgoHelper()
	o.patch("metadata: {finalizers: null}")
	o.remove()
}

// events returns "TYPE REASON" for each of psc's events about any object of that name.
// The API server has events of its own for a Service, when its view of the allocated addresses lags.
func (o object[T]) events() (reasons []string, err error) {
	var list eventsv1.EventList
	err = o.cluster.List(ctx, &list, client.InNamespace(o.Namespace), client.MatchingFields{"regarding.name": o.Name, "reportingController": "psc"})
	for _, event := range list.Items {
		reasons = append(reasons, event.Type+" "+event.Reason)
	}
	return reasons, err
}

func beNotFound() types.GomegaMatcher { return MatchError(apierrors.IsNotFound, "not found") }

func have(conditionType string, status metav1.ConditionStatus, reason string, message ...string) types.GomegaMatcher {
	fields := []types.GomegaMatcher{HaveField("Type", conditionType), HaveField("Status", status), HaveField("Reason", reason)}
	for _, part := range message {
		fields = append(fields, HaveField("Message", ContainSubstring(part)))
	}
	return ContainElement(And(fields...))
}

func lack(conditionType string) types.GomegaMatcher {
	return Not(ContainElement(HaveField("Type", conditionType)))
}

func ready() types.GomegaMatcher {
	return And(ContainElement(And(HaveField("Type", "Ready"), HaveField("Status", metav1.ConditionTrue))), lack("Stalled"), lack("Reconciling"))
}

func stalled(reason string, message ...string) types.GomegaMatcher {
	return And(have("Ready", metav1.ConditionFalse, reason, message...), have("Stalled", metav1.ConditionTrue, reason))
}

func waiting(reason string, message ...string) types.GomegaMatcher {
	return And(have("Ready", metav1.ConditionFalse, reason, message...), have("Reconciling", metav1.ConditionTrue, reason))
}
