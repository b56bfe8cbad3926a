package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/e2e/antreainstall/antreatest"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("Antrea in another namespace", func() {
	const namespace = "elsewhere"
	const extras = `
---
{apiVersion: v1, kind: Secret, metadata: {name: antctl-service-account-token, namespace: kube-system}}
---
{apiVersion: v1, kind: Service, metadata: {name: antrea, namespace: kube-system}, spec: {ports: [{port: 443}]}}
`

	It("is installed, changed and repaired with the chart's role, which reaches no other Secret there", func() {
		env := sharedEnvironment()
		env.kubectl("create namespace " + namespace)
		env.Namespace = namespace
		DeferCleanup(func() {
			env.Namespace = ""
			env.Delete(antreatest.Install())
			// A reconcile that is under way could otherwise create the workloads again.
			env.restart()
			env.kubectl("-n " + namespace + " delete daemonsets,deployments,serviceaccounts --all")
			Eventually(env.Pods).WithArguments(agent).Should(BeEmpty())
			Eventually(env.Pods).WithArguments(controller).Should(BeEmpty())
		})
		env.Create(env.Release("2.7.0", standIn+extras), "namespace: "+namespace)
		env.Await(ready())
		env.Change("agent: {containers: {antrea-agent: {env: [{name: GOGC, value: '50'}]}}}")
		Expect(env.Pods(agent)).To(And(HaveLen(nodes), HaveEach(And(
			HaveField("Namespace", namespace),
			HaveField("Spec.Containers", ConsistOf(HaveField("Env", ConsistOf(HaveField("Name", "GOGC")))))))))

		token := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "antctl-service-account-token"}}
		env.Delete(token)
		env.AwaitReconcile()
		Expect(env.Has(token)).To(BeTrue())
		Expect(env.operator.Denied()).To(BeEmpty())

		isAllowed := func(verb, group, resource, name string) bool {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: Must(env.operator.Writes())[0].User.Username,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace: namespace, Verb: verb, Group: group, Resource: resource, Name: name,
				},
			}}
			Expect(env.cluster.Create(ctx, review)).To(Succeed())
			return review.Status.Allowed
		}
		Expect(isAllowed("get", "", "secrets", token.Name)).To(BeTrue())
		Expect(isAllowed("get", "", "secrets", "mine")).To(BeFalse())
		Expect(isAllowed("list", "", "secrets", "")).To(BeFalse())
		Expect(isAllowed("patch", "", "services", "mine")).To(BeFalse())
		Expect(isAllowed("delete", "", "serviceaccounts", "mine")).To(BeFalse())
		Expect(isAllowed("patch", "apps", "daemonsets", "mine")).To(BeFalse())
	})
})
