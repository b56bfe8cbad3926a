package test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	"github.com/microoperators/microoperators/e2e/capzmachinepool/capztest"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// poolWithPassword returns a settled pool in a Cluster of its own, which signs in as the namespace's service principal.
func poolWithPassword(
	h *capztest.Harness, cluster capz.Cluster, apiVersion, namespace string, replicas int32,
) capztest.Pool {
	h.T.Helper()
	network := &infrav1.AzureNetwork{ObjectMeta: capztest.Named(cluster.Namespace, capz.Network)}
	h.Edit(
		network,
		`spec: {identityRef: {apiVersion: %s, namespace: %s, name: %s}}`,
		apiVersion,
		namespace,
		capztest.PasswordName,
	)
	return h.NewPool(cluster, replicas, "").Created().AwaitSettled()
}

func finalizersOf(h *capztest.Harness, object *corev1.Secret) func() []string {
	return func() []string { return capztest.Fresh(h, object).Finalizers }
}

// An identity's Secret outlasts a scale set whose identity and network are deleted first.
func TestSecretOutlastsScaleSet(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := h.NewCluster()
		password := h.AddServicePrincipal(capztest.OurVersion, cluster.Namespace)
		p := poolWithPassword(h, cluster, capztest.OurVersion, cluster.Namespace, 1)

		network := &infrav1.AzureNetwork{ObjectMeta: capztest.Named(cluster.Namespace, capz.Network)}
		h.Delete(password, capztest.ServicePrincipal(cluster.Namespace), network)
		h.AwaitReason(p.Azure, "NetworkNotFound")
		h.Restart()
		h.Delete(p.Core)
		h.AwaitGone(p.Azure, password, capztest.ServicePrincipal(cluster.Namespace))
		h.Expect(p.VMs()).To(BeEmpty())
	})
}

// An identity's Secret is held only while an identity that is in use names it.
func TestSecretIsHeldOnlyWhileUsed(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		cluster := h.NewCluster()
		first := h.AddServicePrincipal(capztest.OurVersion, cluster.Namespace)
		p := poolWithPassword(h, cluster, capztest.OurVersion, cluster.Namespace, 0)
		h.Expect(finalizersOf(h, first)()).To(ConsistOf(infrav1.InUseFinalizer))

		second := h.AddPassword(cluster.Namespace, "rotated")
		h.Edit(capztest.ServicePrincipal(cluster.Namespace), `spec: {clientSecret: {name: rotated}}`)
		h.Eventually(finalizersOf(h, first)).Should(BeEmpty())
		h.Eventually(finalizersOf(h, second)).Should(ConsistOf(infrav1.InUseFinalizer))
		h.ExpectIdle(p.ID(), cluster.Namespace, "")

		h.Delete(p.Core)
		h.Eventually(finalizersOf(h, second)).Should(BeEmpty())
	})
}

// An identity's Secret is held for an identity of CAPZ's, which can allow copies too.
func TestSecretOfCAPZIdentityIsHeld(t *testing.T) {
	runBesideCAPZ(t, func(h *capztest.Harness) {
		home := h.Unique("admin")
		password := h.AddServicePrincipal(capztest.CAPZVersion, home)
		p := poolWithPassword(h, h.NewCluster(), capztest.CAPZVersion, home, 0)
		h.Expect(p.AzureJSON()).NotTo(ContainSubstring(capz.ClientSecret))
		h.Annotate(
			capz.Object(capz.CAPZ("AzureClusterIdentity"), home, capztest.PasswordName),
			infrav1.AllowSecretCopyAnnotation,
			"true",
		)
		h.Eventually(p.AzureJSON).Should(ContainSubstring(capz.ClientSecret))

		h.Delete(password)
		h.Restart()
		h.AwaitReads(p.ID(), 2)
		h.Expect(finalizersOf(h, password)()).To(ConsistOf(infrav1.InUseFinalizer))
		h.Delete(p.Core)
		h.AwaitGone(p.Azure, password)
	})
}

// An identity's Secret is released with the last user of an identity of CAPZ's, and not at the next resync.
func TestSecretOfCAPZIdentityIsReleased(t *testing.T) {
	runBesideCAPZ(t, func(h *capztest.Harness) {
		h.Restart("--sync-period=10m")
		home := h.Unique("admin")
		password := h.AddServicePrincipal(capztest.CAPZVersion, home)
		p := poolWithPassword(h, h.NewCluster(), capztest.CAPZVersion, home, 0)
		h.Expect(finalizersOf(h, password)()).To(ConsistOf(infrav1.InUseFinalizer))
		h.Delete(p.Core)
		h.Eventually(finalizersOf(h, password)).Should(BeEmpty())
	})
}

// An identity's Secret is released when clusterctl moves it, and where it arrives unused.
func TestSecretIsReleasedOnMove(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		const forMove = "clusterctl.cluster.x-k8s.io/delete-for-move"
		cluster := h.NewCluster()
		password := h.AddServicePrincipal(capztest.OurVersion, cluster.Namespace)
		p := poolWithPassword(h, cluster, capztest.OurVersion, cluster.Namespace, 0)

		arrived := capztest.Secret(cluster.Namespace, "arrived")
		arrived.Finalizers = capztest.Fresh(h, password).Finalizers
		h.Expect(arrived.Finalizers).NotTo(BeEmpty())
		h.Expect(h.Client.Create(ctx, arrived)).To(Succeed())
		h.Eventually(finalizersOf(h, arrived)).Should(BeEmpty())

		h.Annotate(password, forMove, "")
		h.Delete(password)
		h.AwaitGone(password)
		h.AddPassword(cluster.Namespace, capztest.PasswordName)
		p.AwaitSettled()
	})
}

