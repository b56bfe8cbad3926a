package suite_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/mcscloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("A cluster that runs the AWS controller", func() {
	It("is imported, followed and never expired, and can read our exports", func() {
		s := newService()
		restart(only(west), "--migration", "--migration-period=300ms", expiryFlag, "--expire-last-endpoints")
		first := s.plantAsAWSController("aws", "10.3.0.1", nil)
		s.plantAsAWSController("aws", "10.3.0.9", map[string]string{"SERVICE_PORT": "eighty"})
		Expect(s.awaitImport(west, "10.3.0.1").Spec.Ports).To(ConsistOf(mcs.ServicePort{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}))

		By("being noticed without the flag, once it has an export")
		restart(only(west), "--migration-period=300ms", expiryFlag, "--expire-last-endpoints")
		s.offer(west, corev1.ServiceSpec{SessionAffinity: corev1.ServiceAffinityClientIP}, "10.2.0.1")
		s.awaitImport(west, "10.2.0.1", "10.3.0.1")
		Eventually(s.exportIn(west)).Should(have("Conflict=False/NoConflicts"))
		second := s.plantAsAWSController("aws", "10.3.0.2", nil)
		s.uproot(first)
		s.awaitImport(west, "10.2.0.1", "10.3.0.2")
		Consistently(s.readyIn(west), expiry+time.Second).Should(ContainElement("10.3.0.2"))

		By("finding in its own query only instances that have all of its attributes")
		found := Must(world.Hand().DiscoverInstances(ctx, &servicediscovery.DiscoverInstancesInput{
			NamespaceName: &cloudNamespaces(shop)[0].HTTPName, ServiceName: &s.Name, QueryParameters: map[string]string{"CLUSTERSET_ID": mcscloudmap.ClusterSet}}))
		Expect(found.Instances).To(HaveLen(3))
		for _, instance := range found.Instances {
			Expect(slices.Collect(maps.Keys(instance.Attributes))).To(ContainElements(slices.Collect(maps.Keys(s.instances()[second]))))
		}
		s.uproot(second)
		s.uproot("tcp-10_3_0_9-8080")
		s.awaitImport(west, "10.2.0.1")
	})
})

// oldCRD has the form of the AWS controller's: only v1alpha1, no status subresource, and no limit on ips.
func oldCRD(group, kind, plural, scope string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]s.%[1]s, annotations: {api-approved.kubernetes.io: unapproved}}
spec:
  group: %[1]s
  scope: %[4]s
  names: {kind: %[2]s, plural: %[3]s}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, kind, plural, scope)
}

