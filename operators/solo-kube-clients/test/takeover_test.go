package test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/microoperators/microoperators/e2e/solokubeclients/solotest"
)

var shared = ConfigMap("shared")

func TestAnotherSetsObjectIsRefusedAndASyncNeedsNoSet(t *testing.T) {
	test(t, func(e *environment) {
		e.Expect(e.sync(ConfigMap("owned"))).To(Prints("1 created"))
		owner := fmt.Sprintf("ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owned, uid: %s, controller: true}]",
			must(e.live(ConfigMap("owned"))).GetUID())
		e.create(WithMetadata(ConfigMap("child"), owner))
		e.expectNoWrite(func() {
			e.Expect(e.sync(ConfigMap("child"))).To(Fails("is controlled by ConfigMap owned"))
			e.Expect(e.sync(ConfigMap("owned"), "--applyset", "configmaps/rival")).To(Fails("belongs to another set"))
			e.Expect(e.run(ConfigMap("owned"), "sync", "-f", "-", "-n", here)).To(Fails("belongs to another set"))
		})
		e.Expect(e.writesOf(user, func() {
			e.Expect(e.run(ConfigMap("free"), "sync", "-f", "-", "-n", here)).To(Prints("1 created"))
		})).To(HaveLen(1))
		e.Expect(e.run(ConfigMap("free"), "sync", "-f", "-", "-n", here)).To(Prints("1 unchanged"))
	})
}

func TestAFieldManagerOrARenderedLabelDoesNotMarkAnotherToolsObject(t *testing.T) {
	test(t, func(e *environment) {
		rendered := WithMetadata(shared, "labels: {app.kubernetes.io/managed-by: Helm, app.kubernetes.io/instance: a}")
		e.Expect(e.client.Create(e.ctx, stub(rendered), client.FieldOwner("helm"))).To(Succeed())
		e.Expect(e.sync(shared)).To(Prints("1 configured"))
	})
}

func TestAnotherToolsObjectIsRefusedUnlessTakenOver(t *testing.T) {
	for owner, metadata := range map[string]string{
		"Helm release billing":    "annotations: {meta.helm.sh/release-name: billing}",
		"Flux Kustomization apps": "labels: {kustomize.toolkit.fluxcd.io/name: apps}",
		"Argo CD":                 "annotations: {argocd.argoproj.io/tracking-id: 'a:/ConfigMap:b/shared'}",
	} {
		t.Run(owner, func(t *testing.T) {
			test(t, func(e *environment) {
				e.create(WithMetadata(shared, metadata))
				e.expectNoWrite(func() {
					e.Expect(e.sync(shared)).To(Fails(owner, "--take-over"))
					e.Expect(e.run(shared, "sync", "-f", "-", "-n", here)).To(Fails(owner))
				})
				e.Expect(e.sync(shared, "--take-over")).To(Prints("taken over from"))
				// Staying a member when its label is removed.
				e.edit(shared, "kubectl-label", "metadata: {labels: {"+PartOf+": null}}")
				e.Expect(e.sync(shared)).To(Prints("1 configured"))
				// Being refused again once it has been released.
				e.edit(shared, "kubectl-annotate", "metadata: {annotations: {"+HelmKeep+"}}")
				e.Expect(e.sync(ConfigMap("other"))).To(Prints("1 released"))
				e.Expect(e.sync(shared)).To(Fails(owner))
			})
		})
	}
}
