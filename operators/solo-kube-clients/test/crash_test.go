package test

import (
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/inprocess"
	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

// syncUntilKilled lets no request through after the nth occurrence of a write, as if the process had been killed.
func (e *environment) syncUntilKilled(input, write string, nth int) {
	e.t.Helper()
	var seen atomic.Int64
	remove := e.cluster.Intercept(func(r inprocess.Request) error {
		switch {
		case r.User != "killed":
		case seen.Load() >= int64(nth):
			return errors.New("killed")
		case r.IsWrite() && r.String() == write:
			seen.Add(1)
		}
		return nil
	})
	defer remove()
	e.runAs("killed", input, setArgs("sync", "-f", "-")...)
	e.Expect(seen.Load()).To(BeEquivalentTo(nth), write)
}

// stateOf returns the objects that exist, less what differs between two clean runs.
func (e *environment) stateOf(manifests []string) string {
	var state []string
	for _, manifest := range manifests {
		if !e.exists(manifest) {
			continue
		}
		object := must(e.live(manifest))
		for _, name := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
			unstructured.RemoveNestedField(object.Object, "metadata", name)
		}
		delete(object.Object, "status")
		state = append(state, string(must(yaml.Marshal(object.Object))))
	}
	return Documents(state...)
}

// refuseImmutableChange is the API server's validation of an immutable ConfigMap.
func refuseImmutableChange(before, after *unstructured.Unstructured) error {
	if before == nil || before.Object["immutable"] != true {
		return nil
	}
	if reflect.DeepEqual(before.Object["data"], after.Object["data"]) {
		return nil
	}
	cause := field.Forbidden(field.NewPath("data"), "field is immutable when `immutable` is set")
	return apierrors.NewInvalid(after.GroupVersionKind().GroupKind(), after.GetName(), field.ErrorList{cause})
}

func TestASyncThatIsKilledAfterAnyWriteIsCompletedByTheNext(t *testing.T) {
	test(t, func(e *environment) {
		e.cluster.Admit(refuseImmutableChange)
		e.create(Namespace("far"))
		crd, widget := Widgets("g")
		edited := ConfigMap("edited", "a: b")
		released := Annotated(ConfigMap("released"), "microoperators.io/prune: 'false'")
		frozen := func(value string) string {
			manifest := strings.Replace(ConfigMap("frozen", "a: "+value), " data:", " immutable: true, data:", 1)
			return Annotated(manifest, "microoperators.io/replace: 'true'")
		}
		before := []string{
			crd, edited, frozen("one"), released,
			InNamespace("far", widget("old", "")), InNamespace("far", ConfigMap("old")),
		}
		after := []string{crd, edited, frozen("two"), Deployment("new", ""), widget("new", "size: 1")}
		input, everything := Documents(after...), slices.Concat([]string{Parent}, before, after)
		reset := func() {
			e.Expect(e.sync(Documents(before...))).To(Prints())
			e.edit(edited, "kubectl-edit", "data: {a: c, extra: d}")
		}

		reset()
		writes := e.writesOf(user, func() {
			e.Expect(e.sync(input)).To(Prints("2 created, 1 configured, 1 replaced, 2 pruned, 1 released"))
		})
		e.Expect(writes).To(ContainElements("patch secrets shop/app", "delete configmaps shop/frozen",
			"delete configmaps far/old", "patch configmaps shop/edited"))
		clean := e.stateOf(everything)

		// Objects are written concurrently, so a write is known by its text and occurrence, not by its position.
		occurrences := map[string]int{}
		for _, write := range writes {
			occurrences[write]++
			reset()
			e.syncUntilKilled(input, write, occurrences[write])
			e.Expect(e.sync(input)).To(Prints())
			e.Expect(e.stateOf(everything)).To(Equal(clean), "after %s, number %d", write, occurrences[write])
		}
	})
}
