package charts_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const (
	provider           = "capz-machinepool"
	capzGroup          = "infrastructure.cluster.x-k8s.io"
	aggregateToManager = "cluster.x-k8s.io/aggregate-to-manager"
)

func TestProviderWritesCAPZsCRDsOnlyWhenTold(t *testing.T) {
	c := chart{NewWithT(t), t, provider}
	crds := func(values string) []apiextensionsv1.CustomResourceDefinition {
		return ofKind[apiextensionsv1.CustomResourceDefinition](c, c.render(values), "CustomResourceDefinition")
	}
	c.Expect(crds("")).To(HaveEach(HaveField("Spec.Group", "azure.microoperators.io")))
	_, err := c.template("apiGroup: " + capzGroup)
	c.Expect(err).To(MatchError(ContainSubstring("crds.takeOver=true")))
	c.Expect(crds("{crds: {enabled: false}, apiGroup: " + capzGroup + "}")).To(BeEmpty())

	const told = "{crds: {takeOver: true}, apiGroup: " + capzGroup + "}"
	c.Expect(crds(told)).
		To(HaveEach(And(HaveField("Spec.Group", capzGroup), HaveField("Name", HaveSuffix("."+capzGroup)))))
	for _, role := range ofKind[rbacv1.ClusterRole](c, c.render(told), "ClusterRole") {
		c.Expect(role.Rules).To(HaveEach(HaveField("APIGroups", Not(ContainElement("azure.microoperators.io")))))
	}
}

func TestProviderGivesClusterAPINoAccessToIdentities(t *testing.T) {
	c := chart{NewWithT(t), t, provider}
	objects := c.render("")
	var aggregated []rbacv1.ClusterRole
	c.Expect(ofKind[rbacv1.ClusterRole](c, objects, "ClusterRole")).
		To(ContainElement(HaveField("Labels", HaveKeyWithValue(aggregateToManager, "true")), &aggregated))
	c.Expect(aggregated).
		To(ConsistOf(HaveField("Rules", HaveEach(HaveField("Resources", Not(ContainElement("azureclusteridentities")))))))
	c.Expect(ofKind[rbacv1.ClusterRoleBinding](c, objects, "ClusterRoleBinding")).
		To(HaveEach(HaveField("RoleRef.Name", Not(Equal(aggregated[0].Name)))))
}

func TestProviderProjectsItsOwnToken(t *testing.T) {
	c := chart{NewWithT(t), t, provider}
	pod := ofKind[appsv1.Deployment](c, c.render(""), "Deployment")[0].Spec.Template.Spec
	token := pod.Volumes[0].Projected.Sources[0].ServiceAccountToken
	c.Expect(token.Audience).To(Equal("api://AzureADTokenExchange"))
	c.Expect(pod.Containers[0].VolumeMounts[0].MountPath + "/" + token.Path).
		To(Equal("/var/run/secrets/azure/tokens/azure-identity-token"))
}
