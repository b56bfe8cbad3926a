package release

import (
	"encoding/json"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/common/apply"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
)

// Fingerprint recognises a manifest that was saved again or edited. A part that is not known is "". It is stored.
type Fingerprint struct {
	// Outline stands for the objects' names, the roles' rules and the config keys. Each minor release has its own,
	// which survives changes to pods and to config values.
	Outline string `json:"outline,omitempty"`
	// Content stands for everything but formatting, comments, order and the images' repositories.
	Content string `json:"content,omitempty"`
}

// String returns the form that ParseFingerprint reads.
func (f Fingerprint) String() string { return f.Outline + "-" + f.Content }

// ParseFingerprint returns the zero Fingerprint for "".
func ParseFingerprint(text string) Fingerprint {
	outline, content, _ := strings.Cut(text, "-")
	return Fingerprint{Outline: outline, Content: content}
}

// OutlineOf returns the Outline of a manifest's objects, or of those in a cluster. files is the config's data.
func OutlineOf(objects []*unstructured.Unstructured, files map[string]string) string {
	parts := map[string]any{}
	for _, object := range objects {
		key := apply.KeyOf(object)
		if IsAgent(key) || IsController(key) || IsConfig(key) {
			continue
		}
		// A release has the same outline in every namespace.
		if key.Namespace != "" {
			key.Namespace = DefaultNamespace
		}
		parts[key.String()] = rulesOf(object)
	}
	for _, name := range []string{AgentFile, ControllerFile} {
		file, _ := config.Parse(files[name]) // A file that cannot be read is refused later.
		parts[name] = file.Keys()
	}
	return ShortDigest(parts)
}

// rulesOf returns nil for an aggregated role, whose rules are the control plane's.
func rulesOf(object *unstructured.Unstructured) []rbacv1.PolicyRule {
	if object.GetKind() != "ClusterRole" || object.Object["aggregationRule"] != nil {
		return nil
	}
	role, _ := Convert[rbacv1.ClusterRole](object) // The API server refuses one that cannot be read.
	return role.Rules
}

func (r *Release) fingerprint() Fingerprint {
	files := map[string]string{AgentFile: r.File(AgentFile), ControllerFile: r.File(ControllerFile)}
	parts := map[string]any{}
	for name, text := range files {
		file, _ := config.Parse(text) // A file that cannot be read is refused later.
		parts[name] = file.Values()
	}
	parts[CNIFile], _ = config.CanonicalCNI(r.File(CNIFile))
	for _, object := range append([]*unstructured.Unstructured{r.Agent, r.Controller}, r.Others...) {
		parts[apply.KeyOf(object).String()] = withoutRepositories(object)
	}
	outline := OutlineOf(r.Others, files)
	return Fingerprint{Outline: outline, Content: ShortDigest([]any{outline, parts})}
}

// withoutRepositories keeps only the version of each image, which is all that some patch releases change.
func withoutRepositories(object *unstructured.Unstructured) *unstructured.Unstructured {
	if object.GroupVersionKind() != DaemonSet && object.GroupVersionKind() != Deployment {
		return object
	}
	object = object.DeepCopy()
	for _, field := range []string{"initContainers", "containers"} {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "template", "spec", field)
		containers, _ := value.([]any)
		for _, item := range containers {
			container, _ := item.(map[string]any)
			if image, hasImage := container["image"].(string); hasImage {
				container["image"] = VersionOfImage(image).String()
			}
		}
	}
	return object
}

// ShortDigest returns a digest of a value's JSON.
func ShortDigest[T any](value T) string {
	encoded, _ := json.Marshal(value) // These are JSON's own types.
	return Digest(encoded)[:16]
}
