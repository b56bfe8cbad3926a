package syncer

import (
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

func TestAnErrorAboutASecretQuotesNoValue(t *testing.T) {
	statusErr := apierrors.NewInvalid(apply.Secret, "s",
		field.ErrorList{field.Invalid(field.NewPath("data").Key("a"), "hunter", "too short")})
	step := plan.Step{Key: apply.Key{GroupKind: apply.Secret, Namespace: "n", Name: "s"}}
	NewWithT(t).Expect(stepError(step, statusErr)).To(MatchError("Secret n/s: it is invalid: data[a]: Invalid value"))
}
