// Package plan decides what a sync does. It does no I/O, and diff, sync and run all follow it.
package plan

import (
	"cmp"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// Step is one object's part in a plan.
type Step struct {
	Action Action
	Key    apply.Key
	// Desired is zero for an object that has left the input.
	Desired manifest.Document
	// Live is nil if the object does not exist.
	Live *unstructured.Unstructured
	// Reason explains Release and Keep, and what is unusual about another action.
	Reason string
	// Replicas is the field that an autoscaler manages, if one does.
	Replicas apply.Path
	// JobFailed marks a Job that deletes itself and has failed. It may have gone.
	JobFailed bool
}

// Description is one line that names the object, the action and any reason.
func (s Step) Description() string { return s.describe("") }

// PlannedDescription is Description for a step that has not been taken.
func (s Step) PlannedDescription() string { return s.describe("would be ") }

func (s Step) describe(tense string) string {
	text := s.Key.String() + " " + tense + string(s.Action)
	if s.Reason != "" {
		text += ": " + s.Reason
	}
	return text
}

// Input is what a sync is to apply.
type Input struct {
	// Desired holds resolved documents.
	Desired []manifest.Document
	Hooks   []Hook
	// Gaps are reasons to think that part of the input is missing. Each says what to do.
	Gaps []string
	// Sources are the source ConfigMaps to put on record. nil leaves the record's as they are.
	Sources sets.Set[string]
}

// Observed is what the cluster has of the input, and of the set.
type Observed struct {
	Objects map[apply.Key]*unstructured.Unstructured
	Record  membership.Record
	// HasParent is false for a set that has never been synced.
	HasParent bool
	// ParentUnlabelled is true if someone has removed the parent's label.
	ParentUnlabelled bool
	// KeepReasons says, for a member that might be pruned, why its contents or its claims forbid that.
	KeepReasons map[apply.Key]string
	Scaling     Scaling
	// FailedJobs are entries of Jobs that were seen to fail, and may not be on record yet.
	FailedJobs sets.Set[string]
}

// Plan is all of one sync.
type Plan struct {
	// Applies is in order of stages, and Prunes in reverse.
	Applies, Prunes []Step
	// Awaited are those of Applies that must be ready before anything is pruned.
	Awaited []Step
	// DigestRemovals are Secrets that stay in the set without being applied, and have a digest of their values to remove.
	DigestRemovals []Step
	Hooks          []Hook
	// Incomplete wraps ErrIncomplete if the input's gaps have stopped something from being pruned.
	Incomplete error
	// InitialRecord covers the old members and the new ones, and is stored before any other write.
	// FinalRecord covers only those that remain, and is stored once every step has succeeded.
	InitialRecord, FinalRecord membership.Record
	Observed                   Observed
}

func writes(step Step) bool { return step.Action.Writes() }

// IsZero is true of the plan that a sync returns if it failed before it had one.
func (p Plan) IsZero() bool { return p.InitialRecord.Kinds == nil }

// Writes reports whether there is anything to do.
func (p Plan) Writes() bool {
	return p.WritesBeforePruning() || slices.ContainsFunc(p.Prunes, writes) || !p.FinalRecord.Equal(p.Observed.Record)
}

// WritesBeforePruning reports whether there is anything to do but prune and narrow the record.
func (p Plan) WritesBeforePruning() bool {
	return slices.ContainsFunc(p.Applies, writes) || len(p.DigestRemovals) > 0 || p.Observed.ParentUnlabelled ||
		!p.InitialRecord.Equal(p.Observed.Record)
}

// Notes lists what a user might expect the plan to run, and it does not.
func (p Plan) Notes() (notes []string) {
	for _, hook := range p.Hooks {
		notes = append(notes, hook.String())
	}
	for _, step := range p.Applies {
		if step.JobFailed && step.Live == nil {
			notes = append(notes, step.Key.String()+": "+JobFailedAndGone)
		}
	}
	return notes
}

// Find returns the step that applies an object.
func (p Plan) Find(key apply.Key) (Step, bool) {
	if i := slices.IndexFunc(p.Applies, func(s Step) bool { return s.Key == key }); i >= 0 {
		return p.Applies[i], true
	}
	return Step{}, false
}

var manager = apply.Manager{Name: membership.Tool}

// Make plans a sync. It refuses the whole if a step would take another owner's object, or break the policy.
func Make(input Input, observed Observed, set membership.Set, policy Policy) (Plan, error) {
	p := Plan{Observed: observed, Hooks: input.Hooks}
	var err error
	for _, document := range input.Desired {
		key := apply.KeyOf(document.Object)
		step := Step{Key: key, Desired: document, Live: observed.Objects[key]}
		err = errors.Join(err, step.checkOwner(set, policy), step.checkLiveAnnotation())
		step.keepProtection()
		p.Applies = append(p.Applies, step)
	}
	if err != nil {
		return Plan{}, err
	}
	slices.SortStableFunc(p.Applies, func(a, b Step) int { return cmp.Compare(a.Stage(), b.Stage()) })
	p.Prunes, err = policy.prunes(input, observed, set)
	if err != nil {
		return Plan{}, err
	}
	deletes := slices.ContainsFunc(p.Prunes, func(s Step) bool { return s.Action == Prune })
	p.Incomplete = holdPrunes(p.Prunes, input.Gaps)

	autoscalers := observed.Scaling.after(input.Desired, p.Prunes)
	for i := range p.Applies {
		step := &p.Applies[i]
		step.Replicas, step.Reason = autoscalers.replicasOf(*step)
		step.Action = step.decide(observed.Record)
		step.JobFailed = step.hasFailedJob(observed)
		if tool := step.otherTool(set); tool != "" {
			step.Reason = "taken over from " + tool + ", which can still change or delete it"
		}
	}
	p.DigestRemovals = digestRemovalSteps(p, set)
	p.planRecords(input, set, policy)
	if deletes && policy.AwaitReady {
		p.planWait()
	}
	return p, nil
}

func (p *Plan) planRecords(input Input, set membership.Set, policy Policy) {
	p.FinalRecord = set.NewRecord()
	if !set.Exists() {
		p.InitialRecord = p.FinalRecord
		return
	}
	started := sets.New[string]()
	for _, step := range p.Applies {
		p.FinalRecord.Add(step.Key)
		if DeletesItself(step.Desired.Object) {
			started.Insert(membership.JobEntry(step.Desired.Object))
		}
		if step.JobFailed {
			p.FinalRecord.FailedJobs.Insert(membership.JobEntry(step.Desired.Object))
		}
	}
	for _, step := range p.Prunes {
		if step.Action == Keep {
			p.FinalRecord.Add(step.Key)
		}
	}
	p.FinalRecord.Sources = input.Sources.Clone()
	if input.Sources == nil {
		p.FinalRecord.Sources = p.Observed.Record.Sources.Clone()
	}
	p.InitialRecord = p.Observed.Record.Union(p.FinalRecord)
	p.FinalRecord.Jobs = started
	if len(input.Gaps) > 0 {
		// A Job that is missing by mistake must not run again, or count as finished, when it comes back.
		p.FinalRecord.KeepOtherJobs(p.Observed.Record)
	}
	if !policy.Prune {
		p.FinalRecord.Kinds = p.InitialRecord.Kinds
		p.FinalRecord.Namespaces = p.InitialRecord.Namespaces
		p.FinalRecord.Awaited = p.InitialRecord.Awaited
	}
}

func (p *Plan) planWait() {
	p.Awaited, p.InitialRecord.Awaited = awaitedSteps(p.Applies, p.Observed.Record.Awaited)
	if p.Incomplete != nil {
		// The sync that does prune will wait for them.
		p.Awaited, p.FinalRecord.Awaited = nil, p.InitialRecord.Awaited
	}
}

func digestRemovalSteps(p Plan, set membership.Set) (steps []Step) {
	for key, live := range p.Observed.Objects {
		if !apply.HasGuessableDigest(live) || !isPrunable(live, set) {
			continue
		}
		_, applied := p.Find(key)
		removed := slices.ContainsFunc(p.Prunes, func(s Step) bool { return s.Key == key && s.Action.Writes() })
		if !applied && !removed {
			steps = append(steps, Step{Action: Update, Key: key, Live: live})
		}
	}
	return steps
}

// Manager returns the field manager that applies the step. It has no client.
func (s Step) Manager() apply.Manager {
	m := manager
	m.Shares = sharedFields(s.Key.GroupKind)
	if s.Replicas != nil {
		m.Yields = []apply.Path{s.Replicas}
	}
	return m
}

// Stage returns the stage of the step's kind.
func (s Step) Stage() apply.Stage { return apply.StageOf(s.Key.GroupKind) }

// checkLiveAnnotation refuses an unknown value that was set by hand, unless the manifest replaces it.
func (s Step) checkLiveAnnotation() error {
	if _, stated := s.Desired.Object.GetAnnotations()[PruneAnnotation]; stated || s.Live == nil {
		return nil
	}
	err := checkAnnotation(s.Live, PruneAnnotation)
	if err != nil {
		return s.Desired.Errorf("%s in the cluster: %w", s.Key, err)
	}
	return nil
}

// keepProtection adds PruneAnnotation to a manifest that says nothing of it, so that only "true" lifts it.
func (s *Step) keepProtection() {
	_, stated := s.Desired.Object.GetAnnotations()[PruneAnnotation]
	if !stated && s.Live != nil && s.Live.GetAnnotations()[PruneAnnotation] == "false" {
		s.Desired.Object = s.Desired.Object.DeepCopy()
		s.Desired.Object.SetAnnotations(labels.Merge(s.Desired.Object.GetAnnotations(), labels.Set{PruneAnnotation: "false"}))
	}
}

func (s Step) decide(record membership.Record) Action {
	switch leaving := s.Live == nil || s.Live.GetDeletionTimestamp() != nil; {
	case leaving && DeletesItself(s.Desired.Object) && record.Jobs.Has(membership.JobEntry(s.Desired.Object)):
		return Unchanged
	case leaving:
		return Create
	case s.Manager().InSync(s.Desired.Object, s.Live):
		return Unchanged
	default:
		return Update
	}
}
