// Package release finds the parts of Antrea's official manifest, and fetches one.
package release

import (
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/common/manifest"
)

// DefaultNamespace is the namespace of the official manifests.
const DefaultNamespace = "kube-system"

// The names that every release has.
const (
	AgentName      = "antrea-agent"
	ControllerName = "antrea-controller"
	ConfigName     = "antrea-config"
	// IPsecName is that of the Secret with the pre-shared key, and of the container that needs it.
	IPsecName = "antrea-ipsec"

	AgentFile      = "antrea-agent.conf"
	ControllerFile = "antrea-controller.conf"
	CNIFile        = "antrea-cni.conflist"
)

// The kinds that the operator treats specially.
var (
	DaemonSet  = kind("apps/v1", "DaemonSet")
	Deployment = kind("apps/v1", "Deployment")
	ConfigMap  = kind("v1", "ConfigMap")
	APIService = kind("apiregistration.k8s.io/v1", "APIService")
)

// NamespacedKinds and ClusterKinds are the only kinds that a manifest may hold.
// The operator's permissions and watches cover exactly these.
var (
	NamespacedKinds = []schema.GroupVersionKind{
		DaemonSet,
		Deployment,
		ConfigMap,
		kind("v1", "Secret"),
		kind("v1", "Service"),
		kind("v1", "ServiceAccount"),
	}
	ClusterKinds = []schema.GroupVersionKind{
		apply.CRD.WithVersion("v1"),
		APIService,
		kind("rbac.authorization.k8s.io/v1", "ClusterRole"),
		kind("rbac.authorization.k8s.io/v1", "ClusterRoleBinding"),
		kind("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"),
		kind("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"),
	}
)

var kind = schema.FromAPIVersionAndKind

// AgentKey returns the key of the agents' DaemonSet in a namespace.
func AgentKey(namespace string) apply.Key {
	return apply.Key{GroupKind: DaemonSet.GroupKind(), Namespace: namespace, Name: AgentName}
}

// ControllerKey returns the key of the controller's Deployment in a namespace.
func ControllerKey(namespace string) apply.Key {
	return apply.Key{GroupKind: Deployment.GroupKind(), Namespace: namespace, Name: ControllerName}
}

// ConfigKey returns the key of antrea-config in a namespace.
func ConfigKey(namespace string) apply.Key {
	return apply.Key{GroupKind: ConfigMap.GroupKind(), Namespace: namespace, Name: ConfigName}
}

// IsAgent reports whether a key is that of the agents' DaemonSet, in any namespace.
func IsAgent(key apply.Key) bool { return key == AgentKey(key.Namespace) }

// IsController reports whether a key is that of the controller's Deployment, in any namespace.
func IsController(key apply.Key) bool { return key == ControllerKey(key.Namespace) }

// IsConfig reports whether a key is that of antrea-config, in any namespace.
func IsConfig(key apply.Key) bool { return key == ConfigKey(key.Namespace) }

// Release is one manifest. Nothing may change it.
type Release struct {
	Fingerprint Fingerprint
	// Namespace holds all of the objects that have one.
	Namespace string

	Agent, Controller, Config *unstructured.Unstructured
	// Others holds the remaining objects, except those in keyObjectNames.
	Others []*unstructured.Unstructured
}

// keyObjectNames are the objects that hold keys: the stock one for IPsec, and those that Antrea creates for itself.
var keyObjectNames = []string{
	IPsecName, "antrea-ca", "antrea-ipsec-ca", "antrea-cluster-identity", "antrea-controller-tls",
	"antrea-memberlist-keys",
}

// Parse reads a manifest.
func Parse(content []byte) (*Release, error) {
	documents, err := manifest.Decode("the manifest", content)
	if err != nil {
		return nil, err
	}
	r := &Release{Namespace: DefaultNamespace}
	for _, document := range documents {
		if key := apply.KeyOf(document.Object); IsAgent(key) && key.Namespace != "" {
			r.Namespace = key.Namespace
		}
	}
	for _, document := range documents {
		object, key := document.Object, apply.KeyOf(document.Object)
		switch namespaced := slices.Contains(NamespacedKinds, object.GroupVersionKind()); {
		case !namespaced && !slices.Contains(ClusterKinds, object.GroupVersionKind()):
			return nil, document.Errorf("%s in %s is not a kind that Antrea's manifests have", key, object.GetAPIVersion())
		case namespaced && key.Namespace != r.Namespace:
			return nil, document.Errorf("%s is not in %s", key, r.Namespace)
		case IsAgent(key):
			r.Agent = object
		case IsController(key):
			r.Controller = object
		case IsConfig(key):
			r.Config = object
		case !namespaced:
			object.SetNamespace("")
			r.Others = append(r.Others, object)
		case !slices.Contains(keyObjectNames, key.Name):
			r.Others = append(r.Others, object)
		}
	}
	if r.Agent == nil || r.Controller == nil || r.Config == nil {
		return nil, fmt.Errorf("the manifest is not Antrea's, which has %s, %s and %s",
			AgentKey(r.Namespace), ControllerKey(r.Namespace), ConfigKey(r.Namespace))
	}
	if slices.Contains([]string{r.File(AgentFile), r.File(ControllerFile), r.File(CNIFile)}, "") {
		return nil, fmt.Errorf("the manifest's %s lacks one of %s, %s and %s",
			ConfigName, AgentFile, ControllerFile, CNIFile)
	}
	r.Fingerprint = r.fingerprint()
	return r, nil
}

// File returns one of the release's own config files.
func (r *Release) File(name string) string {
	text, _, _ := unstructured.NestedString(r.Config.Object, "data", name)
	return text
}

// Convert copies between two types that are the same in JSON.
func Convert[To, From any](from From) (to To, err error) {
	encoded, err := json.Marshal(from)
	if err != nil {
		return to, err
	}
	err = json.Unmarshal(encoded, &to)
	return to, err
}
