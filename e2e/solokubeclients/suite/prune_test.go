package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var _ = Describe("Pruning", func() {
	stays := ConfigMap("stays")

	It("reaches the last object of a kind or a namespace, even after a sync that did not prune", Label("kubectl#555"),
		func() {
			far := WithMetadata(Job("far", "a", ""), "namespace: "+newNamespace())
			Expect(sync(Documents(stays, far))).To(Prints("2 created"))
			pods := func() ([]corev1.Pod, error) {
				var list corev1.PodList
				err := cluster.List(ctx, &list, client.InNamespace(stub(far).GetNamespace()))
				return list.Items, err
			}
			Eventually(pods).ShouldNot(BeEmpty())
			expectNoWrite(func() { Expect(sync(stays, "--prune=false")).To(Prints("1 unchanged")) })
			Expect(sync(stays, "--wait")).To(Prints("Job " + stub(far).GetNamespace() + "/far pruned"))
			Eventually(pods).Should(BeEmpty())
			Expect(live(Parent)).To(HaveField("GetAnnotations()", And(
				HaveKeyWithValue("applyset.kubernetes.io/contains-group-kinds", "ConfigMap"),
				HaveKeyWithValue("applyset.kubernetes.io/additional-namespaces", ""))))
		})

	It("deletes Namespaces and CRDs only when asked, and not while the input has objects in them", func() {
		name := unique("doomed")
		crd, widget := Widgets(unique("g"))
		inside := WithMetadata(widget("w", ""), "namespace: "+name)
		Expect(sync(Documents(stays, Namespace(name), crd, inside))).To(Prints("4 created"))
		expectNoWrite(func() {
			Expect(sync(Documents(stays, inside), "--prune-namespaces", "--prune-crds")).
				To(Prints("2 kept", "would go with it"))
		})
		Expect(sync(stays)).
			To(Prints("1 pruned, 2 kept", "--prune-namespaces would delete it", "--prune-crds would delete it"))
		Expect(diff(stays)).To(Warns(0, "would be kept"))
		Expect(sync(stays, "--prune-crds", "--wait")).To(Prints("1 pruned, 1 kept"))
		Expect(sync(stays, "--prune-namespaces")).To(Prints("1 pruned, 1 unchanged"))
		Expect(exists(crd) || exists(Namespace(name))).To(BeFalse())
	})
})
