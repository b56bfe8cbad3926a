package syncer

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/secret"
)

// stepError names a step's object, and its place in the input.
func stepError(step plan.Step, err error) error {
	if err = fmt.Errorf("%s: %w", step.Key, redact(step, err)); step.Desired.Object == nil {
		return err
	}
	return step.Desired.Errorf("%w", err)
}

// redactedError has the message of its cause, less a Secret's values.
type redactedError struct {
	message string
	cause   error
}

func (e redactedError) Error() string { return e.message }

// Unwrap lets callers classify the error.
func (e redactedError) Unwrap() error { return e.cause }

// redact keeps a Secret's values out of an error. An admission policy or a webhook may quote them anywhere.
func redact(step plan.Step, err error) error {
	if _, done := errors.AsType[redactedError](err); done || step.Key.GroupKind != apply.Secret {
		return err
	}
	err = withoutInvalidValues(err)
	return redactedError{secret.ValuesOf(step.Desired.Object, step.Live).Hide(err.Error()), err}
}

// withoutInvalidValues leaves only the fields of an Invalid error, because the server quotes their values.
func withoutInvalidValues(err error) error {
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || !apierrors.IsInvalid(err) || statusErr.ErrStatus.Details == nil {
		return err
	}
	var causes []string
	for _, cause := range statusErr.ErrStatus.Details.Causes {
		what, _, _ := strings.Cut(cause.Message, ":")
		causes = append(causes, cause.Field+": "+what)
	}
	return fmt.Errorf("it is invalid: %s", strings.Join(causes, "; "))
}

// checkShapes finds unknown fields and values of the wrong type in Kubernetes' own kinds.
// The server may be newer than these types, so a dry run confirms each finding.
func (s *Syncer) checkShapes(ctx context.Context, p plan.Plan) (err error) {
	for _, step := range p.Applies {
		if !step.Action.Writes() || fitsGoType(step.Desired.Object) {
			continue
		}
		_, previewErr := s.manager().Preview(ctx, step.Desired.Object, nil)
		if previewErr == nil {
			continue
		}
		if _, rest, found := strings.Cut(previewErr.Error(), "failed to create typed patch object"); found {
			_, problem, _ := strings.Cut(rest, "): ")
			err = errors.Join(err, stepError(step, errors.New(problem)))
		}
	}
	return err
}

// fitsGoType is also true of an object whose kind is not built in.
func fitsGoType(object *unstructured.Unstructured) bool {
	typed, err := scheme.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return true
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, typed, true) == nil
}
