package apply_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
)

func prepareSecret(t *testing.T, fields string) *unstructured.Unstructured {
	t.Helper()
	secret, err := prepare(t, "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"+fields)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return secret
}

func entryOf(manager, data string) metav1.ManagedFieldsEntry {
	return metav1.ManagedFieldsEntry{
		Manager: manager, Operation: metav1.ManagedFieldsOperationApply, FieldsV1: metav1.NewFieldsV1(data),
	}
}

const ownsPin = `{"f:metadata":{"f:annotations":{"f:microoperators.io/applied":{}}},"f:data":{"f:pin":{}}}`

func TestASecretsDigestDoesNotDependOnItsValues(t *testing.T) {
	g, manager := NewWithT(t), apply.Manager{Name: "us"}
	live := prepareSecret(t, "stringData: {pin: '4821'}")
	changed := prepareSecret(t, "stringData: {pin: '4822'}")
	g.Expect(changed.GetAnnotations()).To(Equal(live.GetAnnotations()))
	g.Expect(apply.HasGuessableDigest(live)).To(BeFalse())

	live.SetManagedFields([]metav1.ManagedFieldsEntry{entryOf("us", ownsPin)})
	g.Expect(manager.InSync(changed, live)).To(BeFalse())
	g.Expect(manager.InSync(prepareSecret(t, `data: {pin: "NDgy\nMQ==\n"}`), live)).To(BeTrue())

	live.SetAnnotations(map[string]string{apply.DigestAnnotation: "0123456789abcdef0123456789abcdef"})
	g.Expect(apply.HasGuessableDigest(live)).To(BeTrue())
}

func TestASharedKeyIsNotDrift(t *testing.T) {
	g, desired := NewWithT(t), prepareSecret(t, "stringData: {pin: '4821'}")
	live := prepareSecret(t, "stringData: {pin: '4821', added: b}")
	sharing := apply.Manager{Name: "us", Shares: []apply.Path{{"data"}}}
	for theirs, want := range map[string]bool{
		`{"f:data":{".":{},"f:added":{}}}`:      true,
		`{"f:data":{"f:added":{},"f:pin":{}}}`:  false,
		`{"f:data":{"f:added":{}},"f:type":{}}`: false,
	} {
		live.SetManagedFields([]metav1.ManagedFieldsEntry{entryOf("us", ownsPin), entryOf("kubectl-edit", theirs)})
		g.Expect(sharing.InSync(desired, live)).To(Equal(want), theirs)
		g.Expect(apply.Manager{Name: "us"}.InSync(desired, live)).To(BeFalse(), theirs)
		g.Expect(sharing.ForeignKeys(desired, live)).To(Equal([]apply.Path{{"data", "added"}}))
	}
}
