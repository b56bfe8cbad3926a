package suite_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	capz "github.com/microoperators/microoperators/e2e/capzmachinepool"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

const passwordName = "password"

// addPassword creates a Secret with the simulator's password.
func addPassword(namespace, name string) *corev1.Secret {
	GinkgoHelper()
	password := secret(namespace, name)
	password.StringData = map[string]string{"clientSecret": capz.ClientSecret}
	Expect(env.Management.Create(ctx, password)).To(Succeed())
	return secret(namespace, name)
}

// addServicePrincipal creates an identity that all namespaces may use, and its Secret. Both are named passwordName.
func addServicePrincipal(apiVersion, namespace string) *corev1.Secret {
	GinkgoHelper()
	Expect(env.AddNamespace(ctx, namespace)).To(Succeed())
	Expect(env.Apply(ctx, namespace, fmt.Sprintf(`{apiVersion: %s, kind: AzureClusterIdentity, metadata: {name: %s}, spec: {
  type: ServicePrincipal, tenantID: %s, clientID: %s, clientSecret: {name: %[2]s}, allowedNamespaces: {}}}`,
		apiVersion, passwordName, capz.Tenant, capz.ClientID))).To(Succeed())
	return addPassword(namespace, passwordName)
}

func servicePrincipal(namespace string) *infrav1.AzureClusterIdentity {
	return &infrav1.AzureClusterIdentity{ObjectMeta: named(namespace, passwordName)}
}

// poolWithPassword returns a settled pool in a Cluster of its own, which signs in as the namespace's service principal.
func poolWithPassword(cluster capz.Cluster, apiVersion, namespace string, replicas int32) pool {
	GinkgoHelper()
	network := &infrav1.AzureNetwork{ObjectMeta: named(cluster.Namespace, capz.Network)}
	edit(network, `spec: {identityRef: {apiVersion: %s, namespace: %s, name: %s}}`, apiVersion, namespace, passwordName)
	return draft(cluster, replicas, "").created().settled()
}

func finalizersOf(object *corev1.Secret) func() []string {
	return func() []string { return fresh(object).Finalizers }
}

// azureJSON returns every file of the pool's Secret.
func (p pool) azureJSON() string {
	return fmt.Sprintf("%s", fresh(secret(p.Azure.Namespace, p.Azure.Name+"-azure-json")).Data)
}

