package owner

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

func TestMayAdopt(t *testing.T) {
	plain := &metav1.ObjectMeta{Namespace: "a", Name: "pool"}
	asking := &metav1.ObjectMeta{
		Namespace:   "a",
		Name:        "pool",
		Annotations: map[string]string{infrav1.AdoptAnnotation: "true"},
	}
	if tags := NodeTags(plain, "c", "pool"); !Owns(asking, tags) || Owns(&metav1.ObjectMeta{
		Namespace: "b",
		Name:      "pool",
	}, tags) {
		t.Errorf("%v must name the namespace and the name", tags)
	}
	if err := MayAdopt(asking, "it", nil); err != nil {
		t.Error(err)
	}
	for reason, err := range map[string]error{
		"NotAdopted":     MayAdopt(plain, "it", nil),
		"OwnedByAnother": MayAdopt(asking, "it", model.Tags{strings.ToUpper(Tag): "b/pool"}),
	} {
		if got := reconcile.Classify(err); got.Reason != reason || got.Class != reconcile.ClassNeedsUser {
			t.Errorf("got %+v, want %s", got, reason)
		}
	}
}

func TestApplied(t *testing.T) {
	var object metav1.ObjectMeta
	if (Applied{}).Record(&object); object.Annotations != nil {
		t.Errorf("nothing needs no record, but got %v", object.Annotations)
	}
	object.Annotations = map[string]string{capzAppliedTags: `{"b":"1","a":"2"}`}
	AppliedBy(&object).And(Applied{Tags: []string{"c", "a"}, Addons: []string{"x"}}).Record(&object)
	if got := object.Annotations[infrav1.AppliedAnnotation]; got != `{"tags":["a","b","c"],"addons":["x"]}` {
		t.Errorf("got %s", got)
	}
	if (Applied{}).Record(&object); len(AppliedBy(&object).Tags) > 0 {
		t.Error("CAPZ's record came back")
	}
	if object.Annotations[infrav1.AppliedAnnotation] = `{"tags":["a"],"addons":1}`; len(AppliedBy(&object).Tags) > 0 {
		t.Error("a damaged record names tags to remove")
	}
}
