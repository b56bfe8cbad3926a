package offline

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

func TestDecodeNamesTheField(t *testing.T) {
	g := NewWithT(t)
	for spec, want := range map[string]string{
		"antreaAgentConfig: {packetInRate: 1}": "spec.antreaAgentConfig must be text (quote it",
		`linkMTU: "1460"`:                      "spec.linkMTU must be a whole number of at most 32 bits, not text",
		"linkMTU: 1460.5":                      "spec.linkMTU must be a whole number of at most 32 bits, not 1460.5",
		"release: {version: 2.7}":              "spec.release.version must be text",
		"release: [a]":                         "spec.release must be a section, not a list",
		"overrides: Downgrade":                 "spec.overrides must be a list, not text",
		"rollouts: {}":                         `unknown field "spec.rollouts"`,

		"agent: {tolerations: [{key: a}, {value: true}]}":  "spec.agent.tolerations[1].value must be text",
		"agent: {resources: {ovs: {limits: {cpu: lots}}}}": "spec.agent.resources.ovs.limits.cpu: quantities must",
		"rollout: {maxUnavailable: [1]}":                   "spec.rollout.maxUnavailable must be",
	} {
		var object unstructured.Unstructured
		g.Expect(yaml.Unmarshal([]byte("spec: {"+spec+"}"), &object.Object)).To(Succeed())
		g.Expect(decode(&object, &v1.AntreaInstall{}, true)).To(MatchError(HavePrefix(want)))
	}
}
