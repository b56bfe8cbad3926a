package syncer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// failure names a step's object, and its place in the input.
func failure(step plan.Step, err error) error {
	if err = fmt.Errorf("%s: %w", step.Key, redact(step, err)); step.Desired.Object == nil {
		return err
	}
	return step.Desired.Errorf("%w", err)
}

// redact leaves only the fields of a Secret's refusal, because the server quotes their values.
func redact(step plan.Step, err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || step.Key.GroupKind != apply.Secret || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil {
		return err
	}
	var causes []string
	for _, cause := range refusal.ErrStatus.Details.Causes {
		what, _, _ := strings.Cut(cause.Message, ":")
		causes = append(causes, cause.Field+": "+what)
	}
	return fmt.Errorf("it is invalid: %s", strings.Join(causes, "; "))
}

// checkShapes finds unknown fields and values of the wrong type in Kubernetes' own kinds.
// The server may be newer than these types, so it has the last word on each suspect, in a dry run.
func (s *Syncer) checkShapes(ctx context.Context, p plan.Plan) (err error) {
	for _, step := range p.Applies {
		typed, unknown := scheme.Scheme.New(step.Desired.Object.GroupVersionKind())
		if !step.Action.Writes() || unknown != nil || runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(step.Desired.Object.Object, typed, true) == nil {
			continue
		}
		if _, refusal := s.manager().Preview(ctx, step.Desired.Object, nil); refusal != nil {
			if _, rest, misshapen := strings.Cut(refusal.Error(), "failed to create typed patch object"); misshapen {
				_, problem, _ := strings.Cut(rest, "): ")
				err = errors.Join(err, failure(step, errors.New(problem)))
			}
		}
	}
	return err
}
