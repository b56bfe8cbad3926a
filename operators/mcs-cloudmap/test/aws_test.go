package test

import (
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/mcscloudmap/mcstest"
	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

func TestAPrivateDNSNamespaceGetsSRVRecordsForTheEndpointsAlone(t *testing.T) {
	run(t, func(t *testing.T, g *WithT, env *environment, east, west *member) {
		s := env.serviceIn(env.CreateNamespace(env.UniqueName("private"), east, west))
		env.AwaitOperation(
			must(env.Env.Admin().CreatePrivateDnsNamespace(
				t.Context(), &servicediscovery.CreatePrivateDnsNamespaceInput{Name: &s.Namespace, Vpc: new("vpc-1")},
			)).OperationId,
		)
		s.CreateAndExport(east, plain, "10.1.0.1")
		g.Eventually(s.ExportIn(east)).Should(
			mcstest.HaveCondition("Ready=False/AccessDenied", "route53:ChangeResourceRecordSets"),
		)

		env.allow("iam-policy.json", "iam-policy-private-dns.json")
		ips := s.AwaitImport(west, "10.1.0.1").Spec.IPs
		g.Expect(env.CloudNamespaces(s.Namespace)).To(ConsistOf(HaveField("Type", "DNS_PRIVATE")))
		g.Expect(s.Instances()).To(ConsistOf(HaveKey("AWS_INSTANCE_PORT")))
		g.Expect(
			must(
				env.Env.Admin().GetService(t.Context(), &servicediscovery.GetServiceInput{Id: s.CloudID()}),
			).Service.DnsConfig.DnsRecords,
		).
			To(ConsistOf(And(HaveField("Type", BeEquivalentTo("SRV")), HaveField("TTL", HaveValue(BeEquivalentTo(60))))))

		s.SetEndpoints(east)
		g.Expect(s.AwaitImport(west).Spec.IPs).To(Equal(ips))
		s.Unexport(east)
		s.AwaitGone(west)
		g.Expect(env.CloudNamespaces(s.Namespace)[0].Services).To(HaveEach(HaveField("Instances", BeEmpty())))
	})
}

func TestAnActionThatThePolicyDeniesIsNamed(t *testing.T) {
	run(t, func(_ *testing.T, g *WithT, env *environment, east, _ *member) {
		s := env.newService()
		env.configure(func(s *cloudmap.Settings) {
			policy := s.Policies["east"]
			policy.Statement = append(
				slices.Clone(policy.Statement),
				cloudmap.Statement{Effect: "Deny", Action: []string{"servicediscovery:CreateService"}, Resource: []string{"*"}},
			)
			s.Policies = map[string]cloudmap.Policy{"east": policy}
		})
		s.CreateAndExport(east, plain, "10.1.0.1")
		g.Eventually(s.ExportIn(east)).Should(
			mcstest.HaveCondition("Stalled=True/AccessDenied", "must allow servicediscovery:CreateService"),
		)
	})
}
