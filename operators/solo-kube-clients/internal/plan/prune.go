package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/applyset"
)

// PruneAnnotation keeps an object in the cluster when it leaves the input, if it is "false".
const PruneAnnotation = "microoperators.io/prune"

// The refusals of a policy.
var (
	ErrEmpty   = errors.New("the input has no objects")
	ErrTooMany = errors.New("the input may have been cut short")
)

// Policy says what may be pruned.
type Policy struct {
	Prune, Namespaces, CRDs bool
	AllowEmpty              bool
	Limit                   Limit
	// OwnNamespace is the one that the process runs in, if it runs in the cluster.
	OwnNamespace string
}

// Limit is the most objects that one sync may prune. The zero Limit is half of the set, but at least five.
type Limit struct {
	set, percent bool
	number       int
}

// Set implements flag.Value.
func (l *Limit) Set(text string) error {
	digits, percent := strings.CutSuffix(text, "%")
	number, err := strconv.Atoi(digits)
	if err != nil || number < 0 || percent && number > 100 {
		return errors.New("give a number of objects, or a share of the set such as 20%")
	}
	*l = Limit{set: true, percent: percent, number: number}
	return nil
}

func (l *Limit) String() string {
	switch {
	case !l.set:
		return ""
	case l.percent:
		return fmt.Sprintf("%d%%", l.number)
	default:
		return strconv.Itoa(l.number)
	}
}

// Type implements pflag.Value.
func (*Limit) Type() string { return "limit" }

func (l *Limit) of(members int) int {
	switch {
	case !l.set:
		return max(members/2, 5)
	case l.percent:
		return members * l.number / 100
	default:
		return l.number
	}
}

func (p Policy) prunes(applies []Step, observed Observed, set applyset.Set) (steps []Step, err error) {
	if len(applies) == 0 && !p.AllowEmpty {
		return nil, fmt.Errorf("%w; if that is meant, pass --allow-empty", ErrEmpty)
	}
	if !p.Prune {
		return nil, nil
	}
	wanted, members, removed := sets.New[apply.Key](), 0, 0
	for _, step := range applies {
		wanted.Insert(step.Key)
	}
	var protected []Step
	for key, live := range observed.Objects {
		if isProtected(live) && !wanted.Has(key) {
			protected = append(protected, Step{Key: key})
		}
	}
	for key, live := range observed.Objects {
		if live.GetLabels()[applyset.PartOfLabel] != set.ID() || !manager.Applied(live) || live.GetDeletionTimestamp() != nil {
			continue
		}
		if members++; wanted.Has(key) {
			continue
		}
		step := Step{Key: key, Live: live}
		if step.Action, step.Reason = p.judge(step, applies, protected, set); step.Action.Writes() {
			removed++
		}
		steps = append(steps, step)
	}
	if limit := p.Limit.of(members); removed > limit && (len(applies) > 0 || p.Limit.set) {
		return nil, fmt.Errorf("%w: %d of the set's %d objects would be pruned, and the limit is %d; if that is meant, pass --max-prune=%[2]d", ErrTooMany, removed, members, limit)
	}
	slices.SortFunc(steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(b.Stage(), a.Stage()), cmp.Compare(a.Key.String(), b.Key.String()))
	})
	return steps, nil
}

func isProtected(live client.Object) bool { return live.GetAnnotations()[PruneAnnotation] == "false" }

func (p Policy) judge(step Step, applies, protected []Step, set applyset.Set) (_ Action, reason string) {
	isNamespace, isCRD := step.Key.GroupKind == apply.Namespace, step.Key.GroupKind == apply.CRD
	holds := func(s Step) bool {
		return isNamespace && s.Key.Namespace == step.Key.Name || isCRD && s.Key.GroupKind == KindDefinedBy(step.Live)
	}
	switch {
	case isProtected(step.Live):
		return Release, "it has the annotation " + PruneAnnotation + "=false"
	case isNamespace && slices.Contains([]string{"default", "kube-system", "kube-public", "kube-node-lease", set.Namespace, p.OwnNamespace}, step.Key.Name):
		return Release, "the cluster or the set itself needs it"
	// The next sync will not see what is released now.
	case (isNamespace || isCRD) && slices.ContainsFunc(protected, holds):
		return Release, "an object that must not be pruned would go with it"
	case (isNamespace || isCRD) && slices.ContainsFunc(applies, holds):
		return Spare, "objects of the input would go with it"
	case isNamespace && !p.Namespaces:
		return Spare, "--prune-namespaces would delete it, and everything in it"
	case isCRD && !p.CRDs:
		return Spare, "--prune-crds would delete it, and every object of its kind"
	default:
		return Prune, ""
	}
}
