package forecast

import (
	"encoding/json"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/preview"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/plan"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/release"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// read returns objects as they would be after the steps so far.
func (s *simulation) read(desired []*unstructured.Unstructured) (plan.Objects, error) {
	objects := plan.Objects{}
	var unwritten []*unstructured.Unstructured
	for _, object := range desired {
		key := apply.KeyOf(object)
		if written, isWritten := s.written[key]; isWritten {
			objects[key] = written
		} else {
			unwritten = append(unwritten, object)
		}
	}
	live, err := s.Read(unwritten)
	maps.Copy(objects, live)
	return objects, err
}

// apply describes an action, and stores its object in the simulated cluster.
func (s *simulation) apply(action plan.Apply) error {
	key := apply.KeyOf(action.Desired)
	described := preview.Action{Verb: preview.Update, Object: key.String()}
	if action.Live == nil {
		described.Verb = preview.Create
	}
	var err error
	switch {
	case release.IsAgent(key):
		described.Changes, err = s.agent.apply(action, s.Planner.Manager)
	case release.IsController(key):
		described.Changes, err = s.controller.apply(action, s.Planner.Manager)
	case release.IsConfig(key) && action.Live != nil:
		described.Changes = s.describeSharedConfig(action)
	case key.Kind == "ConfigMap" && render.IsCopy(key.Name):
		described.Changes, err = s.describeCopy(action)
	}
	if err != nil {
		return err
	}
	// Restarts are actions of their own. In a takeover, this field is also true for a template that stays as it is.
	action.ReplacesPods = false
	described.Description = action.String()
	s.add(described)

	stored, err := s.asApplied(action)
	s.written[key], s.Cluster.Labelled[key] = stored, stored
	// The objects that a step applies keep their CA, although those of the simulation lack it.
	s.Cluster.CA = ""
	return err
}

// asApplied returns an object as the API server would store it, with the operator as the owner of all its fields.
func (s *simulation) asApplied(action plan.Apply) (*unstructured.Unstructured, error) {
	if action.AddsCA {
		return action.Desired, nil
	}
	stored := action.Desired.DeepCopy()
	owned := map[string]struct{}{}
	for name := range stored.Object {
		if name != "apiVersion" && name != "kind" {
			owned["f:"+name] = struct{}{}
		}
	}
	encoded, err := json.Marshal(owned)
	stored.SetManagedFields([]metav1.ManagedFieldsEntry{{
		Manager:   s.Planner.Manager.Name,
		Operation: metav1.ManagedFieldsOperationApply,
		FieldsV1:  metav1.NewFieldsV1(string(encoded)),
	}})
	if err != nil || action.Live == nil || apply.KeyOf(stored).GroupKind != apply.CRD {
		return stored, err
	}
	versions, _, _ := unstructured.NestedStringSlice(action.Live.Object, "status", "storedVersions")
	versions = slices.DeleteFunc(versions, func(name string) bool { return slices.Contains(action.TrimVersions, name) })
	err = unstructured.SetNestedStringSlice(stored.Object, versions, "status", "storedVersions")
	return stored, err
}

func (s *simulation) prune(action plan.Prune) {
	key := apply.KeyOf(action.Live)
	described := preview.Action{Verb: preview.Delete, Object: key.String(), Description: action.String()}
	if key.GroupKind == apply.CRD {
		described.Disruptive = true
		described.Description += ", and every object of its kind"
	}
	s.add(described)
	s.written[key] = nil
	delete(s.Cluster.Labelled, key)
}