// An identity's Secret lets deletions end after an identity of CAPZ's has gone.
func TestDeletionAfterCAPZIdentityHasGone(t *testing.T) {
	runBesideCAPZ(t, func(h *capztest.Harness) {
		home := h.Unique("admin")
		password := h.AddServicePrincipal(capztest.CAPZVersion, home)
		k := h.NewAKS().Create("")
		h.Edit(
			k.Plane(),
			`spec: {identityRef: {apiVersion: %s, namespace: %s, name: %s}}`,
			capztest.CAPZVersion,
			home,
			capztest.PasswordName,
		)
		p := poolWithPassword(h, h.NewCluster(), capztest.CAPZVersion, home, 1)
		k.AwaitReady()

		h.Delete(capz.Object(capz.CAPZ("AzureClusterIdentity"), home, capztest.PasswordName), password)
		h.Restart()
		h.AwaitReason(p.Azure, "IdentityNotFound")
		h.AwaitReason(k.Plane(), "IdentityNotFound")
		h.Delete(p.Core, k.Cluster())
		h.AwaitGone(p.Azure, k.Plane(), password)
		h.Expect(p.VMs()).To(BeEmpty())
		h.Expect(h.Resources(k.Name)).To(BeEmpty())
	})
}

// An identity's Secret is copied to another namespace only while the identity allows that.
func TestSecretCopyNeedsPermission(t *testing.T) {
	run(t, func(h *capztest.Harness) {
		home := h.Unique("admin")
		h.AddServicePrincipal(capztest.OurVersion, home)
		identity := capztest.ServicePrincipal(home)
		p := poolWithPassword(h, h.NewCluster(), capztest.OurVersion, home, 0)
		var secrets corev1.SecretList
		h.Expect(h.Client.List(ctx, &secrets)).To(Succeed())
		h.Expect(secrets.Items).NotTo(ContainElement(And(
			HaveField(
				"Namespace", p.Azure.Namespace,
			),
			HaveField("Data", ContainElement(ContainSubstring(capz.ClientSecret))),
		)))
		h.Eventually(func() []eventsv1.Event { return events(h, p.Azure.Namespace) }).
			Should(ContainElement(And(HaveField("Reason", "PasswordWithheld"),
				HaveField("Note", ContainSubstring(infrav1.AllowSecretCopyAnnotation)))))
		h.Expect(h.Condition(p.Azure, infrav1.AzureJSONComplete)()).To(HavePrefix("False PasswordWithheld"))

		allow := func() {
			h.T.Helper()
			h.Edit(
				identity,
				`{metadata: {annotations: {%s: "true"}}, spec: {allowedNamespaces: {list: null}}}`,
				infrav1.AllowSecretCopyAnnotation,
			)
			h.Eventually(p.AzureJSON).Should(ContainSubstring(capz.ClientSecret))
		}
		expectRemoved := func() {
			h.T.Helper()
			h.Eventually(p.AzureJSON).Should(And(Not(ContainSubstring(capz.ClientSecret)), ContainSubstring("subnetName")))
		}

		// Withdrawing the permission to copy.
		allow()
		h.Eventually(func() []metav1.Condition { return capztest.Fresh(h, p.Azure).Status.Conditions }).
			ShouldNot(ContainElement(HaveField("Type", infrav1.AzureJSONComplete)))
		h.Annotate(identity, infrav1.AllowSecretCopyAnnotation, "false")
		expectRemoved()
		h.Eventually(h.Condition(p.Azure, infrav1.AzureJSONComplete)).Should(HavePrefix("False PasswordWithheld"))

		// Taking the identity from the namespace.
		allow()
		h.Edit(identity, `spec: {allowedNamespaces: {list: [other]}}`)
		expectRemoved()

		// Taking it after the pool has moved to an identity that cannot sign in.
		allow()
		network := &infrav1.AzureNetwork{ObjectMeta: capztest.Named(p.Azure.Namespace, capz.Network)}
		h.Delete(h.AddServicePrincipal(capztest.OurVersion, p.Azure.Namespace))
		h.Edit(network, `spec: {identityRef: {namespace: %s}}`, p.Azure.Namespace)
		h.AwaitReason(p.Azure, "IdentityNotFound", "no Secret")
		h.Edit(identity, `spec: {allowedNamespaces: {list: [other]}}`)
		expectRemoved()
		h.Edit(network, `spec: {identityRef: {namespace: %s}}`, home)

		// Taking it while the pool is paused.
		allow()
		h.Annotate(p.Azure, clusterv1.PausedAnnotation, "")
		h.Eventually(h.Condition(p.Azure, "Paused")).Should(HavePrefix("True "))
		h.Expect(p.AzureJSON()).To(ContainSubstring(capz.ClientSecret))
		h.Edit(identity, `spec: {allowedNamespaces: {list: [other]}}`)
		expectRemoved()

		h.Edit(p.Azure, `metadata: {annotations: {%s: null}}`, clusterv1.PausedAnnotation)
		allow()
	})
}
