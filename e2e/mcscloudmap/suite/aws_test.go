package suite_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
	. "github.com/microoperators/microoperators/e2e/specs"
)

var _ = Describe("An existing Cloud Map namespace", func() {
	It("is used if it is private DNS, with SRV records for the endpoints alone", func() {
		s := serviceIn(createNamespace(uniqueName("private"), east, west))
		awaitOperation(Must(world.Hand().CreatePrivateDnsNamespace(ctx, &servicediscovery.CreatePrivateDnsNamespaceInput{Name: &s.Namespace, Vpc: new("vpc-1")})).OperationId)
		s.offer(east, plain, "10.1.0.1")
		Eventually(s.exportIn(east)).Should(have("Ready=False/AccessDenied", "route53:ChangeResourceRecordSets"))

		allow("iam-policy.json", "iam-policy-private-dns.json")
		ips := s.awaitImport(west, "10.1.0.1").Spec.IPs
		Expect(cloudNamespaces(s.Namespace)).To(ConsistOf(HaveField("Type", "DNS_PRIVATE")))
		Expect(s.instances()).To(ConsistOf(HaveKey("AWS_INSTANCE_PORT")))
		Expect(Must(world.Hand().GetService(ctx, &servicediscovery.GetServiceInput{Id: s.cloudID()})).Service.DnsConfig.DnsRecords).
			To(ConsistOf(And(HaveField("Type", BeEquivalentTo("SRV")), HaveField("TTL", HaveValue(BeEquivalentTo(60))))))

		s.serve(east)
		Expect(s.awaitImport(west).Spec.IPs).To(Equal(ips))
		s.unexport(east)
		s.awaitGone(west)
		Expect(cloudNamespaces(s.Namespace)[0].Services).To(HaveEach(HaveField("Instances", BeEmpty())))
	})
})

var _ = Describe("Cleanup", Label("U#232"), func() {
	It("removes the empty services and namespaces that we created, and no others", func() {
		ours, inTheirs := serviceIn(createNamespace(uniqueName("ours"), east, west)), serviceIn(createNamespace(uniqueName("theirs"), east, west))
		theirs, forged := serviceIn(inTheirs.Namespace), serviceIn(inTheirs.Namespace)
		theirs.cloudID()
		Must(world.Hand().CreateService(ctx, &servicediscovery.CreateServiceInput{
			NamespaceId: &cloudNamespaces(forged.Namespace)[0].ID, Name: &forged.Name, Description: new("Created by mcs-cloudmap")}))
		allow("iam-policy.json", "iam-policy-cleanup.json")
		restart(only(east), "--cleanup")
		all := []service{theirs, forged, inTheirs, ours}
		for _, s := range all {
			s.offer(east, plain, "10.1.0.1")
		}
		for _, s := range all {
			s.awaitImport(west, "10.1.0.1")
			s.unexport(east)
		}
		Eventually(cloudNamespaces).WithArguments(ours.Namespace).Should(BeEmpty())
		Eventually(cloudNamespaces).WithArguments(theirs.Namespace).Should(ConsistOf(HaveField("Services", ConsistOf(HaveField("Name", theirs.Name), HaveField("Name", forged.Name)))))
		ours.awaitGone(west)

		By("exporting again, into a namespace whose HTTP name is now another")
		ours.export(east, mcs.ServiceExportSpec{})
		ours.awaitImport(west, "10.1.0.1")
		Expect(cloudNamespaces(ours.Namespace)).To(ConsistOf(HaveField("HTTPName", Not(Equal(ours.Namespace)))))
	})
})

