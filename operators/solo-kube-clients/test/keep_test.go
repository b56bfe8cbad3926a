package test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

func TestPruningKeepsClaimsAndVolumesUnlessTold(t *testing.T) {
	test(t, func(e *environment) {
		data, disk := Claim("data", "fast"), Volume("disk", "/a")
		database := strings.NewReplacer("Deployment", "StatefulSet", "replicas: 1", "replicas: 0, "+
			"persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}, volumeClaimTemplates: ["+data+"]",
		).Replace(Deployment("database", ""))
		e.Expect(e.sync(Documents(stays, data, disk, database))).To(Prints("4 created"))
		e.expectNoWrite(
			func() { e.Expect(e.sync(stays)).To(Prints("3 kept", "--prune-volumes would delete it, and its data")) })
		e.Expect(e.sync(stays, "--prune-volumes")).To(Prints("3 pruned"))
		e.Expect(e.exists(data) || e.exists(disk)).To(BeFalse())
	})
}

func TestPruningKeepsWhatOtherToolsWereToldToKeep(t *testing.T) {
	test(t, func(e *environment) {
		byHand := ConfigMap("by-hand")
		marked := []string{
			byHand,
			Annotated(Claim("helm", "fast"), HelmKeep),
			Annotated(ConfigMap("flux"), "kustomize.toolkit.fluxcd.io/prune: disabled"),
			WithMetadata(ConfigMap("flux-label"), "labels: {kustomize.toolkit.fluxcd.io/prune: Disabled}"),
			Annotated(ConfigMap("argo"), "argocd.argoproj.io/sync-options: 'ServerSideApply=true, Prune=false'"),
			Annotated(ConfigMap("kapp"), "kapp.k14s.io/delete-strategy: orphan"),
		}
		input := Documents(
			append(marked, stays, Annotated(ConfigMap("goes"), "argocd.argoproj.io/sync-options: Replace=true"))...)
		e.Expect(e.sync(input)).To(Prints("8 created"))
		e.edit(byHand, "kubectl-edit", "metadata: {labels: {drift: a}, annotations: {"+HelmKeep+"}}")
		e.Expect(e.sync(input)).To(Prints("1 configured"))
		e.expectNoWrite(func() { e.Expect(e.sync(input)).To(Prints("8 unchanged")) })

		e.Expect(e.sync(stays, "--prune-volumes", "--max-prune=100%")).To(Prints("1 pruned, 6 released"))
		e.expectNoWrite(func() { e.Expect(e.sync(stays)).To(Prints("1 unchanged")) })
		for _, manifest := range marked {
			e.Expect(e.live(manifest)).
				To(And(HaveField("GetDeletionTimestamp()", BeNil()), HaveField("GetLabels()", Not(HaveKey(PartOf)))))
		}
	})
}

func TestPruningKeepsANamespaceOrCRDThatHoldsAnObjectToKeep(t *testing.T) {
	test(t, func(e *environment) {
		withMark, withClaim := "marked", "claimed"
		crd, widget := Widgets("g")
		released := InNamespace(withMark, Annotated(ConfigMap("released"), HelmKeep))
		containers := Documents(stays, Namespace(withMark), Namespace(withClaim), crd)
		e.Expect(e.sync(Documents(containers, released, widget("w", "")))).To(Prints("6 created"))
		e.Expect(e.sync(containers)).To(Prints("1 pruned, 1 released"))
		e.create(InNamespace(withClaim, Claim("data", "fast")))
		e.create(Annotated(widget("theirs", ""), HelmKeep))

		e.Expect(e.sync(stays, "--prune-namespaces", "--prune-crds")).To(Prints("3 kept",
			"ConfigMap "+withMark+"/released would go with it", "/data would go with it", "/theirs would go with it"))
		e.Expect(e.sync(stays, "--prune-namespaces", "--prune-crds", "--prune-volumes")).
			To(Prints(withClaim+" pruned", "2 kept"))
		e.Expect(e.exists(released) && e.exists(crd)).To(BeTrue())
	})
}

