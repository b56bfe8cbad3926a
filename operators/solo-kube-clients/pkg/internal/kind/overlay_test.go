package kind_test

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
)

type Route struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              routeSpec `json:"spec"`
}

type routeSpec struct {
	Host    string            `json:"host,omitempty"`
	Weight  int               `json:"weight"`
	Headers map[string]string `json:"headers,omitempty"`
	Rules   []rule            `json:"rules,omitempty"`
}

type rule struct {
	Name string `json:"name,omitempty"`
	Port int    `json:"port,omitempty"`
}

// overlaid returns the spec that is stored after a write, as JSON.
func overlaid(g *WithT, storedSpec, desiredSpec string) ([]byte, error) {
	k, err := kind.New[*Route](schema.GroupVersionResource{Version: "v1", Resource: "routes"}, kind.Namespaced)
	g.Expect(err).NotTo(HaveOccurred())
	data, err := yaml.YAMLToJSON([]byte("spec: " + storedSpec))
	g.Expect(err).NotTo(HaveOccurred())
	stored, err := k.DecodeStored(data)
	g.Expect(err).NotTo(HaveOccurred())
	var route Route
	g.Expect(yaml.UnmarshalStrict([]byte(desiredSpec), &route.Spec)).To(Succeed())
	desired, err := k.Encode(&route)
	g.Expect(err).NotTo(HaveOccurred())
	result, err := stored.Overlay(desired)
	if err != nil {
		return nil, err
	}
	return json.Marshal(result.Object["spec"])
}

func TestOverlayKeepsWhatTheTypeLacks(t *testing.T) {
	for name, test := range map[string]struct{ stored, desired, want string }{
		"a changed field": {"{host: a, extra: 1}", "{host: b}", "{host: b, extra: 1}"},
		"a cleared field": {"{host: a, weight: 2, extra: {deep: 1}}", "{}", "{weight: 0, extra: {deep: 1}}"},
		"a removed key":   {"{headers: {a: b, c: d}, extra: 1}", "{headers: {a: b}}", "{headers: {a: b}, extra: 1}"},
		"an edited item": {
			"{rules: [{port: 1, extra: a}, {port: 2, extra: b}]}", "{rules: [{port: 1}, {port: 3}]}",
			"{rules: [{port: 1, extra: a}, {port: 3, extra: b}]}",
		},
		"a removed item": {
			"{rules: [{port: 1, extra: a}, {port: 2, extra: b}]}", "{rules: [{port: 2}]}", "{rules: [{port: 2, extra: b}]}",
		},
		"an added item": {
			"{rules: [{port: 1, extra: a}]}", "{rules: [{port: 9}, {port: 1}]}", "{rules: [{port: 9}, {port: 1, extra: a}]}",
		},
		"named items that move and change": {
			"{rules: [{name: a, extra: a}, {name: b, extra: b}]}", "{rules: [{name: b, port: 1}, {name: c}]}",
			"{rules: [{name: b, port: 1, extra: b}, {name: c}]}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			g.Expect(overlaid(g, test.stored, test.desired)).To(MatchYAML(test.want))
		})
	}
}

func TestOverlayRefusesToGuessWhichItemWasEdited(t *testing.T) {
	g := NewWithT(t)
	_, err := overlaid(g, "{rules: [{port: 1, extra: a}, {port: 2, extra: b}]}", "{rules: [{port: 3}]}")
	g.Expect(err).To(MatchError(HavePrefix(".spec.rules[0] has fields that the Go type lacks")))
}
