package charts_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/microoperators/microoperators/e2e/lab"
)

func healthChecks(g Gomega) map[string]string {
	var patch corev1.ConfigMap
	content, err := os.ReadFile(lab.Path("tools", "chart", "argocd-health.yaml"))
	g.Expect(errors.Join(err, yaml.UnmarshalStrict(content, &patch))).To(Succeed())
	return patch.Data
}

func TestEveryKindWithConditionsHasAHealthCheck(t *testing.T) {
	forEachChart(t, func(c chart) {
		values := map[string]string{"psc": "crds: {takeOver: true}"}[c.name]
		crds := ofKind[apiextensionsv1.CustomResourceDefinition](c, c.render(values), "CustomResourceDefinition")
		for _, crd := range crds {
			status := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
			if _, hasConditions := status.Properties["conditions"]; hasConditions {
				key := "resource.customizations.health." + crd.Spec.Group + "_" + crd.Spec.Names.Kind
				c.Expect(healthChecks(c)).To(HaveKey(key))
			}
		}
	})
}

// TestHealth runs the script in Argo CD's own interpreter.
func TestHealth(t *testing.T) {
	g := NewWithT(t)
	status := func(conditions ...string) string {
		for i, condition := range conditions {
			var name, value, generation string
			g.Expect(fmt.Sscan(condition, &name, &value, &generation)).To(Equal(3))
			conditions[i] = fmt.Sprintf("{type = %q, status = %q, observedGeneration = %s, message = 'of %[1]s'}", name,
				value, generation)
		}
		return "{conditions = {" + strings.Join(conditions, ", ") + "}}"
	}
	for given, want := range map[string]string{
		"nil":                  "Progressing: Waiting for the operator",
		"{}":                   "Progressing: Waiting for the operator",
		status("Ready True 1"): "Progressing: Waiting for the operator",
		status("Ready True 2"): "Healthy: of Ready",
		status("Ready False 2", "Reconciling True 2"): "Progressing: of Ready",
		status("Ready False 2", "Stalled True 2"):     "Degraded: of Stalled",
		status("Ready False 2", "Degraded True 2"):    "Degraded: of Degraded",
		status("Ready True 2", "Paused False 2"):      "Healthy: of Ready",
		status("Ready True 1", "Paused True 2"):       "Suspended: of Paused",
	} {
		for kind, script := range healthChecks(g) {
			interpreter := lua.NewState()
			g.Expect(interpreter.DoString("obj = {metadata = {generation = 2}, status = " + given + "}\n" + script)).
				To(Succeed())
			health := interpreter.ToTable(-1)
			g.Expect(fmt.Sprint(health.RawGetString("status"), ": ", health.RawGetString("message"))).
				To(Equal(want), "%s with %s", kind, given)
			interpreter.Close()
		}
	}
}
