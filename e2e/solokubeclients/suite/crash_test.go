package suite_test

import (
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/faults"
	"github.com/microoperators/microoperators/e2e/solokubeclients"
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
	return documents(state...)
}

var _ = Describe("A sync that is killed", func() {
	It("after each write in turn is made good by the next", func() {
		far := "namespace: " + newNamespace()
		replace := "annotations: {microoperators.io/replace: 'true'}"
		crd, widget := widgets()
		edited, released := configMap("edited", "a: b"), withMetadata(configMap("released"), "annotations: {microoperators.io/prune: 'false'}")
		frozen := func(value string) string {
			return withMetadata(strings.Replace(configMap("frozen", "a: "+value), " data:", " immutable: true, data:", 1), replace)
		}
		before := []string{crd, edited, frozen("one"), released, withMetadata(widget("old", ""), far), withMetadata(configMap("old"), far)}
		after := []string{crd, edited, frozen("two"), deployment("new", ""), widget("new", "size: 1")}
		file := filepath.Join(writeFiles(map[string]string{"after.yaml": documents(after...)}), "after.yaml")
		reset := func() {
			Expect(sync(documents(before...))).To(prints())
			edit(edited, "kubectl-edit", "data: {a: c, extra: d}")
		}
		state := func() string { return stateOf(append(append([]string{parent}, before...), after...)...) }

		reset()
		Expect(sync(documents(after...))).To(prints("2 created, 1 configured, 1 replaced, 2 pruned, 1 released"))
		clean := state()
		var kills []string
		sweep := func() {
			for n, earlier := 1, len(kills); len(kills) == earlier+n-1; n++ {
				reset()
				if kill := Must(faults.Interrupt(user, n, setArgs("sync", "-f", file)...)); kill != "" {
					kills = append(kills, kill)
					// Its holder is known to be dead; the next spec waits one out.
					Expect(cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(here))).To(Succeed())
					Expect(sync(documents(after...))).To(prints())
				}
				Expect(state()).To(Equal(clean), "after %v", kills)
			}
		}
		// Objects are written side by side, so the nth write differs from run to run, and one sweep may step over some.
		covered := ContainElements(HaveSuffix("/secrets/app"), MatchRegexp("^DELETE .*/frozen$"), MatchRegexp("^DELETE .*/old$"), HaveSuffix("/edited"))
		for round := 0; round < 10 && !Must(covered.Match(kills)); round++ {
			sweep()
		}
		Expect(kills).To(covered)
		AddReportEntry("kills", len(kills), ReportEntryVisibilityFailureOrVerbose)
	})

	It("has put its objects on record, and holds up the next only until its lease expires", func() {
		Expect(sync(configMap("stays"))).To(prints("1 created"))
		stray := withMetadata(deployment("stray", ""), "namespace: "+newNamespace())
		file := filepath.Join(writeFiles(map[string]string{"a.yaml": documents(configMap("stays"), stray)}), "a.yaml")
		Expect(faults.Interrupt(user, 2, setArgs("sync", "-f", file)...)).To(HaveSuffix("/deployments/stray"))
		Expect(sync(configMap("stays"), "--timeout=5s")).To(fails("taking the lease", "timed out"))
		Expect(exists(stray)).To(BeTrue())
		Expect(sync(configMap("stays"))).To(And(prints("stray pruned"), ends(0, "Stderr", "waiting for another sync of this set")))
	})
})

var _ = Describe("Syncs of one set", func() {
	It("never interleave", func() {
		const rivals, each = 3, 40
		outcomes := make([]outcome, rivals)
		var group errgroup.Group
		writes := writesOf(user, func() {
			for rival := range rivals {
				var input []string
				for i := range each {
					input = append(input, configMap(fmt.Sprintf("r%d-%d", rival, i)))
				}
				group.Go(func() error {
					outcomes[rival] = solokubeclients.Capture(user.Command(setArgs("sync", "-f", "-", "--max-prune=100%")...), documents(input...))
					return nil
				})
			}
			Expect(group.Wait()).To(Succeed())
		})
		Expect(outcomes).To(HaveEach(prints("40 created")))
		var turns []string
		for _, write := range writes {
			if name, created := strings.CutPrefix(write, "patch configmaps "+here+"/"); created && (len(turns) == 0 || turns[len(turns)-1] != name[:2]) {
				turns = append(turns, name[:2])
			}
		}
		Expect(turns).To(HaveLen(rivals))
		var left corev1.ConfigMapList
		Expect(cluster.List(ctx, &left, client.InNamespace(here))).To(Succeed())
		Expect(left.Items).To(And(HaveLen(each), HaveEach(HaveField("Name", HavePrefix(turns[rivals-1])))))
	})
})
