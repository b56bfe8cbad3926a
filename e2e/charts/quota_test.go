package charts_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
)

// GKE refuses a pod of a system priority class unless a quota in its namespace has that class as its scope.
func TestTheNetworkPluginHasAQuotaForItsPriorityClass(t *testing.T) {
	c := chart{NewWithT(t), t, networkPlugin}
	for values, class := range map[string]string{
		"": "system-cluster-critical",
		"priorityClassName: system-node-critical": "system-node-critical",
	} {
		c.Expect(ofKind[corev1.ResourceQuota](c, c.render(values), "ResourceQuota")).To(ConsistOf(And(
			HaveField("Namespace", "operators"),
			HaveField("Spec.Hard", HaveKey(corev1.ResourcePods)),
			HaveField("Spec.ScopeSelector.MatchExpressions", ConsistOf(corev1.ScopedResourceSelectorRequirement{
				ScopeName: corev1.ResourceQuotaScopePriorityClass,
				Operator:  corev1.ScopeSelectorOpIn,
				Values:    []string{class},
			})))))
	}
	for _, values := range []string{
		"priorityClassName: high", `priorityClassName: ""`, "resourceQuota: {enabled: false}",
	} {
		c.Expect(kinds(c.render(values))).NotTo(ContainElement("ResourceQuota"), values)
	}
}
