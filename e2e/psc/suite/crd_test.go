package suite_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	compute "google.golang.org/api/compute/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/psc"
	. "github.com/microoperators/microoperators/e2e/psc/psctest"
)

// foreignCRD is like ingress-gce's in what matters here: no label of psc's, and no status subresource.
const foreignCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: serviceattachments.networking.gke.io
spec:
  group: networking.gke.io
  scope: Namespaced
  names: {kind: ServiceAttachment, plural: serviceattachments}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

var _ = Describe("On a cluster whose networking.gke.io CRD is another's", Ordered, func() {
	const project = "gke"
	var (
		cluster *Cluster
		release *lab.Operator
		theirs  Attachment
		version string
	)
	crd := func() *apiextensionsv1.CustomResourceDefinition {
		crd := &apiextensionsv1.CustomResourceDefinition{}
		Expect(cluster.Get(ctx, client.ObjectKey{Name: "serviceattachments.networking.gke.io"}, crd)).To(Succeed())
		return crd
	}
	fresh := func() Attachment {
		a := h.AttachmentAt(cluster, "default", h.NewNATSubnet(project))
		h.CreateService(cluster, a.Service())
		return a
	}

	BeforeAll(func() {
		Must(h.AddProject(project))
		started := Must(env.StartClusters(ctx, project))[0]
		DeferCleanup(started.Stop)
		release = started.Release(env.Binary, psc.Name)
		cluster = clusterOf(release)
		Expect(lab.Apply(ctx, cluster, foreignCRD)).To(Succeed())
		theirs = fresh()
		Eventually(theirs.TryCreate).WithArguments(theirs.Defaults()).Should(Succeed())
		version = crd().ResourceVersion
	})

	It("helm install leaves it alone, and names the value to set", func() {
		Expect(release.Upgrade(ctx, env.Values(project, nil))).
			To(MatchError(ContainSubstring("set apiGroup=psc.microoperators.io")))
		Expect(crd().ResourceVersion).To(Equal(version))
	})

	It("so does helm template with kubectl apply", func() {
		Expect(release.ApplyTemplate(ctx, env.Values(project, nil))).To(Succeed())
		launch(release, nil)
		Expect(exitMessage(release)).To(ContainSubstring("set the chart's value apiGroup=psc.microoperators.io"))
		Expect(crd().ResourceVersion).To(Equal(version))
	})

	It("psc works beside it in its own group, with its own names", func() {
		Expect(release.ApplyTemplate(ctx, env.Values(project, lab.Values{"apiGroup": "psc.microoperators.io"}))).To(Succeed())
		restart(release)
		ours := theirs
		ours.APIVersion = "psc.microoperators.io/v1"
		ours.Create()
		Expect(ours.Await(BeReady()).Finalizers).To(ConsistOf("psc.microoperators.io/service-attachment"))
		Expect(ours.InCloud().Name).To(HavePrefix("psc1-sa-"))
		ours.DeleteAndWait()
		Expect(ours.AllInCloud()).To(BeEmpty())
		Expect(theirs.Get()).To(And(HaveField("Finalizers", BeEmpty()), HaveField("Status", BeZero())))
		Expect(crd().ResourceVersion).To(Equal(version))
	})

	It("psc takes it over, with its objects, once it is labelled, and stops when it is taken back", func() {
		Expect(cluster.Patch(ctx, crd(), lab.MergePatch("metadata: {labels: {microoperators.io/operator: psc}}"))).
			To(Succeed())
		Expect(release.ApplyTemplate(ctx, env.Values(project, nil))).To(Succeed())
		restart(release)
		theirs.Await(BeReady())
		theirs.DeleteAndWait()

		Expect(cluster.Patch(ctx, crd(), lab.MergePatch("metadata: {labels: null}"))).To(Succeed())
		Expect(exitMessage(release)).To(ContainSubstring("is another controller's"))
	})

	It("psc installs its own where that has gone", func() {
		Expect(cluster.Delete(ctx, crd())).To(Succeed())
		Eventually(func() error {
			return cluster.Get(
				ctx, client.ObjectKey{Name: "serviceattachments.networking.gke.io"},
				&apiextensionsv1.CustomResourceDefinition{},
			)
		}).Should(BeNotFound())
		restart(release)
		a := fresh()
		a.Create()
		a.Await(BeReady())
		Expect(release.Denied()).To(BeEmpty())
	})

	It("psc reports an older object's allow list beside ACCEPT_AUTOMATIC, and still serves that object", func() {
		a := fresh()
		current := crd().Spec
		older := crd()
		spec := older.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		spec.XValidations = nil
		older.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"] = spec
		a.Create()
		a.Await(BeReady())
		stranger := a.Connect(psc.Consumer)
		Expect(cluster.Update(ctx, older)).To(Succeed())
		list := func(project string) error {
			return cluster.Patch(ctx, a.Stub(), lab.MergePatch("spec: {consumerAllowList: [{project: "+project+"}]}"))
		}
		Eventually(list).WithArguments(psc.Producer).Should(Succeed())
		upgraded := crd()
		upgraded.Spec = current
		Expect(cluster.Update(ctx, upgraded)).To(Succeed())
		Eventually(func() error { return list(h.UniqueName("other")) }).
			Should(MatchError(ContainSubstring("remove consumerAllowList")))

		a.Edit("proxyProtocol: true")
		a.Await(BeStalled("InvalidSpec", "consumerAllowList has no effect"), HaveNotAllowed(stranger))
		Expect(a.InCloud()).To(And(HaveField("ProxyProtocol", true), HaveConnection(stranger, "ACCEPTED")))
	})

	It("psc retains everything when its CRDs are deleted one after the other, even while it is down", func() {
		paused, e := fresh(), h.EndpointAt("default", h.UniqueName("db"))
		e.Cluster = cluster
		paused.Create()
		paused.Await(BeReady())
		paused.Patch(`metadata: {annotations: {microoperators.io/paused: "true"}}`)
		e.Create(h.CreateCloudAttachment(&compute.ServiceAttachment{}), "subnetwork: "+psc.Subnet, WithService)
		e.Await(BeReady())
		before := h.Simulator.Snapshot()

		attachments := crd()
		Expect(cluster.Delete(ctx, attachments)).To(Succeed())
		Eventually(cluster.Get).WithArguments(ctx, client.ObjectKeyFromObject(attachments), attachments).Should(BeNotFound())
		e.Edit("service: {ports: [{port: 1}]}")
		e.Await(BeReady())

		Expect(release.Kill()).To(Succeed())
		endpoints := &apiextensionsv1.CustomResourceDefinition{}
		endpoints.Name = "privateendpoints.psc.microoperators.io"
		Expect(cluster.Delete(ctx, endpoints)).To(Succeed())
		launch(release, nil)
		Expect(exitMessage(release)).To(ContainSubstring("is being deleted"))
		Eventually(cluster.Get).WithArguments(ctx, client.ObjectKeyFromObject(endpoints), endpoints).Should(BeNotFound())
		e.ExpectNoService()
		Expect(h.Simulator.Snapshot()).To(Equal(before))
		Expect(release.Denied()).To(BeEmpty())
	})
})
