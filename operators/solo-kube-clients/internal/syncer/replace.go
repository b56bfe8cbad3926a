package syncer

import (
	"context"
	"fmt"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// ReplaceAnnotation lets an object be deleted and made again when an immutable field changes, if its manifest has it as "true".
const ReplaceAnnotation = "microoperators.io/replace"

// The API server has no reason or code for this.
var immutableMessage = regexp.MustCompile(`immutable|(may not|cannot) (be )?change|updates to .* are forbidden`)

func isImmutable(step plan.Step, err error) bool {
	return step.Live != nil && apierrors.IsInvalid(err) && immutableMessage.MatchString(err.Error())
}

// mayReplace returns nil if the manifest asks for that, and would be accepted as a new object.
func (s *Syncer) mayReplace(ctx context.Context, step plan.Step, refusal error) error {
	if step.Desired.Object.GetAnnotations()[ReplaceAnnotation] != "true" {
		return fmt.Errorf("%w; to delete it and make it again, give its manifest the annotation %s=true", redact(step, refusal), ReplaceAnnotation)
	}
	// A taken name is the last thing that the server checks.
	if err := s.Cluster.Create(ctx, step.Desired.Object.DeepCopy(), client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("it is not replaced, because the new one would be refused: %w", redact(step, err))
	}
	return nil
}

func (s *Syncer) replace(ctx context.Context, step plan.Step, refusal error) error {
	if err := s.mayReplace(ctx, step, refusal); err != nil {
		return err
	}
	if err := s.manager().Delete(ctx, step.Live); err != nil {
		return err
	}
	if err := s.awaitGone(ctx, step); err != nil {
		return err
	}
	_, err := s.manager().Apply(ctx, step.Desired.Object, nil)
	return err
}

func withoutMembership(live *unstructured.Unstructured) *unstructured.Unstructured {
	released := live.DeepCopy()
	unstructured.RemoveNestedField(released.Object, "metadata", "labels", applyset.PartOfLabel)
	return released
}