func TestPruningKeepsTheOwnerOfAClaimAndItsCRD(t *testing.T) {
	test(t, func(e *environment) {
		crd, widget := Widgets("g")
		database, data := widget("database", ""), stub(Claim("data", "fast"))
		e.Expect(e.sync(Documents(stays, crd, database, widget("other", "")))).To(Prints("4 created"))
		owner := must(e.live(database))
		data.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())})
		e.Expect(e.client.Create(e.ctx, data)).To(Succeed())

		e.Expect(e.sync(stays, "--prune-crds")).
			To(Prints("other pruned", "2 kept", "/data would go with it; --prune-volumes"))
		// Holding the CRD for an owner outside the set.
		e.edit(database, "kubectl-label", "metadata: {labels: {"+PartOf+": null}}")
		e.Expect(e.sync(stays, "--prune-crds")).To(Prints("1 kept", "/data would go with it"))
		e.Expect(e.sync(stays, "--prune-crds", "--prune-volumes")).To(Prints("1 pruned"))
	})
}

func TestAnUnknownAnnotationValueStopsTheSync(t *testing.T) {
	test(t, func(e *environment) {
		marked := ConfigMap("marked")
		e.Expect(e.sync(Documents(stays, marked))).To(Prints("2 created"))
		e.expectNoWrite(func() {
			e.Expect(e.sync(Annotated(stays, "microoperators.io/prune: 'False'"))).
				To(Fails("stdin:1", `microoperators.io/prune is "False"`))
			e.Expect(e.sync(Annotated(stays, "microoperators.io/replace: 'yes'"))).
				To(Fails(`microoperators.io/replace is "yes"`))
			e.edit(marked, "kubectl-annotate", "metadata: {annotations: {microoperators.io/prune: disabled}}")
			e.Expect(e.sync(Documents(stays, marked))).To(Fails(`/marked in the cluster: the annotation`))
			e.Expect(e.sync(stays)).To(Fails(`/marked in the cluster: the annotation`))
		})
	})
}

func TestAMarkSetByHandKeepsTheObjectAndItsNamespace(t *testing.T) {
	test(t, func(e *environment) {
		name := "shelter"
		crd, widget := Widgets("g")
		marked := WithMetadata(ConfigMap("marked"), "namespace: "+name)
		input := Documents(stays, Namespace(name), marked, crd, widget("w", ""))
		e.Expect(e.sync(input)).To(Prints("5 created"))
		e.edit(marked, "kubectl-annotate", "metadata: {annotations: {microoperators.io/prune: 'false'}}")
		e.Expect(e.sync(input)).To(Prints("1 configured"))
		e.Expect(e.sync(input)).To(Prints("5 unchanged"))
		e.Expect(e.sync(stays, "--prune-namespaces", "--prune-crds", "--wait")).
			To(Prints("2 pruned, 2 released", "all ready"))
		e.Expect(e.exists(marked) && e.exists(Namespace(name))).To(BeTrue())
	})
}

// flux2#4570
func TestSystemNamespacesTheSetsOwnAndMarkedObjectsAreReleased(t *testing.T) {
	test(t, func(e *environment) {
		e.create(Namespace("kube-node-lease"))
		precious := []string{
			Namespace("default"),
			Namespace("kube-node-lease"),
			Namespace(here),
			WithMetadata(ConfigMap("marked"), "annotations: {microoperators.io/prune: 'false'}"),
		}
		e.Expect(e.sync(Documents(append(precious, stays)...))).To(Prints("2 created, 3 configured"))
		e.Expect(e.sync(stays, "--prune-namespaces")).To(Prints("4 released"))
		for _, manifest := range precious {
			e.Expect(e.live(manifest)).
				To(And(HaveField("GetDeletionTimestamp()", BeNil()), HaveField("GetLabels()", Not(HaveKey(PartOf)))))
		}
	})
}
