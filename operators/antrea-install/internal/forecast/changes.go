package forecast

import (
	"encoding/json"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/preview"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/rollout"
)

// describeAcceptance lists the checks that the spec overrides, and its changes that show in no object.
func (s *simulation) describeAcceptance(step plan.Step) {
	for _, text := range step.Overridden {
		// What follows the semicolon is advice for a spec that is refused.
		problem, _, _ := strings.Cut(text, ";")
		s.warn("spec.overrides skips a check: %s", problem)
	}
	changes := preview.Compare(storedOptions(s.Cluster.State), storedOptions(step.State), nil)
	if s.Cluster.State.Target != "" && len(changes) > 0 {
		s.add(preview.Action{
			Verb: preview.Update, Object: s.Install, Description: "use the spec's new options", Changes: changes,
		})
	}
}

// storedOptions returns the fields of the accepted spec that are not part of its revision.
func storedOptions(state rollout.State) config.Values {
	encoded, _ := json.Marshal(struct { // It has no type that can fail.
		Rollout v1.Rollout `json:"rollout"`
		rollout.Options
	}{state.Limits, state.Options})
	file, _ := config.Parse(string(encoded)) // JSON is YAML.
	return file.Values()
}

// describeCopy compares a copy of the agents' config with itself, or a new one with the files that it succeeds.
func (s *simulation) describeCopy(action plan.Apply) ([]preview.Change, error) {
	previous, agents := action.Live, s.Cluster.Workloads.Agents
	if previous == nil && agents.UID != "" {
		mounted := &unstructured.Unstructured{}
		mounted.SetGroupVersionKind(action.Desired.GroupVersionKind())
		mounted.SetNamespace(agents.Namespace)
		mounted.SetName(render.ConfigNameOf(agents))
		// A copy that is only repaired changes nothing for the agents.
		if s.result.Final.Desired.Mount.Name != action.Desired.GetName() {
			return nil, nil
		}
		live, err := s.read([]*unstructured.Unstructured{mounted})
		if err != nil {
			return nil, err
		}
		previous = live[apply.KeyOf(mounted)]
	}
	if previous == nil {
		return nil, nil
	}
	changes := compareFiles(previous, action.Desired, release.AgentFile, release.CNIFile)
	for _, change := range changes {
		s.reportedKeys[change.Field] = true
	}
	return changes, nil
}

// describeSharedConfig compares antrea-config. It leaves out the agents' keys that a copy has shown already.
func (s *simulation) describeSharedConfig(action plan.Apply) []preview.Change {
	changes := compareFiles(action.Live, action.Desired, release.AgentFile, release.CNIFile, release.ControllerFile)
	return slices.DeleteFunc(changes, func(change preview.Change) bool { return s.reportedKeys[change.Field] })
}

// compareFiles returns the keys that differ in some files of two ConfigMaps, as FILE:KEY.
func compareFiles(from, to *unstructured.Unstructured, names ...string) (changes []preview.Change) {
	for _, name := range names {
		for _, change := range preview.Compare(valuesOf(from, name), valuesOf(to, name), nil) {
			change.Field = name + ":" + change.Field
			changes = append(changes, change)
		}
	}
	return changes
}

// valuesOf returns no values for a file that somebody has damaged, so that each of its keys shows as restored.
func valuesOf(configMap *unstructured.Unstructured, name string) config.Values {
	text, _, _ := unstructured.NestedString(configMap.Object, "data", name)
	file, _ := config.Parse(text)
	return file.Values()
}
