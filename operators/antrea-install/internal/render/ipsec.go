package render

import (
	"encoding/base64"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
)

const (
	// KeyAnnotation on an agent's pod stands for its IPsec key. Only a change of the key adds it.
	KeyAnnotation = "checksum/pre-shared-key"
	// SaltName names the Secret whose random SaltKey goes into every digest of the IPsec key.
	// It lies beside the key, so a digest tells nothing to anyone who may not read the Secrets there.
	SaltName = "antrea-install-ipsec-salt"
	// SaltKey is the key of that Secret's one value.
	SaltKey = "salt"
	// ChartKeyChecksum is the annotation in which Antrea's chart puts an unsalted hash of the IPsec key.
	// A weak key can be guessed from it, and from any digest that includes it.
	ChartKeyChecksum = "checksum/ipsec-secret"
)

// UsesPreSharedKey reports whether the agents authenticate their tunnels with the key in the Secret antrea-ipsec.
func (in *Install) UsesPreSharedKey() bool {
	agent := in.Network.Agent
	return agent.Mode(config.KeyEncryption) == "ipsec" && agent.Mode("ipsec.authenticationMode") != "cert"
}

// hasOtherKeyChecksum reports whether running agents carry a ChartKeyChecksum that the install does not give them.
func (in *Install) hasOtherKeyChecksum(running corev1.PodTemplateSpec) bool {
	checksum := running.Annotations[ChartKeyChecksum]
	return checksum != "" && checksum != podMetadataOf(in.agent.Spec.Template).annotations[ChartKeyChecksum]
}

// leaveKeyChecksum removes the release's ChartKeyChecksum from the agents' manifest, so that the live one stays.
// It must stay through later changes too: a revert could not put it back, and would then restart every agent.
func (in *Install) leaveKeyChecksum(agents *unstructured.Unstructured) {
	path := []string{"spec", "template", "metadata", "annotations", ChartKeyChecksum}
	own, _, _ := unstructured.NestedString(in.release.Agent.Object, path...)
	if rendered, _, _ := unstructured.NestedString(agents.Object, path...); rendered == own {
		unstructured.RemoveNestedField(agents.Object, path...)
	}
}

// SaltSecret returns the Secret that holds a salt.
func (in *Install) SaltSecret(salt []byte) (*unstructured.Unstructured, error) {
	return in.markOwned(&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "v1",
		"kind":       "Secret",
		"metadata":   map[string]any{"namespace": in.Namespace(), "name": SaltName},
		"data":       map[string]any{SaltKey: base64.StdEncoding.EncodeToString(salt)},
	}})
}
