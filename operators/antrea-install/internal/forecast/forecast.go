// Package forecast works out a whole rollout for the command plan. It writes nothing.
//
// A reconcile plans only one step. Run therefore calls the controller's planners in a loop, and after each step changes
// its own copy of the cluster as if that step had succeeded: the objects are applied, and the new pods are healthy.
// It makes no decision of its own about what changes, or in which order.
package forecast

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
)

// maxSteps is far above the longest rollout, which has one step for the controller and three for gossip.
const maxSteps = 50

// Input is what the controller has observed. Run changes none of it.
type Input struct {
	// Install names the AntreaInstall.
	Install string
	Planner plan.Planner
	Cluster plan.Cluster
	// Candidate is nil if the spec cannot be used.
	Candidate *plan.Candidate
	// Revisions holds the pod templates that the agents' DaemonSet has had, by their hashes.
	Revisions map[string]corev1.PodTemplateSpec
	// Read returns the live objects that manifests name, as plan.Planner.Actions expects them.
	Read func([]*unstructured.Unstructured) (plan.Objects, error)
}

// Result is the rollout, and the objects that it ends with.
type Result struct {
	preview.Plan
	// Final is the last step, and Workloads are as they would be after it.
	Final     plan.Step
	Workloads plan.Workloads
}

// simulation is the cluster after the steps so far, and their description.
type simulation struct {
	Input
	result Result
	// written holds the objects that the steps have applied, and nil for those that they have deleted.
	written           plan.Objects
	agent, controller podTemplate
	// reportedKeys holds the config keys whose changes have been listed.
	reportedKeys map[string]bool
	// skipped names the nodes that keep an outdated agent, unless they are among the repaired.
	skipped, repaired []string
	isApproved        bool
}

// Run returns every action until the rollout is complete, or until something stops it.
func Run(in Input) (Result, error) {
	s := &simulation{
		Input:        in,
		written:      plan.Objects{},
		agent:        podTemplate{current: in.Cluster.Workloads.Agents.Spec.Template},
		controller:   podTemplate{current: in.Cluster.Workloads.Controller.Spec.Template},
		reportedKeys: map[string]bool{},
	}
	s.Cluster.Labelled = maps.Clone(in.Cluster.Labelled)
	s.Revisions = map[string]corev1.PodTemplateSpec{}
	maps.Copy(s.Revisions, in.Revisions)

	err := s.run()
	s.describeSkipped()
	s.result.Workloads = s.Cluster.Workloads
	return s.result, err
}

func (s *simulation) run() error {
	// A user should see what a takeover would do before removing Helm's record, so the plan goes on past that refusal.
	if s.Candidate != nil && s.Candidate.HelmErr != nil {
		if err := s.refuse(s.Candidate.HelmErr); err != nil {
			return err
		}
		s.Candidate = new(*s.Candidate)
		s.Candidate.HelmErr = nil
		s.warn("the actions assume that the Helm release's record has been removed")
	}

	idleSteps := 0
	for range maxSteps {
		before := len(s.result.Actions)
		isStopped, err := s.takeStep()
		if err != nil || isStopped {
			return err
		}
		idleSteps++
		if len(s.result.Actions) > before {
			idleSteps = 0
		}

		// A step without actions can still let the next one go on, because it makes the new pods healthy.
		switch state := &s.Cluster.State; {
		case idleSteps > 0 && state.IsComplete() && !s.hasOutdatedAgents():
			return nil
		case idleSteps == 2:
			s.awaitUnreadyAgents()
		case idleSteps == 4:
			s.warn("the rollout would not end, because no agent could become available on a Ready node")
			return nil
		}
	}
	return errors.New("the rollout does not end; please report this as a bug")
}

// takeStep plans one reconcile, describes it, and moves the cluster to its end.
func (s *simulation) takeStep() (isStopped bool, err error) {
	step, err := s.Planner.NextStep(s.Cluster, s.Candidate)
	specErr := s.refuse(step.SpecErr)
	if err != nil || specErr != nil || step.State.Target == "" {
		return true, errors.Join(specErr, s.refuse(err))
	}
	s.Candidate, s.result.Final = nil, step
	s.describeAcceptance(step)

	live, err := s.read(s.Planner.Suspects(s.Cluster, step))
	if err != nil {
		return true, err
	}
	actions := s.Planner.Actions(s.Cluster, step, live)
	for _, name := range actions.KeptCRDs {
		s.warn("the CRD %s keeps a version that the release lacks, because objects may be stored at it", name)
	}
	controllerBefore := s.controller.current
	for _, action := range actions.Applies {
		if err := s.apply(action); err != nil {
			return true, err
		}
	}
	s.describeController(step, controllerBefore)
	isStopped, err = s.rollOut(step)
	if err != nil || isStopped {
		return true, err
	}
	for _, action := range actions.Prunes {
		s.prune(action)
	}
	return false, nil
}

// refuse lists the refusals in an error, and returns what else it holds. A wait is over by a later step.
func (s *simulation) refuse(err error) error {
	err = s.result.Refuse(s.Install, err)
	if reconcile.Classify(err).Class == reconcile.ClassWait {
		return nil
	}
	return err
}

func (s *simulation) add(action preview.Action) {
	s.result.Actions = append(s.result.Actions, action)
}

// warn adds a warning once, although every step may find it.
func (s *simulation) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(s.result.Warnings, text) {
		s.result.Warnings = append(s.result.Warnings, text)
	}
}
