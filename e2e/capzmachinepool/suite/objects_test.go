package suite_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	gomegatypes "github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
	. "github.com/microoperators/microoperators/e2e/specs"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// fresh reads an object again.
func fresh[T any, P mapper.Pointer[T]](object P) P {
	GinkgoHelper()
	read := P(new(T))
	Expect(env.Management.Get(ctx, client.ObjectKeyFromObject(object), read)).To(Succeed())
	return read
}

// tryEdit merges YAML into an object. A field that the schema lacks is an error.
func tryEdit(object client.Object, format string, args ...any) error {
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		return err
	}
	return env.Management.Patch(ctx, object.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch), client.FieldValidation(metav1.FieldValidationStrict))
}

func edit(object client.Object, format string, args ...any) {
	GinkgoHelper()
	Expect(tryEdit(object, format, args...)).To(Succeed())
}

func annotate(object client.Object, key, value string) {
	GinkgoHelper()
	edit(object, `metadata: {annotations: {%q: %q}}`, key, value)
}

func remove(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Expect(client.IgnoreNotFound(env.Management.Delete(ctx, object))).To(Succeed())
	}
}

func awaitGone(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Eventually(func() error {
			read := object.DeepCopyObject().(client.Object)
			if err := env.Management.Get(ctx, client.ObjectKeyFromObject(object), read); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%T %s is still there (%w): %s", object, object.GetName(), err, Must(json.Marshal(conditionsOf(read))))
			}
			return nil
		}).Should(Succeed())
	}
}

func conditionsOf(object client.Object) []metav1.Condition {
	var decoded struct{ Status infrav1.Observed }
	Expect(json.Unmarshal(Must(json.Marshal(object)), &decoded)).To(Succeed())
	return decoded.Status.Conditions
}

// says returns a condition as "Status Reason: message", once it speaks of the object's present generation.
func says(object client.Object, conditionType string) func() string {
	return func() string {
		read := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
		if err := env.Management.Get(ctx, client.ObjectKeyFromObject(object), read); err != nil {
			return err.Error()
		}
		if c := meta.FindStatusCondition(conditionsOf(read), conditionType); c != nil && c.ObservedGeneration == read.GetGeneration() {
			return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
		}
		return fmt.Sprintf("nothing of generation %d in %+v", read.GetGeneration(), conditionsOf(read))
	}
}

// awaitReason waits until Ready is false for the reason, with the phrases in its message.
func awaitReason(object client.Object, reason string, phrases ...string) {
	GinkgoHelper()
	matchers := []gomegatypes.GomegaMatcher{HavePrefix("False " + reason + ":")}
	for _, phrase := range phrases {
		matchers = append(matchers, ContainSubstring(phrase))
	}
	Eventually(says(object, "Ready")).Should(And(matchers...))
}

func awaitReady(objects ...client.Object) {
	GinkgoHelper()
	for _, object := range objects {
		Eventually(says(object, "Ready")).Should(HavePrefix("True "), object.GetName())
	}
}

func secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: named(namespace, name)}
}

func node(vm azure.VM) (*corev1.Node, error) {
	var found corev1.Node
	return &found, env.Workload.Get(ctx, client.ObjectKey{Name: nodes.Name(vm)}, &found)
}

// expectNodes fails unless each VM has its Node, and that takes work.
func expectNodes(vms []azure.VM) {
	GinkgoHelper()
	Expect(vms).NotTo(BeEmpty())
	for _, vm := range vms {
		Expect(node(vm)).To(HaveField("Spec.Unschedulable", false))
	}
}

// calls returns the provider's calls about a resource and what is under it. Operations, if given, narrow them.
func calls(id string, operations ...string) []azure.Call {
	return env.Calls("", func(call azure.Call) bool {
		return strings.HasPrefix(strings.ToLower(call.Path)+"/", strings.ToLower(id)+"/") && (len(operations) == 0 || slices.Contains(operations, call.Operation))
	})
}

func writes(id string) []azure.Call {
	return slices.DeleteFunc(calls(id), func(call azure.Call) bool { return !call.IsWrite() })
}

// awaitReads returns once the provider has read a resource so many more times: time in which it could have done something wrong.
func awaitReads(id string, times int) {
	GinkgoHelper()
	reads := func() int { return len(calls(id, "VirtualMachineScaleSets.Get", "ManagedClusters.Get")) }
	Eventually(reads).Should(BeNumerically(">=", reads()+times))
}

// expectRest fails if the next sweep writes to the resource, or to an object in the namespace whose name has the prefix.
func expectRest(id, namespace, prefix string) {
	GinkgoHelper()
	kube := func() []lab.Request {
		return slices.DeleteFunc(Must(provider.Writes()), func(r lab.Request) bool {
			return r.ObjectRef.Namespace != namespace || !strings.HasPrefix(r.ObjectRef.Name, prefix)
		})
	}
	// Cluster API's last changes, and events, come after the status that the spec has waited for.
	awaitReads(id, 2)
	cloudBefore, kubeBefore := len(writes(id)), len(kube())
	awaitReads(id, 2)
	Expect(writes(id)[cloudBefore:]).To(BeEmpty())
	Expect(kube()[kubeBefore:]).To(BeEmpty())
}
