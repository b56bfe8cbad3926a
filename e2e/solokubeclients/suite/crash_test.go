package suite_test

import (
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/faults"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/fixtures"
	. "github.com/microoperators/microoperators/e2e/specs"
)

// stateOf returns the objects that exist, less what differs between two clean runs.
func stateOf(manifests ...string) string {
	var state []string
	for _, manifest := range manifests {
		if !exists(manifest) {
			continue
		}
		object := Must(live(manifest))
		for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(object.Object, "metadata", name)
		}
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "deployment.kubernetes.io/revision")
		delete(object.Object, "status")
		state = append(state, string(Must(yaml.Marshal(object.Object))))
	}
	return Documents(state...)
}

var _ = Describe("A sync that is killed", func() {
	It("after each write in turn is completed by the next", func() {
		far := "namespace: " + newNamespace()
		replace := "annotations: {microoperators.io/replace: 'true'}"
		crd, widget := Widgets(unique("g"))
		edited := ConfigMap("edited", "a: b")
		released := WithMetadata(ConfigMap("released"), "annotations: {microoperators.io/prune: 'false'}")
		frozen := func(value string) string {
			return WithMetadata(strings.Replace(ConfigMap("frozen", "a: "+value), " data:", " immutable: true, data:", 1),
				replace)
		}
		before := []string{
			crd,
			edited,
			frozen("one"),
			released,
			WithMetadata(widget("old", ""), far),
			WithMetadata(ConfigMap("old"), far),
		}
		after := []string{crd, edited, frozen("two"), Deployment("new", ""), widget("new", "size: 1")}
		file := filepath.Join(WriteFiles(GinkgoTB(), map[string]string{"after.yaml": Documents(after...)}), "after.yaml")
		reset := func() {
			Expect(sync(Documents(before...))).To(Prints())
			edit(edited, "kubectl-edit", "data: {a: c, extra: d}")
		}
		state := func() string { return stateOf(append(append([]string{Parent}, before...), after...)...) }

		reset()
		Expect(sync(Documents(after...))).To(Prints("2 created, 1 configured, 1 replaced, 2 pruned, 1 released"))
		clean := state()
		var kills []string
		killAtEachWrite := func() {
			for n, earlier := 1, len(kills); len(kills) == earlier+n-1; n++ {
				reset()
				if kill := Must(faults.Interrupt(user, n, setArgs("sync", "-f", file)...)); kill != "" {
					kills = append(kills, kill)
					// Its holder is known to be dead, so there is no need to wait for the lease to expire.
					Expect(cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(here))).To(Succeed())
					Expect(sync(Documents(after...))).To(Prints())
				}
				Expect(state()).To(Equal(clean), "after %v", kills)
			}
		}
		// Objects are written side by side, so the nth write differs from run to run, and one round may step over some.
		covered := ContainElements(HaveSuffix("/secrets/app"), MatchRegexp("^DELETE .*/frozen$"),
			MatchRegexp("^DELETE .*/old$"), HaveSuffix("/edited"))
		for round := 0; round < 10 && !Must(covered.Match(kills)); round++ {
			killAtEachWrite()
		}
		Expect(kills).To(covered)
		AddReportEntry("kills", len(kills), ReportEntryVisibilityFailureOrVerbose)
	})

})
