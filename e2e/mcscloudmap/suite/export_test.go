package suite_test

import (
	"fmt"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gstruct"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	eventsv1 "k8s.io/api/events/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

func (s service) podsIn(in *lab.Operator) []corev1.Pod {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(in.Cluster.List(ctx, &pods, client.InNamespace(s.Namespace), client.MatchingLabels{"app": s.Name})).To(Succeed())
	return pods.Items
}

func (s service) awaitPods(in *lab.Operator, count int) (addresses []string) {
	GinkgoHelper()
	Eventually(s.podsIn).WithArguments(in).Should(And(HaveLen(count), HaveEach(And(HaveField("Status.PodIP", Not(BeEmpty())), HaveField("DeletionTimestamp", BeNil())))))
	for _, pod := range s.podsIn(in) {
		addresses = append(addresses, pod.Status.PodIP)
	}
	return addresses
}

var _ = Describe("The example", Ordered, func() {
	web := service{Namespace: "demo", Name: "web"}
	var addresses []string
	var imported *mcs.ServiceImport

	It("is published with the AWS controller's attributes", func() {
		Expect(lab.ApplyFile(ctx, east.Cluster, mcscloudmap.Example("web.yaml"))).To(Succeed())
		addresses = web.awaitPods(east, 2)
		Eventually(web.instances).Should(HaveLen(3))
		Eventually(web.exportIn(east)).Should(And(have("Valid=True/Valid"), have("Ready=True/Exported"), have("Conflict=False/NoConflicts")))
		export := Must(web.exportIn(east)())
		Expect(export.Finalizers).To(ConsistOf("multicluster.k8s.aws/service-export-finalizer"))
		Expect(web.instances()).To(HaveKeyWithValue(HavePrefix("tcp-"+strings.ReplaceAll(addresses[0], ".", "_")+"-8080-"), gstruct.MatchAllKeys(gstruct.Keys{
			"AWS_INSTANCE_IPV4": Equal(addresses[0]), "AWS_INSTANCE_PORT": Equal("8080"), "ENDPOINT_PORT_NAME": Equal("hello"), "ENDPOINT_PROTOCOL": Equal("TCP"),
			"SERVICE_PORT": Equal("80"), "SERVICE_PORT_NAME": Equal("hello"), "SERVICE_PROTOCOL": Equal("TCP"), "SERVICE_TARGET_PORT": Equal("8080"),
			"SERVICE_TYPE": Equal("ClusterSetIP"), "CLUSTER_ID": Equal("east"), "CLUSTERSET_ID": Equal("lab"), "READY": Equal("true"),
			"SERVICE_EXPORT_CREATION_TIMESTAMP": Equal(strconv.FormatInt(export.CreationTimestamp.UnixMilli(), 10)),
			"HOSTNAME":                          BeEmpty(), "NODENAME": Equal("node-1"), "K8S_CONTROLLER": Equal("mcs-cloudmap"), "MCS_ZONE": Equal("zone-1"), "MCS_WRITTEN": Not(BeEmpty()),
		})))
		Eventually(func() ([]eventsv1.Event, error) {
			var events eventsv1.EventList
			err := east.Cluster.List(ctx, &events, client.InNamespace(web.Namespace), client.MatchingFields{"regarding.kind": "ServiceExport"})
			return events.Items, err
		}).Should(ConsistOf(HaveField("Reason", "Exported")))
	})

	It("is imported once its namespace exists, with the endpoints' own port in the slices", Label("C#36735"), func() {
		web.awaitImport(east, addresses...)
		awaitPolls(west, 3)
		Expect(web.importIn(west)()).Error().To(beNotFound)

		createNamespace(web.Namespace, west)
		imported = web.awaitImport(west, addresses...)
		derived := Must(web.derivedIn(west)())
		Expect(derived).To(ConsistOf(HaveField("Spec.Selector", BeEmpty())))
		Expect(derived[0].Name).To(Equal(imported.Annotations["multicluster.k8s.aws/derived-service"]))
		Expect(derived[0].Spec.Ports).To(ConsistOf(port("hello", 80, 80)))
		Expect(imported.Spec.Type).To(Equal(mcs.ClusterSetIP))
		Expect(imported.Spec.IPs).To(ConsistOf(derived[0].Spec.ClusterIP))
		Expect(imported.Spec.Ports).To(ConsistOf(mcs.ServicePort{Name: "hello", Protocol: corev1.ProtocolTCP, Port: 80}))
		Expect(imported.Status.Clusters).To(ConsistOf(mcs.ClusterStatus{Cluster: "east"}))
		Expect(imported.Status.EndpointSliceObjects).To(Equal(mcs.EndpointSliceObjectsPresent))
		Expect(web.routesIn(west)()).To(ConsistOf("hello "+addresses[0]+":8080 east", "hello "+addresses[1]+":8080 east"))
		Expect(web.slicesIn(west)()).To(ConsistOf(HaveField("Labels", map[string]string{
			discoveryv1.LabelServiceName: derived[0].Name, discoveryv1.LabelManagedBy: "mcs-cloudmap.microoperators.io",
			mcs.LabelServiceName: "web", mcs.LabelSourceCluster: "east",
		})))
	})

	It("follows a pod's readiness both ways", Label("U#327"), func() {
		pod := web.podsIn(east)[0]
		patch(east, &pod, `{"metadata":{"annotations":{%q:""}}}`, lab.UnreadyAnnotation)
		web.awaitImport(west, addresses[1])
		Expect(web.slicesIn(west)()).To(ConsistOf(HaveField("Endpoints", HaveLen(2))))
		patch(east, &pod, `{"metadata":{"annotations":null}}`)
		web.awaitImport(west, addresses...)
	})

	It("follows a pod that is replaced", Label("U#273"), func() {
		Expect(east.Cluster.Delete(ctx, &web.podsIn(east)[0])).To(Succeed())
		now := web.awaitPods(east, 2)
		Expect(now).NotTo(ContainElement(addresses[0]))
		web.awaitImport(west, now...)
		Eventually(web.instances).Should(HaveLen(3))
		addresses = now
	})

	It("follows port edits in place", Label("U#101", "L#645"), func() {
		patch(east, &corev1.Service{ObjectMeta: web.meta()}, `{"spec":{"ports":[{"name":"web","port":81,"targetPort":8081,"appProtocol":"http"}]}}`)
		Eventually(web.routesIn(west)).Should(ConsistOf("web "+addresses[0]+":8081 east", "web "+addresses[1]+":8081 east"))
		Eventually(web.importIn(west)).Should(And(HaveField("UID", imported.UID), HaveField("Spec.IPs", imported.Spec.IPs),
			HaveField("Spec.Ports", ConsistOf(mcs.ServicePort{Name: "web", Protocol: corev1.ProtocolTCP, Port: 81, AppProtocol: new("http")}))))
		Expect(web.derivedIn(west)()).To(ConsistOf(HaveField("Spec.Ports", ConsistOf(HaveField("Port", int32(81))))))
	})

	It("keeps its IP at zero endpoints", func() {
		patch(east, &appsv1.Deployment{ObjectMeta: web.meta()}, `{"spec":{"replicas":0}}`)
		Eventually(web.slicesIn(west)).Should(BeEmpty())
		Expect(web.awaitImport(west)).To(And(HaveField("UID", imported.UID), HaveField("Spec.IPs", imported.Spec.IPs)))
		patch(east, &appsv1.Deployment{ObjectMeta: web.meta()}, `{"spec":{"replicas":1}}`)
		Expect(web.awaitImport(west, web.awaitPods(east, 1)...).Spec.IPs).To(Equal(imported.Spec.IPs))
	})

	It("leaves nothing behind when it is unexported", func() {
		web.unexport(east)
		Expect(web.instances()).To(BeEmpty(), "the finalizer must outlast the instances")
		web.awaitGone(east)
		web.awaitGone(west)
		Expect(web.instances()).NotTo(BeNil(), "without cleanup, the empty service stays")
	})
})

var _ = Describe("An export", func() {
	It("waits for its Service, and resumes when that is made again", Label("L#386"), func() {
		s := newService()
		s.export(east, mcs.ServiceExportSpec{})
		Eventually(s.exportIn(east)).Should(And(have("Valid=False/NoService", "create it"), have("Ready=False/NoService"), have("Stalled=True/NoService")))
		for range 2 {
			s.create(east, plain, "10.1.0.1")
			s.awaitImport(west, "10.1.0.1")
			Eventually(s.exportIn(east)).Should(And(have("Ready=True/Exported"), Not(have("Stalled=True/NoService"))))
			Expect(east.Cluster.Delete(ctx, &corev1.Service{ObjectMeta: s.meta()})).To(Succeed())
			s.awaitGone(west)
			Eventually(s.exportIn(east)).Should(have("Valid=False/NoService"))
		}
	})

	It("of an ExternalName Service is invalid", func() {
		s := newService()
		s.offer(east, corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "example.com"})
		Eventually(s.exportIn(east)).Should(have("Valid=False/InvalidServiceType"))
		Expect(s.instances()).To(BeNil())
	})

	It("of a headless Service has hostnames and no IP", Label("C#37053"), func() {
		s := newService()
		Expect(lab.Apply(ctx, east.Cluster, fmt.Sprintf(`
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: shop, name: %[1]s}
spec:
  serviceName: %[1]s
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: db, image: db}]}}
---
apiVersion: v1
kind: Service
metadata: {namespace: shop, name: %[1]s}
spec: {clusterIP: None, selector: {app: %[1]s}}`, s.Name))).To(Succeed())
		s.export(east, mcs.ServiceExportSpec{})
		addresses := s.awaitPods(east, 2)
		Expect(s.awaitImport(west, addresses...).Spec).To(And(HaveField("Type", mcs.Headless), HaveField("IPs", BeEmpty()), HaveField("Ports", BeEmpty())))

		patch(east, &corev1.Service{ObjectMeta: s.meta()}, `{"spec":{"ports":[{"name":"sql","port":5432}]}}`)
		Eventually(s.slicesIn(west)).Should(ConsistOf(And(HaveField("Ports", HaveLen(1)), HaveField("Endpoints", ConsistOf(
			HaveField("Hostname", HaveValue(Equal(s.Name+"-0"))), HaveField("Hostname", HaveValue(Equal(s.Name+"-1"))))))))
		Expect(s.derivedIn(west)()).To(ConsistOf(HaveField("Spec.ClusterIP", corev1.ClusterIPNone)))
	})

	It("and its import are left alone while paused", func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		s.awaitImport(west, "10.1.0.1")
		const pause = `{"metadata":{"annotations":{"microoperators.io/paused":%s}}}`
		export, imported := &mcs.ServiceExport{ObjectMeta: s.meta()}, &mcs.ServiceImport{ObjectMeta: s.meta()}
		patch(east, export, pause, `"true"`)
		patch(west, imported, pause, `"true"`)
		Eventually(s.exportIn(east)).Should(have("Paused=True/Paused"))
		Eventually(s.importIn(west)).Should(have("Paused=True/Paused"))

		before := s.instances()
		s.serve(east, "10.1.0.2")
		awaitPolls(east, 5)
		Expect(s.instances()).To(Equal(before))

		patch(east, export, pause, "null")
		s.awaitImport(east, "10.1.0.2")
		awaitPolls(west, 3)
		Expect(s.readyIn(west)()).To(ConsistOf("10.1.0.1"))

		patch(west, imported, pause, "null")
		s.awaitImport(west, "10.1.0.2")
		Eventually(s.importIn(west)).ShouldNot(have("Paused=True/Paused"))
	})
})
