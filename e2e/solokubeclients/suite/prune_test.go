package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("Pruning", func() {
	stays := configMap("stays")

	It("spares an object to which a controller has copied the set's label", Label("kc#192"), func() {
		Expect(sync(stays)).To(prints("1 created"))
		child := stub(configMap("child"))
		child.SetLabels(Must(live(stays)).GetLabels())
		Expect(cluster.Create(ctx, child, client.FieldOwner("some-operator"))).To(Succeed())
		expectNoWrite(func() { Expect(sync(stays)).To(prints("1 unchanged")) })
	})

	It("reaches the last object of a kind or a namespace, even after a sync that did not prune", Label("kubectl#555"), func() {
		far := withMetadata(job("far", "a", ""), "namespace: "+newNamespace())
		Expect(sync(documents(stays, far))).To(prints("2 created"))
		pods := func() ([]corev1.Pod, error) {
			var list corev1.PodList
			err := cluster.List(ctx, &list, client.InNamespace(stub(far).GetNamespace()))
			return list.Items, err
		}
		Eventually(pods).ShouldNot(BeEmpty())
		expectNoWrite(func() { Expect(sync(stays, "--prune=false")).To(prints("1 unchanged")) })
		Expect(sync(stays, "--wait")).To(prints("Job " + stub(far).GetNamespace() + "/far pruned"))
		Eventually(pods).Should(BeEmpty())
		Expect(live(parent)).To(HaveField("GetAnnotations()", And(
			HaveKeyWithValue("applyset.kubernetes.io/contains-group-kinds", "ConfigMap"), HaveKeyWithValue("applyset.kubernetes.io/additional-namespaces", ""))))
	})

	It("never leaves the set", Label("k8s#66430"), func() {
		ours, theirs := unique("ours"), unique("theirs")
		Expect(sync(documents(namespace(theirs), configMap("theirs")), "--applyset", "other")).To(prints("2 created"))
		Expect(sync(documents(namespace(ours), stays))).To(prints("2 created"))
		Expect(writesOf(user, func() { Expect(sync(stays, "--prune-namespaces")).To(prints("1 pruned")) })).
			To(ConsistOf(HavePrefix("delete namespaces "+ours+"/"+ours), HavePrefix("patch secrets")))
	})

	It("is shown by diff and a dry run, which do none of it", Label("k8s#35222"), func() {
		Expect(sync(documents(stays, configMap("goes")))).To(prints("2 created"))
		expectNoWrite(func() {
			Expect(diff(stays)).To(differs("--- ConfigMap " + here + "/goes (live)\n+++ /dev/null"))
			Expect(diff(stays, "--prune=false")).To(Equal(outcome{}))
			Expect(sync(stays, "--dry-run")).To(prints("goes pruned (server dry run)"))
			Expect(sync(stays, "--dry-run=client")).To(prints("goes pruned (client dry run)"))
		})
		Expect(sync(stays)).To(prints("goes pruned\n1 pruned, 1 unchanged"))
	})

	It("refuses an input that is empty or cut short, unless told", Label("kc#187"), func() {
		var many []string
		for i := range 20 {
			many = append(many, configMap(fmt.Sprint("c", i)))
		}
		Expect(sync(documents(many...))).To(prints("20 created"))
		expectNoWrite(func() {
			Expect(sync("# nothing\n")).To(fails("has no objects", "--allow-empty"))
			Expect(sync(documents(append(many[:9:9], stays)...))).To(fails("11 of the set's 20 objects", "--max-prune=11"))
			Expect(sync(documents(many[:18]...), "--max-prune=1")).To(fails("the limit is 1"))
			Expect(sync("", "--allow-empty", "--max-prune=95%")).To(fails("the limit is 19"))
		})
		Expect(sync(documents(many[:9]...), "--max-prune=11")).To(prints("11 pruned"))
		Expect(sync("", "--allow-empty")).To(prints("9 pruned"))
	})

	It("deletes Namespaces and CRDs only when asked, and not while the input has objects in them", func() {
		name := unique("doomed")
		crd, widget := widgets()
		inside := withMetadata(widget("w", ""), "namespace: "+name)
		Expect(sync(documents(stays, namespace(name), crd, inside))).To(prints("4 created"))
		expectNoWrite(func() {
			Expect(sync(documents(stays, inside), "--prune-namespaces", "--prune-crds")).To(prints("2 kept", "would go with it"))
		})
		Expect(sync(stays)).To(prints("1 pruned, 2 kept", "--prune-namespaces would delete it", "--prune-crds would delete it"))
		Expect(diff(stays)).To(ends(0, "Stderr", "would be kept"))
		Expect(sync(stays, "--prune-crds", "--wait")).To(prints("1 pruned, 1 kept"))
		Expect(sync(stays, "--prune-namespaces")).To(prints("1 pruned, 1 unchanged"))
		Expect(exists(crd) || exists(namespace(name))).To(BeFalse())
	})

	It("honours a mark that was set by hand, and spares what holds the marked object", func() {
		name := unique("shelter")
		crd, widget := widgets()
		marked := withMetadata(configMap("marked"), "namespace: "+name)
		input := documents(stays, namespace(name), marked, crd, widget("w", ""))
		Expect(sync(input)).To(prints("5 created"))
		edit(marked, "kubectl-annotate", "metadata: {annotations: {microoperators.io/prune: 'false'}}")
		Expect(sync(input)).To(prints("1 configured"))
		Expect(sync(input)).To(prints("5 unchanged"))
		Expect(sync(stays, "--prune-namespaces", "--prune-crds", "--wait")).To(prints("2 pruned, 2 released", "all ready"))
		Expect(exists(marked) && exists(namespace(name))).To(BeTrue())
	})

	It("lets go of the system's namespaces, the set's own, and what is marked", Label("flux2#4570"), func() {
		precious := []string{namespace("default"), namespace("kube-node-lease"), namespace(here), withMetadata(configMap("marked"), "annotations: {microoperators.io/prune: 'false'}")}
		Expect(sync(documents(append(precious, stays)...))).To(prints("2 created, 3 configured"))
		Expect(sync(stays, "--prune-namespaces")).To(prints("4 released"))
		for _, manifest := range precious {
			Expect(live(manifest)).To(And(HaveField("GetDeletionTimestamp()", BeNil()), HaveField("GetLabels()", Not(HaveKey(partOf)))))
		}
	})
})