// oldImport makes what the AWS controller does: for each exporting cluster, a Service with an IP of its own and a slice.
func (s service) oldImport(c *lab.Cluster, addresses map[string]string) (ips []string) {
	GinkgoHelper()
	var annotation []string
	clusters := slices.Sorted(maps.Keys(addresses))
	for i, cluster := range clusters {
		ips = append(ips, fmt.Sprintf("10.203.0.%d", 50-i))
		annotation = append(annotation, fmt.Sprintf(`{"cluster":%q,"derived-service":"imported-of-%[1]s"}`, cluster))
	}
	uid := func(manifest string) string {
		object := Must(lab.Decode(manifest))[0]
		Expect(c.Create(ctx, object)).To(Succeed())
		return string(object.GetUID())
	}
	importUID := uid(fmt.Sprintf(`
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceImport
metadata: {namespace: %s, name: %s, annotations: {multicluster.k8s.aws/derived-service: '[%s]'}}
spec: {type: ClusterSetIP, ips: [%s], ports: [{name: http, protocol: TCP, port: 80}]}
status: {clusters: [{cluster: %s}]}`, s.Namespace, s.Name, strings.Join(annotation, ","), strings.Join(ips, ","), clusters[0]))
	for i, cluster := range clusters {
		labels := fmt.Sprintf("multicluster.kubernetes.io/service-name: %s, multicluster.kubernetes.io/source-cluster: %s", s.Name, cluster)
		serviceUID := uid(fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata:
  {namespace: %s, name: imported-of-%s, labels: {%s},
   ownerReferences: [{apiVersion: multicluster.x-k8s.io/v1alpha1, kind: ServiceImport, name: %s, uid: %s, controller: true, blockOwnerDeletion: true}]}
spec: {clusterIP: %s, ports: [{name: http, port: 80, targetPort: 8080}]}`, s.Namespace, cluster, labels, s.Name, importUID, ips[i]))
		uid(fmt.Sprintf(`
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  {namespace: %s, generateName: imported-of-%[2]s-,
   labels: {%s, kubernetes.io/service-name: imported-of-%[2]s, endpointslice.kubernetes.io/managed-by: aws-cloud-map-mcs-controller-for-k8s},
   ownerReferences: [{apiVersion: v1, kind: Service, name: imported-of-%[2]s, uid: %[4]s, controller: true}]}
addressType: IPv4
ports: [{name: http, protocol: TCP, port: 8080}]
endpoints: [{addresses: [%[5]s], conditions: {ready: true}}]`, s.Namespace, cluster, labels, serviceUID, addresses[cluster]))
	}
	return ips
}

func holdAWSLease(c *lab.Cluster, seconds int) {
	GinkgoHelper()
	Expect(lab.Apply(ctx, c, fmt.Sprintf(`
apiVersion: v1
kind: Namespace
metadata: {name: cloud-map-mcs-system}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata: {namespace: cloud-map-mcs-system, name: aws-cloud-map-mcs-controller-for-k8s-lock}
spec: {holderIdentity: old-pod, leaseDurationSeconds: %d, renewTime: %q}`, seconds, time.Now().UTC().Format("2006-01-02T15:04:05.000000Z")))).To(Succeed())
}

var _ = Describe("A cluster that is switched over from the AWS controller", func() {
	It("keeps its records, one IP of each import, and every endpoint", func() {
		cluster := Must(theLab.StartClusters(ctx, mcscloudmap.Scheme(), lab.ClusterSpec{Name: "cluster-1"}))[0]
		old := &lab.Operator{Cluster: cluster}
		s := serviceIn(createNamespace(uniqueName("switched"), east, old))
		refused := []string{"the cluster does not serve the CRD serviceexports.multicluster.x-k8s.io at v1beta1", "crds.enabled=true"}
		inOld := []string{"--kubeconfig=" + cluster.Kubeconfig()}
		expectRefusal(east, nil, inOld, refused...)

		By("starting from objects and records in the old format")
		Expect(lab.Apply(ctx, cluster, oldCRD("multicluster.x-k8s.io", "ServiceExport", "serviceexports", "Namespaced")+
			oldCRD("multicluster.x-k8s.io", "ServiceImport", "serviceimports", "Namespaced")+oldCRD("about.k8s.io", "ClusterProperty", "clusterproperties", "Cluster"))).To(Succeed())
		s.create(old, plain, "10.3.0.1")
		Eventually(lab.Apply).WithArguments(ctx, cluster, fmt.Sprintf(`
apiVersion: multicluster.x-k8s.io/v1alpha1
kind: ServiceExport
metadata:
  {namespace: %s, name: %s, finalizers: [multicluster.k8s.aws/service-export-finalizer],
   ownerReferences: [{apiVersion: v1, kind: Service, name: %[2]s, uid: %s, controller: true, blockOwnerDeletion: true}]}`,
			s.Namespace, s.Name, Must(read[corev1.Service](old, s.key())).UID)).Should(Succeed())
		expectRefusal(east, nil, inOld, refused...)
		adopted, peer := s.plantAsAWSController("cluster-1", "10.3.0.1", nil), s.plantAsAWSController("cluster-9", "10.4.0.1", nil)
		s.offer(east, plain, "10.1.0.1")
		s.awaitImport(east, "10.1.0.1", "10.3.0.1", "10.4.0.1")
		ips := s.oldImport(cluster, map[string]string{"east": "10.1.0.1", "cluster-1": "10.3.0.1", "cluster-9": "10.4.0.1"})
		instances, withdrawn := s.instances(), s.withdrawals(east, old)
		holdAWSLease(cluster, 3600)

		By("installing the chart over the old CRDs, and writing nothing while the Lease is live")
		old = Must(cluster.Install(ctx, east.Binary(), mcscloudmap.Values("cluster-1", world.Endpoint, lab.Values{"clusterID": "", "clusterSetID": ""}), "--take-ownership", "--force-conflicts"))
		Expect(old.Start(ctx, quick...)).To(Succeed())
		DeferCleanup(func() error {
			GinkgoWriter.Print(old.Log())
			return old.Kill()
		})
		Eventually(old.Log).Should(ContainSubstring("the AWS controller holds the Lease"))
		awaitPolls(east, 10)
		Expect(old.Writes()).To(BeEmpty())
		Expect(cloudWrites(old)).To(BeZero())

		By("waiting for its ids")
		holdAWSLease(cluster, 1)
		Eventually(s.exportIn(old)).Should(have("Ready=False/NoClusterID", "clusterID", "cluster.clusterset.k8s.io"))
		Expect(linesWith(old.Log(), "no cluster id")).To(ConsistOf(ContainSubstring("set the chart values clusterID and clusterSetID")))
		Expect(lab.ApplyFile(ctx, cluster, mcscloudmap.Example("cluster-properties.yaml"))).To(Succeed())

		By("taking over")
		Eventually(s.exportIn(old)).Should(And(have("Ready=True/Exported"), HaveField("OwnerReferences", BeEmpty())))
		Eventually(s.slicesIn(old)).Should(And(HaveLen(3), HaveEach(HaveField("Labels", HaveKeyWithValue("endpointslice.kubernetes.io/managed-by", "mcs-cloudmap.microoperators.io")))))
		Eventually(s.derivedIn(old)).Should(ConsistOf(And(HaveField("Name", "imported-of-cluster-1"), HaveField("Spec.ClusterIP", ips[0]))))
		Expect(s.awaitImport(old, "10.1.0.1", "10.3.0.1", "10.4.0.1").Spec.IPs).To(ConsistOf(ips[0]))
		Expect(s.instances()).To(And(HaveLen(len(instances)+1), HaveKeyWithValue(peer, instances[peer]), HaveKeyWithValue(adopted, HaveKeyWithValue("K8S_CONTROLLER", "mcs-cloudmap"))))
		Expect(calls(old, "DeregisterInstance")).To(BeZero())
		Expect(withdrawn()).To(BeEmpty())
		Expect(old.Denied()).To(BeEmpty())

		s.unexport(old)
		Expect(s.instances()).NotTo(HaveKey(adopted))
		s.uproot(peer)

		By("leaving no silent member for the other specs to find")
		Expect(old.Kill()).To(Succeed())
		Eventually(func() error {
			_, err := lab.Run(east.Command(append([]string{"forget", "cluster-1", "--cluster-expiry=0"}, quick...)...))
			return err
		}).WithPolling(time.Second).Should(Succeed())
		kill(east)
		kill(west)
	})
})
