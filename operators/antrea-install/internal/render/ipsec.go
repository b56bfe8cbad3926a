package render

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/microoperators/microoperators/operators/antrea-install/internal/config"
)

const (
	// KeyAnnotation on an agent's pod stands for its IPsec key. Only a change of the key adds it.
	KeyAnnotation = "checksum/pre-shared-key"
	// SaltName names the Secret whose random SaltKey goes into every digest of the IPsec key.
	// It lies beside the key, so a digest tells nothing to anyone who may not read the Secrets there.
	SaltName = "antrea-install-ipsec-salt"
	SaltKey  = "salt"
)

// UsesPreSharedKey reports whether the agents authenticate their tunnels with the key in the Secret antrea-ipsec.
func (in *Install) UsesPreSharedKey() bool {
	agent := in.Network.Agent
	return agent.Mode(config.KeyEncryption) == "ipsec" && agent.Mode("ipsec.authenticationMode") != "cert"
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
