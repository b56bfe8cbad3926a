package capztest

import (
	"encoding/json"
	"fmt"
	"reflect"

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
	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// The API versions of CAPZ's kinds and of the operator's.
const (
	CAPZVersion = infrav1.CAPZGroup + "/v1beta1"
	OurVersion  = "azure.microoperators.io/v1beta1"
)

// PasswordName is the name of the identity and the Secret that AddServicePrincipal creates.
const PasswordName = "password"

// Named returns metadata with only a key.
func Named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

// Secret returns a Secret with only its key.
func Secret(namespace, name string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: Named(namespace, name)}
}

// Namespace returns a Namespace with only its name.
func Namespace(name string) *corev1.Namespace {
	return &corev1.Namespace{ObjectMeta: Named("", name)}
}

// Fresh reads an object again.
func Fresh[T any, P mapper.Pointer[T]](h *Harness, object P) P {
	h.T.Helper()
	read := P(new(T))
	h.Expect(h.Client.Get(ctx, client.ObjectKeyFromObject(object), read)).To(Succeed())
	return read
}

// TryEdit merges YAML into an object. A field that the schema lacks is an error.
func (h *Harness) TryEdit(object client.Object, format string, args ...any) error {
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	if err != nil {
		return err
	}
	return h.Client.Patch(
		ctx,
		object.DeepCopyObject().(client.Object),
		client.RawPatch(types.MergePatchType, patch),
		client.FieldValidation(metav1.FieldValidationStrict),
	)
}

// Edit is TryEdit for a patch that must be accepted.
func (h *Harness) Edit(object client.Object, format string, args ...any) {
	h.T.Helper()
	h.Expect(h.TryEdit(object, format, args...)).To(Succeed())
}

// Annotate sets one annotation.
func (h *Harness) Annotate(object client.Object, key, value string) {
	h.T.Helper()
	h.Edit(object, `metadata: {annotations: {%q: %q}}`, key, value)
}

// Delete deletes those of the objects that exist.
func (h *Harness) Delete(objects ...client.Object) {
	h.T.Helper()
	for _, object := range objects {
		h.Expect(client.IgnoreNotFound(h.Client.Delete(ctx, object))).To(Succeed())
	}
}

// AwaitGone waits until none of the objects exists.
func (h *Harness) AwaitGone(objects ...client.Object) {
	h.T.Helper()
	for _, object := range objects {
		h.Eventually(func() error {
			read := object.DeepCopyObject().(client.Object)
			if err := h.Client.Get(ctx, client.ObjectKeyFromObject(object), read); !apierrors.IsNotFound(err) {
				return fmt.Errorf("%T %s is still there (%w): %s", object, object.GetName(), err, h.JSON(h.conditionsOf(read)))
			}
			return nil
		}).Should(Succeed())
	}
}

func (h *Harness) conditionsOf(object client.Object) []metav1.Condition {
	var decoded struct{ Status infrav1.Observed }
	h.Expect(json.Unmarshal(h.JSON(object), &decoded)).To(Succeed())
	return decoded.Status.Conditions
}

// Condition returns a condition as "Status Reason: message", once it speaks of the object's present generation.
func (h *Harness) Condition(object client.Object, conditionType string) func() string {
	return func() string {
		read := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
		if err := h.Client.Get(ctx, client.ObjectKeyFromObject(object), read); err != nil {
			return err.Error()
		}
		if c := meta.FindStatusCondition(
			h.conditionsOf(read), conditionType,
		); c != nil &&
			c.ObservedGeneration == read.GetGeneration() {
			return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
		}
		return fmt.Sprintf("nothing of generation %d in %+v", read.GetGeneration(), h.conditionsOf(read))
	}
}

// AwaitReason waits until Ready is false for the reason, with the phrases in its message.
func (h *Harness) AwaitReason(object client.Object, reason string, phrases ...string) {
	h.T.Helper()
	matchers := []gomegatypes.GomegaMatcher{HavePrefix("False " + reason + ":")}
	for _, phrase := range phrases {
		matchers = append(matchers, ContainSubstring(phrase))
	}
	h.Eventually(h.Condition(object, "Ready")).Should(And(matchers...))
}

// AwaitReady waits until each object is Ready at its present generation.
func (h *Harness) AwaitReady(objects ...client.Object) {
	h.T.Helper()
	for _, object := range objects {
		h.Eventually(h.Condition(object, "Ready")).Should(HavePrefix("True "), object.GetName())
	}
}

// AddPassword creates a Secret with the simulator's password.
func (h *Harness) AddPassword(namespace, name string) *corev1.Secret {
	h.T.Helper()
	password := Secret(namespace, name)
	password.StringData = map[string]string{"clientSecret": capz.ClientSecret}
	h.Expect(h.Client.Create(ctx, password)).To(Succeed())
	return Secret(namespace, name)
}

// AddServicePrincipal creates an identity that all namespaces may use, and its Secret. Both are named PasswordName.
func (h *Harness) AddServicePrincipal(apiVersion, namespace string) *corev1.Secret {
	h.T.Helper()
	h.Expect(h.AddNamespace(ctx, namespace)).To(Succeed())
	h.Expect(h.Apply(ctx, namespace, fmt.Sprintf(`{apiVersion: %s, kind: AzureClusterIdentity,
  metadata: {name: %s}, spec: {
  type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: %[2]s}, allowedNamespaces: {}}}`,
		apiVersion, PasswordName, capz.Tenant, capz.ClientID))).To(Succeed())
	return h.AddPassword(namespace, PasswordName)
}

// ServicePrincipal returns the key of the identity that AddServicePrincipal creates.
func ServicePrincipal(namespace string) *infrav1.AzureClusterIdentity {
	return &infrav1.AzureClusterIdentity{ObjectMeta: Named(namespace, PasswordName)}
}