var _ = Describe("An identity's Secret", func() {
	It("outlasts an AKS cluster that is deleted with its namespace while the operator restarts", func() {
		k := newAKS()
		password := addServicePrincipal(ourVersion, k.namespace)
		edit(k.create("").plane(), `spec: {identityRef: {name: %s}}`, passwordName)
		k.ready()

		hold("ManagedClusters.Delete")
		namespace := &corev1.Namespace{ObjectMeta: named("", k.namespace)}
		remove(password, servicePrincipal(k.namespace), namespace)
		Eventually(calls).WithArguments(k.id(), "ManagedClusters.Delete").ShouldNot(BeEmpty())
		restart()
		hold()
		awaitGone(k.plane(), password, namespace)
		Expect(env.Resources(k.name)).To(BeEmpty())
	})

	It("outlasts a scale set whose identity and network are deleted first", func() {
		cluster := ownCluster()
		password := addServicePrincipal(ourVersion, cluster.Namespace)
		p := poolWithPassword(cluster, ourVersion, cluster.Namespace, 1)

		network := &infrav1.AzureNetwork{ObjectMeta: named(cluster.Namespace, capz.Network)}
		remove(password, servicePrincipal(cluster.Namespace), network)
		awaitReason(p.Azure, "NetworkNotFound")
		restart()
		remove(p.Core)
		awaitGone(p.Azure, password, servicePrincipal(cluster.Namespace))
		Expect(p.vms()).To(BeEmpty())
	})

	It("is held only while an identity that is in use names it", func() {
		cluster := ownCluster()
		first := addServicePrincipal(ourVersion, cluster.Namespace)
		p := poolWithPassword(cluster, ourVersion, cluster.Namespace, 0)
		Expect(finalizersOf(first)()).To(ConsistOf(infrav1.InUseFinalizer))

		second := addPassword(cluster.Namespace, "rotated")
		edit(servicePrincipal(cluster.Namespace), `spec: {clientSecret: {name: rotated}}`)
		Eventually(finalizersOf(first)).Should(BeEmpty())
		Eventually(finalizersOf(second)).Should(ConsistOf(infrav1.InUseFinalizer))
		expectRest(p.id(), cluster.Namespace, "")

		remove(p.Core)
		Eventually(finalizersOf(second)).Should(BeEmpty())
	})

	It("is held for an identity of CAPZ's, which can allow copies too", func() {
		Expect(env.InstallCAPZ(ctx)).To(Succeed())
		home := unique("admin")
		password := addServicePrincipal(capzVersion, home)
		p := poolWithPassword(ownCluster(), capzVersion, home, 0)
		Expect(p.azureJSON()).NotTo(ContainSubstring(capz.ClientSecret))
		annotate(capz.Object(capz.CAPZ("AzureClusterIdentity"), home, passwordName), infrav1.AllowSecretCopyAnnotation, "true")
		Eventually(p.azureJSON).Should(ContainSubstring(capz.ClientSecret))

		remove(password)
		restart()
		awaitReads(p.id(), 2)
		Expect(finalizersOf(password)()).To(ConsistOf(infrav1.InUseFinalizer))
		remove(p.Core)
		awaitGone(p.Azure, password)
	})

	It("is released with the last user of an identity of CAPZ's, and not at the next resync", func() {
		Expect(env.InstallCAPZ(ctx)).To(Succeed())
		restart("--sync-period=10m")
		home := unique("admin")
		password := addServicePrincipal(capzVersion, home)
		p := poolWithPassword(ownCluster(), capzVersion, home, 0)
		Expect(finalizersOf(password)()).To(ConsistOf(infrav1.InUseFinalizer))
		remove(p.Core)
		Eventually(finalizersOf(password)).Should(BeEmpty())
	})

	It("is released when clusterctl moves it, and where it arrives unused", func() {
		const forMove = "clusterctl.cluster.x-k8s.io/delete-for-move"
		cluster := ownCluster()
		password := addServicePrincipal(ourVersion, cluster.Namespace)
		p := poolWithPassword(cluster, ourVersion, cluster.Namespace, 0)

		arrived := secret(cluster.Namespace, "arrived")
		arrived.Finalizers = fresh(password).Finalizers
		Expect(arrived.Finalizers).NotTo(BeEmpty())
		Expect(env.Management.Create(ctx, arrived)).To(Succeed())
		Eventually(finalizersOf(arrived)).Should(BeEmpty())

		annotate(password, forMove, "")
		remove(password)
		awaitGone(password)
		addPassword(cluster.Namespace, passwordName)
		p.settled()
	})

	It("lets deletions end after an identity of CAPZ's has gone", func() {
		Expect(env.InstallCAPZ(ctx)).To(Succeed())
		home := unique("admin")
		password := addServicePrincipal(capzVersion, home)
		k := newAKS().create("")
		edit(k.plane(), `spec: {identityRef: {apiVersion: %s, namespace: %s, name: %s}}`, capzVersion, home, passwordName)
		p := poolWithPassword(ownCluster(), capzVersion, home, 1)
		k.ready()

		remove(capz.Object(capz.CAPZ("AzureClusterIdentity"), home, passwordName), password)
		restart()
		awaitReason(p.Azure, "IdentityNotFound")
		awaitReason(k.plane(), "IdentityNotFound")
		remove(p.Core, k.cluster())
		awaitGone(p.Azure, k.plane(), password)
		Expect(p.vms()).To(BeEmpty())
		Expect(env.Resources(k.name)).To(BeEmpty())
	})

	It("is copied to another namespace only while the identity allows that", func() {
		home := unique("admin")
		addServicePrincipal(ourVersion, home)
		identity := servicePrincipal(home)
		p := poolWithPassword(ownCluster(), ourVersion, home, 0)
		var secrets corev1.SecretList
		Expect(env.Management.List(ctx, &secrets)).To(Succeed())
		Expect(secrets.Items).NotTo(ContainElement(And(
			HaveField("Namespace", p.Azure.Namespace), HaveField("Data", ContainElement(ContainSubstring(capz.ClientSecret))))))
		Eventually(env.Management.Kubectl).WithArguments(ctx, "", "get", "events", "-n", p.Azure.Namespace).
			Should(And(ContainSubstring("PasswordWithheld"), ContainSubstring(infrav1.AllowSecretCopyAnnotation)))
		Expect(says(p.Azure, infrav1.AzureJSONComplete)()).To(HavePrefix("False PasswordWithheld"))

		allow := func() {
			GinkgoHelper()
			edit(identity, `{metadata: {annotations: {%s: "true"}}, spec: {allowedNamespaces: {list: null}}}`, infrav1.AllowSecretCopyAnnotation)
			Eventually(p.azureJSON).Should(ContainSubstring(capz.ClientSecret))
		}
		expectRemoved := func() {
			GinkgoHelper()
			Eventually(p.azureJSON).Should(And(Not(ContainSubstring(capz.ClientSecret)), ContainSubstring("subnetName")))
		}

		By("withdrawing the permission to copy")
		allow()
		Eventually(func() []metav1.Condition { return fresh(p.Azure).Status.Conditions }).
			ShouldNot(ContainElement(HaveField("Type", infrav1.AzureJSONComplete)))
		annotate(identity, infrav1.AllowSecretCopyAnnotation, "false")
		expectRemoved()
		Eventually(says(p.Azure, infrav1.AzureJSONComplete)).Should(HavePrefix("False PasswordWithheld"))

		By("taking the identity from the namespace")
		allow()
		edit(identity, `spec: {allowedNamespaces: {list: [other]}}`)
		expectRemoved()

		By("taking it after the pool has moved to an identity that cannot sign in")
		allow()
		network := &infrav1.AzureNetwork{ObjectMeta: named(p.Azure.Namespace, capz.Network)}
		remove(addServicePrincipal(ourVersion, p.Azure.Namespace))
		edit(network, `spec: {identityRef: {namespace: %s}}`, p.Azure.Namespace)
		awaitReason(p.Azure, "IdentityNotFound", "no Secret")
		edit(identity, `spec: {allowedNamespaces: {list: [other]}}`)
		expectRemoved()
		edit(network, `spec: {identityRef: {namespace: %s}}`, home)

		By("taking it while the pool is paused")
		allow()
		annotate(p.Azure, clusterv1.PausedAnnotation, "")
		Eventually(says(p.Azure, "Paused")).Should(HavePrefix("True "))
		Expect(p.azureJSON()).To(ContainSubstring(capz.ClientSecret))
		edit(identity, `spec: {allowedNamespaces: {list: [other]}}`)
		expectRemoved()

		edit(p.Azure, `metadata: {annotations: {%s: null}}`, clusterv1.PausedAnnotation)
		allow()
	})
})
