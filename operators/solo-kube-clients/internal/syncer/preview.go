package syncer

import (
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/cluster"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/plan"
)

// PreviewedStep is a step, and the object as it would be afterwards: nil if it would be gone.
type PreviewedStep struct {
	plan.Step
	After *unstructured.Unstructured
}

// Preview has the server try each write of a plan, and store none. It leaves out the steps that would fail, and returns
// their errors.
func (s *Syncer) Preview(ctx context.Context, p plan.Plan) (previews []PreviewedStep, err error) {
	all, errs := make([]PreviewedStep, len(p.Applies)), make([]error, len(p.Applies))
	var group errgroup.Group
	group.SetLimit(cluster.Concurrency)
	for i, step := range p.Applies {
		group.Go(func() error {
			all[i], errs[i] = s.preview(ctx, p, step)
			return nil
		})
	}
	_ = group.Wait()
	for i, previewed := range all {
		if errs[i] != nil {
			err = errors.Join(err, stepError(previewed.Step, errs[i]))
		} else {
			previews = append(previews, previewed)
		}
	}
	if err != nil {
		return previews, err
	}
	for _, step := range p.Prunes {
		var after *unstructured.Unstructured
		switch step.Action {
		case plan.Keep:
			after = step.Live
		case plan.Release:
			after = withoutMembership(step.Live)
		}
		previews = append(previews, PreviewedStep{step, after})
	}
	return previews, nil
}

func (s *Syncer) preview(ctx context.Context, p plan.Plan, step plan.Step) (PreviewedStep, error) {
	if !step.Action.Writes() {
		return PreviewedStep{step, step.Live}, nil
	}
	if step.Action == plan.Create {
		step.Live = nil
	}
	after, err := s.managerFor(step).Preview(ctx, step.Desired.Object, step.Live)
	switch {
	case err == nil:
		return PreviewedStep{step, after}, nil
	case isImmutable(step, err):
		step.Action, step.Reason = plan.Replace, lossOnReplace(step)
		successor := step.Manager().Successor(step.Desired.Object, step.Live)
		return PreviewedStep{step, successor}, s.checkReplace(ctx, step, err)
	case slices.ContainsFunc(p.Applies, func(earlier plan.Step) bool { return suppliesMissing(earlier, step, err) }):
		return PreviewedStep{step, step.Desired.Object}, nil
	default:
		return PreviewedStep{Step: step}, err
	}
}

// suppliesMissing reports whether an earlier step supplies what a dry run found missing: a kind's definition, a
// namespace, an account or a role.
func suppliesMissing(earlier, step plan.Step, err error) bool {
	if earlier.Stage() >= step.Stage() || !earlier.Action.Writes() {
		return false
	}
	if earlier.Key.GroupKind == apply.CRD {
		return plan.KindDefinedBy(earlier.Desired.Object) == step.Key.GroupKind
	}
	return earlier.Action == plan.Create && strings.Contains(err.Error(), `"`+earlier.Key.Name+`" not found`)
}
