package release

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
)

// movableNames holds the kinds of which the operator's role lets it write only some objects outside kube-system.
var movableNames = map[string][]string{
	"Secret":         {"antrea-agent-service-account-token", "antctl-service-account-token"},
	"Service":        {"antrea"},
	"ServiceAccount": {"antctl", AgentName, ControllerName},
	DaemonSet.Kind:   {AgentName},
	Deployment.Kind:  {ControllerName},
}

// In returns the release as it is in a namespace. Only a manifest for kube-system can move.
//
// Every reference to the release's Service and ServiceAccounts moves with them. That includes the references that
// Antrea's chart leaves at kube-system, where nothing would answer.
func (r *Release) In(namespace string) (*Release, error) {
	if r.Namespace != DefaultNamespace && r.Namespace != namespace {
		return nil, fmt.Errorf("the manifest is for the namespace %[1]s; set spec.namespace to %[1]s, "+
			"or use the official manifest, which can go in any namespace", r.Namespace)
	}
	if namespace == DefaultNamespace {
		return r, nil
	}

	moved := &Release{
		Fingerprint: r.Fingerprint,
		Namespace:   namespace,
		Agent:       r.move(r.Agent, namespace),
		Controller:  r.move(r.Controller, namespace),
		Config:      r.move(r.Config, namespace),
	}
	for _, object := range r.Others {
		kind := object.GetKind()
		if names, isLimited := movableNames[kind]; isLimited && !slices.Contains(names, object.GetName()) {
			return nil, fmt.Errorf("outside %s the operator may not write the manifest's %s %s; "+
				"remove it from the manifest, and apply it yourself", DefaultNamespace, kind, object.GetName())
		}
		moved.Others = append(moved.Others, r.move(object, namespace))
	}
	return moved, nil
}

func (r *Release) move(object *unstructured.Unstructured, namespace string) *unstructured.Unstructured {
	object = object.DeepCopy()
	if object.GetNamespace() != "" {
		object.SetNamespace(namespace)
	}
	for _, subject := range mapsAt(object.Object, "subjects") {
		if subject["kind"] == "ServiceAccount" && r.isTargetOf(subject, "ServiceAccount") {
			subject["namespace"] = namespace
		}
	}
	for _, service := range serviceReferences(object) {
		if r.isTargetOf(service, "Service") {
			service["namespace"] = namespace
		}
	}
	return object
}

// isTargetOf reports whether a reference with a name and a namespace means one of the release's objects of a kind.
func (r *Release) isTargetOf(reference map[string]any, kind string) bool {
	if reference["namespace"] != DefaultNamespace {
		return false
	}
	return slices.ContainsFunc(r.Others, func(object *unstructured.Unstructured) bool {
		return object.GetKind() == kind && reference["name"] == object.GetName()
	})
}

// serviceReferences returns the parts of an object that tell the API server which Service to call.
func serviceReferences(object *unstructured.Unstructured) []map[string]any {
	switch apply.KeyOf(object).GroupKind {
	case APIService.GroupKind():
		return mapsAt(object.Object, "spec", "service")
	case apply.CRD:
		return mapsAt(object.Object, "spec", "conversion", "webhook", "clientConfig", "service")
	default:
		return mapsAt(object.Object, "webhooks", "clientConfig", "service")
	}
}

// mapsAt returns the maps at a path, not copies. It follows the path into every item of a list.
func mapsAt(value any, path ...string) (found []map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			found = append(found, mapsAt(item, path...)...)
		}
	case map[string]any:
		if len(path) == 0 {
			return []map[string]any{value}
		}
		return mapsAt(value[path[0]], path[1:]...)
	}
	return found
}
