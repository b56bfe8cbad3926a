package serviceimport

import (
	"net/http"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestOnlyAnErrorOnTheFamiliesFieldRejectsAFamily(t *testing.T) {
	invalid := func(path *field.Path) error {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, "s", field.ErrorList{field.Invalid(path, "", "no")})
	}
	noDetails := metav1.Status{Code: http.StatusUnprocessableEntity, Reason: metav1.StatusReasonInvalid}
	for name, test := range map[string]struct {
		err  error
		want bool
	}{
		"families":       {invalid(field.NewPath("spec", "ipFamilies").Index(0)), true},
		"ports":          {invalid(field.NewPath("spec", "ports")), false},
		"no error":       {nil, false},
		"from a webhook": {&apierrors.StatusError{ErrStatus: noDetails}, false},
	} {
		if got := rejectsFamily(test.err); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