var _ = Describe("A quota", func() {
	It("on an instance's size is named, and the endpoints still follow", func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1")
		s.awaitImport(west, "10.1.0.1")
		export := &mcs.ServiceExport{ObjectMeta: s.meta()}
		patch(east, export, `{"spec":{"exportedAnnotations":{"big":%q}}}`, strings.Repeat("x", 5000))
		Eventually(s.exportIn(east)).Should(have("Ready=False/QuotaExceeded", "5000 characters of attributes per instance"))
		s.serve(east, "10.1.0.2")
		Expect(s.awaitImport(west, "10.1.0.2").Annotations).NotTo(HaveKey("big"))

		patch(east, export, `{"spec":{"exportedAnnotations":null,"exportedLabels":{"team":"not a label value"}}}`)
		Eventually(s.exportIn(east)).Should(have("Ready=False/InvalidMetadata", `exported label "team"`))

		patch(east, export, `{"spec":{"exportedLabels":null,"exportedAnnotations":{"big":%q}}}`, strings.Repeat("x", 4000))
		Eventually(s.importIn(west)).Should(HaveField("Annotations", HaveKeyWithValue("big", HaveLen(4000))))
		Eventually(s.exportIn(east)).Should(have("Ready=True/Exported"))
	})

	It("on a service's instances is named", func() {
		s := newService()
		s.offer(east, plain, addressRange(1000)...)
		Eventually(s.exportIn(east)).Should(have("Ready=False/QuotaExceeded", "only 999 of 1000 endpoints", "1000 instances per service"))
		s.serve(east, "10.1.0.1")
		Eventually(s.exportIn(east)).Should(have("Ready=True/Exported"))
		Expect(s.instances()).To(HaveLen(2))
	})

	It("on a namespace's instances is named, and does not hold up news of a draining pod", Label("U#270"), func() {
		s := newService()
		s.offer(east, plain, "10.1.0.1", "10.1.0.2")
		s.awaitImport(west, "10.1.0.1", "10.1.0.2")
		configure(func(s *cloudmap.Settings) { s.MaxInstancesPerNamespace = 1 })
		s.serve(east, "10.1.0.1", "10.1.0.2", "10.1.0.3")
		Eventually(s.exportIn(east)).Should(have("Ready=False/QuotaExceeded", "instances per namespace"))

		s.serve(east, "10.1.0.1 draining", "10.1.0.2", "10.1.0.3")
		s.awaitImport(west, "10.1.0.2")
		Expect(Must(s.slicesIn(west)())[0].Endpoints[0].Conditions).To(And(HaveField("Serving", HaveValue(BeTrue())), HaveField("Terminating", HaveValue(BeTrue()))))

		configure(func(s *cloudmap.Settings) { *s = baseline })
		s.awaitImport(west, "10.1.0.2", "10.1.0.3")
	})

	It("on namespaces is named, and does not hold up other exports or its own deletion", func() {
		refused, other := serviceIn(createNamespace(uniqueName("full"), east)), newService()
		other.cloudID()
		configure(func(s *cloudmap.Settings) { s.MaxNamespaces = 1 })
		refused.offer(east, plain, "10.1.0.1")
		Eventually(refused.exportIn(east)).Should(have("Ready=False/QuotaExceeded", "namespaces per account"))
		other.offer(east, corev1.ServiceSpec{}, "10.1.0.2")
		other.awaitImport(west, "10.1.0.2")
		refused.unexport(east)
	})
})

var _ = Describe("Access to AWS", func() {
	It("that the policy denies is named", func() {
		s := newService()
		configure(func(s *cloudmap.Settings) {
			policy := s.Policies["east"]
			policy.Statement = append(slices.Clone(policy.Statement), cloudmap.Statement{Effect: "Deny", Action: []string{"servicediscovery:CreateService"}, Resource: []string{"*"}})
			s.Policies = map[string]cloudmap.Policy{"east": policy}
		})
		s.offer(east, plain, "10.1.0.1")
		Eventually(s.exportIn(east)).Should(have("Stalled=True/AccessDenied", "must allow servicediscovery:CreateService"))
	})

	It("works through IRSA in one region and EKS Pod Identity in another, with one registry", Label("U#328"), func() {
		token := filepath.Join(GinkgoT().TempDir(), "token")
		Expect(os.WriteFile(token, []byte("projected"), 0o600)).To(Succeed())
		until := time.Now().Add(time.Hour).UTC().Format(time.RFC3339)
		issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.FormValue("Action") == "AssumeRoleWithWebIdentity" && r.FormValue("WebIdentityToken") == "projected":
				_, _ = fmt.Fprintf(w, `<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>irsa</AccessKeyId>
					<SecretAccessKey>hush-hush</SecretAccessKey><SessionToken>hush-hush</SessionToken><Expiration>%s</Expiration>
					</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>`, until)
			case r.Header.Get("Authorization") == "projected":
				_, _ = fmt.Fprintf(w, `{"AccessKeyId":"pod-identity","SecretAccessKey":"hush-hush","Token":"hush-hush","Expiration":%q}`, until)
			default:
				http.Error(w, "no token", http.StatusForbidden)
			}
		}))
		DeferCleanup(issuer.Close)
		noKeys := []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}
		launch(east, append([]string{"AWS_ROLE_ARN=arn:aws:iam::123456789012:role/mcs", "AWS_WEB_IDENTITY_TOKEN_FILE=" + token, "AWS_ENDPOINT_URL_STS=" + issuer.URL}, noKeys...))
		launch(west, append([]string{"AWS_CONTAINER_CREDENTIALS_FULL_URI=" + issuer.URL, "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=" + token,
			"AWS_REGION=eu-west-1", "MCS_REGISTRY_REGION=us-west-2"}, noKeys...))

		s := newService()
		s.offer(east, plain, "10.1.0.1")
		s.offer(west, plain, "10.2.0.1")
		for _, member := range both() {
			s.awaitImport(member, "10.1.0.1", "10.2.0.1")
			Expect(member.Log()).NotTo(ContainSubstring("hush-hush"))
		}
		Expect(world.Simulator.Calls()).To(ContainElements(HaveField("AccessKey", "irsa"), HaveField("AccessKey", "pod-identity")))
		Expect(world.Simulator.Snapshot()).To(HaveEach(HaveField("Region", "us-west-2")))
	})
})
