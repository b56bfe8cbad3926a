package applyset

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/common/manifest"
)

func TestTheRevisionDoesNotDependOnASecretsValuesOrOnCopiesOfThem(t *testing.T) {
	g := NewWithT(t)
	revision := func(name, pin string) string {
		documents, err := manifest.Decode("f", fmt.Appendf(nil,
			"{apiVersion: v1, kind: Secret, metadata: {name: %s, annotations: {copy: %q}}, stringData: {pin: %[2]q}}", name,
			pin))
		g.Expect(err).NotTo(HaveOccurred())
		return revisionOf(documents)
	}
	g.Expect(revision("a", "1")).To(And(Equal(revision("a", "2")), Not(Equal(revision("b", "1")))))
}
