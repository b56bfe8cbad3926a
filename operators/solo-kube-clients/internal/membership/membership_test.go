package membership

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
)

func TestParse(t *testing.T) {
	g := NewWithT(t)
	for text, kind := range map[string]string{
		"a.b": "Secret", "secrets/a.b": "Secret", "Secret/a.b": "Secret",
		"configmaps/a.b": "ConfigMap", "cm/a.b": "ConfigMap",
	} {
		g.Expect(Parse(text, "n")).
			To(Equal(Set{apply.Key{GroupKind: schema.GroupKind{Kind: kind}, Namespace: "n", Name: "a.b"}}))
	}
	for _, text := range []string{"", "A", "secrets/", "pods/a", "secrets/a/b", "../a"} {
		g.Expect(Parse(text, "n")).Error().To(MatchError(ContainSubstring("--applyset takes")), text)
	}
}

// This is a stored format. The lab checks that kubectl agrees with it.
func TestTheParentsFormat(t *testing.T) {
	g := NewWithT(t)
	set, _ := Parse("shop", "shop")
	record := set.NewRecord()
	record.Add(apply.Key{GroupKind: schema.ParseGroupKind("Service"), Namespace: "z"})
	record.Add(apply.Key{GroupKind: schema.ParseGroupKind("Deployment.apps"), Namespace: "a"})
	record.Add(apply.Key{GroupKind: apply.Namespace})
	record.Jobs.Insert("a/j=1")
	parent := set.Parent(record)
	g.Expect(parent.GetLabels()).
		To(Equal(map[string]string{"applyset.kubernetes.io/id": "applyset-GwAbKEnoQdgaoi0MSLuXqidpqgFxJVNssD4MzmoY9us-v1"}))
	g.Expect(parent.GetAnnotations()).To(Equal(map[string]string{
		"applyset.kubernetes.io/tooling":               "solo-kube-clients/v1",
		"applyset.kubernetes.io/contains-group-kinds":  "Deployment.apps,Namespace,Service",
		"applyset.kubernetes.io/additional-namespaces": "a,z",
		"microoperators.io/started-jobs":               "a/j=1",
	}))
	g.Expect(set.Read(parent)).To(Equal(record))

	copied, _ := Parse("shop", "other")
	g.Expect(copied.Read(parent)).Error().To(MatchError(ContainSubstring("a copy of another set's parent")))
	parent.SetAnnotations(nil)
	g.Expect(set.Read(parent)).Error().To(MatchError(ContainSubstring("is not a set's parent")))
}
