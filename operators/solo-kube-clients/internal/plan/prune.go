package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// The errors for an input that the policy does not allow.
var (
	ErrEmpty      = errors.New("the input has no objects")
	ErrTooMany    = errors.New("the input may have been cut short")
	ErrIncomplete = errors.New("nothing is pruned, because the input may be incomplete")
)

// Policy says what may be pruned, and what may be taken over.
type Policy struct {
	Prune, Namespaces, CRDs, Volumes bool
	AllowEmpty                       bool
	Limit                            Limit
	// AwaitReady makes pruning wait until the objects that the sync changed are ready.
	AwaitReady bool
	// TakeOver accepts objects that Helm, Flux or Argo CD manage.
	TakeOver bool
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

// isPrunable reports whether a live object is a member that this tool applied, and is not yet being deleted.
func isPrunable(live *unstructured.Unstructured, set membership.Set) bool {
	return live.GetLabels()[membership.PartOfLabel] == set.ID() && manager.Applied(live) &&
		live.GetDeletionTimestamp() == nil
}

func keysOf(documents []manifest.Document) sets.Set[apply.Key] {
	keys := sets.New[apply.Key]()
	for _, document := range documents {
		keys.Insert(apply.KeyOf(document.Object))
	}
	return keys
}

// Candidates returns the members that would be pruned if nothing that goes with them had to be kept.
func (p Policy) Candidates(input Input, observed Observed, set membership.Set) (steps []Step) {
	if !p.Prune {
		return nil
	}
	observed.KeepReasons = nil
	leaving, _ := p.leaving(input, observed, set)
	return slices.DeleteFunc(leaving, func(s Step) bool { return s.Action != Prune })
}

// IsContainer reports whether deleting an object deletes others: those in a Namespace, or those of a CRD's kind.
func IsContainer(key apply.Key) bool {
	return key.GroupKind == apply.Namespace || key.GroupKind == apply.CRD
}

// leaving returns a step for each member that has left the input, and the number of all members.
func (p Policy) leaving(input Input, observed Observed, set membership.Set) (steps []Step, members int) {
	c := pruning{policy: p, set: set, wanted: keysOf(input.Desired), hooks: input.Hooks, keepReasons: observed.KeepReasons}
	for key, live := range observed.Objects {
		if !c.wanted.Has(key) && keepMarkOf(live) != "" {
			c.marked = append(c.marked, key)
		}
	}
	for key, live := range observed.Objects {
		if !isPrunable(live, set) {
			continue
		}
		members++
		if !c.wanted.Has(key) {
			steps = append(steps, Step{Key: key, Live: live})
		}
	}
	slices.SortFunc(steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(b.Stage(), a.Stage()), cmp.Compare(a.Key.String(), b.Key.String()))
	})
	// In this order, a Namespace or a CRD comes after its contents.
	for i, step := range steps {
		steps[i].Action, steps[i].Reason = c.decide(step)
		if steps[i].Action == Keep {
			c.kept = append(c.kept, step.Key)
		}
	}
	return steps, members
}

func (p Policy) prunes(input Input, observed Observed, set membership.Set) ([]Step, error) {
	if len(input.Desired) == 0 && !p.AllowEmpty {
		advice := cmp.Or(strings.Join(input.Gaps, "; "), "if that is meant, pass --allow-empty")
		return nil, fmt.Errorf("%w; %s", ErrEmpty, advice)
	}
	if !p.Prune {
		return nil, nil
	}
	steps, members := p.leaving(input, observed, set)
	removed := 0
	var err error
	for _, step := range steps {
		if step.Action.Writes() {
			removed++
		}
		if annotationErr := checkAnnotation(step.Live, PruneAnnotation); annotationErr != nil {
			err = errors.Join(err, fmt.Errorf("%s in the cluster: %w", step.Key, annotationErr))
		}
	}
	if err != nil {
		return nil, err
	}
	limited := len(input.Gaps) == 0 && (len(input.Desired) > 0 || p.Limit.set)
	if limit := p.Limit.of(members); limited && removed > limit {
		return nil, fmt.Errorf("%w: %d of the set's %d objects would be pruned, and the limit is %d; "+
			"if that is meant, pass --max-prune=%[2]d", ErrTooMany, removed, members, limit)
	}
	return steps, nil
}

// holdPrunes turns each step that writes into Keep if the input has gaps, and then says why.
func holdPrunes(steps []Step, gaps []string) error {
	if len(gaps) == 0 || !slices.ContainsFunc(steps, writes) {
		return nil
	}
	for i, step := range steps {
		if step.Action.Writes() {
			steps[i].Action, steps[i].Reason = Keep, "the input may be incomplete"
		}
	}
	return fmt.Errorf("%w: %s", ErrIncomplete, strings.Join(gaps, "; "))
}

// pruning decides what happens to the members that have left the input.
type pruning struct {
	policy Policy
	set    membership.Set
	wanted sets.Set[apply.Key]
	hooks  []Hook
	// marked are the objects that have left the input, and have a keep mark.
	marked []apply.Key
	// kept are those that have been decided so far, and stay in the set.
	kept        []apply.Key
	keepReasons map[apply.Key]string
}

func (p pruning) decide(step Step) (_ Action, reason string) {
	switch mark := keepMarkOf(step.Live); {
	case isHook(step.Key, p.hooks):
		return Keep, "the input has it as a hook, which a sync does not apply"
	case mark != "":
		return Release, "it has " + mark
	case IsContainer(step.Key):
		return p.decideContainer(step)
	case IsVolume(step.Key.GroupKind) && !p.policy.Volumes:
		return Keep, "--prune-volumes would delete it, and its data"
	case DeletesClaims(step.Live) && !p.policy.Volumes:
		return Keep, "--prune-volumes would delete it, and with it its claims and their data"
	case p.keepReasons[step.Key] != "":
		return Keep, p.keepReasons[step.Key]
	default:
		return Prune, ""
	}
}

func (p pruning) decideContainer(step Step) (_ Action, reason string) {
	isNamespace, kind := step.Key.GroupKind == apply.Namespace, KindDefinedBy(step.Live)
	holds := func(key apply.Key) bool {
		return isNamespace && key.Namespace == step.Key.Name || !isNamespace && key.GroupKind == kind
	}
	needed := []string{"default", "kube-system", "kube-public", "kube-node-lease", p.set.Namespace, p.policy.OwnNamespace}
	switch {
	case isNamespace && slices.Contains(needed, step.Key.Name):
		return Release, "the cluster or the set itself needs it"
	case slices.ContainsFunc(p.marked, holds):
		return Release, "an object that must not be pruned would go with it"
	case slices.ContainsFunc(p.wanted.UnsortedList(), holds):
		return Keep, "objects of the input would go with it"
	case isNamespace && !p.policy.Namespaces:
		return Keep, "--prune-namespaces would delete it, and everything in it"
	case !isNamespace && !p.policy.CRDs:
		return Keep, "--prune-crds would delete it, and every object of its kind"
	case p.keepReasons[step.Key] != "":
		return Keep, p.keepReasons[step.Key]
	case slices.ContainsFunc(p.kept, holds):
		return Keep, "members that are kept would go with it"
	default:
		return Prune, ""
	}
}
