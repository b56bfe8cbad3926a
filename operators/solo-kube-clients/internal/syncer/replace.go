package syncer

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// immutableMessage matches the error for a change to an immutable field, which has no reason or code of its own.
var immutableMessage = regexp.MustCompile(`immutable|(may not|cannot) (be )?change|updates to .* are forbidden`)

func isImmutable(step plan.Step, err error) bool {
	return step.Live != nil && apierrors.IsInvalid(err) && immutableMessage.MatchString(err.Error())
}

// lossOnReplace says what goes for good when a step's object is deleted and created again, or returns "".
func lossOnReplace(step plan.Step) string {
	switch {
	case plan.IsVolume(step.Key.GroupKind):
		return "the volume's data will be lost"
	case plan.DeletesClaims(step.Live):
		return "its claims will be deleted, and their data will be lost"
	case plan.IsContainer(step.Key):
		return "every object that it holds will be lost"
	case step.MayOwnClaims():
		return "what it owns will be deleted, with any claims and their data"
	default:
		return ""
	}
}

// checkReplace returns nil if the manifest asks for that, nothing of others' goes with the old object, and the manifest
// would be accepted as a new one.
func (s *Syncer) checkReplace(ctx context.Context, step plan.Step, immutableErr error) error {
	if step.Desired.Object.GetAnnotations()[plan.ReplaceAnnotation] != "true" {
		advice := "to delete it and make it again, give its manifest the annotation " + plan.ReplaceAnnotation + "=true"
		if loss := lossOnReplace(step); loss != "" {
			advice = "undo the change, or, accepting that " + loss + ", replace the object: " + advice
		}
		return fmt.Errorf("%w; %s", redact(step, immutableErr), advice)
	}
	if keys := step.Manager().ForeignKeys(step.Desired.Object, step.Live); len(keys) > 0 {
		names := make([]string, len(keys))
		for i, key := range keys {
			names[i] = key[len(key)-1]
		}
		return fmt.Errorf("it is not replaced, because keys that someone else wrote would be lost: %s; "+
			"add them to the manifest, or delete the object yourself", strings.Join(names, ", "))
	}
	if plan.IsContainer(step.Key) {
		reason, err := s.keepReasonForContents(ctx, step)
		if err != nil {
			return err
		}
		if reason != "" {
			return errors.New("it is not replaced: " + reason)
		}
	}
	// A taken name is the last thing that the server checks.
	err := s.Cluster.Create(ctx, step.Desired.Object.DeepCopy(), client.DryRunAll)
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("it is not replaced, because the new one would be refused: %w", redact(step, err))
	}
	return nil
}

func (s *Syncer) replace(ctx context.Context, step plan.Step, immutableErr error) error {
	if err := s.checkReplace(ctx, step, immutableErr); err != nil {
		return err
	}
	err := s.manager().Delete(ctx, step.Live)
	if err != nil {
		return err
	}
	if err := s.awaitGone(ctx, step); err != nil {
		return err
	}
	stored, err := s.manager().Apply(ctx, step.Manager().Successor(step.Desired.Object, step.Live), nil)
	if err != nil {
		return err
	}
	s.jobs.applied(step.Desired.Object, nil, stored.ResourceVersion)
	return nil
}
