package azure_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

const versioned = "?api-version=2025-04-01"

func TestTheGatewayIsStrict(t *testing.T) {
	run(t, func(c *cloud) {
		token := must(c.token(c.credential, audience))
		for _, test := range []struct{ token, method, path, body, code string }{
			{"made-up", http.MethodGet, groupID + versioned, "", "InvalidAuthenticationToken"},
			{must(c.token(c.credential, "6dae42f8-4368-4678-94ff-3960e28e3630")), http.MethodGet, groupID + versioned, "",
				"InvalidAuthenticationTokenAudience"},
			{token, http.MethodGet, "/subscriptions/other/resourceGroups/g" + versioned, "", "AuthorizationFailed"},
			{token, http.MethodGet, groupID, "", "MissingApiVersionParameter"},
			{token, http.MethodGet, groupID + "2" + versioned, "", "ResourceGroupNotFound"},
			{token, http.MethodGet, groupID + "/providers/Microsoft.Web/sites/x" + versioned, "", "NotSimulated"},
			{token, http.MethodGet, groupID + versioned + "&x=1", "", "NotSimulated"},
			{token, http.MethodPut, setID + versioned, `{"sku": {"colour": "red"}}`, "InvalidRequestContent"},
			{token, http.MethodPut, setID + versioned, `{"zones": [null]}`, "InvalidRequestContent"},
		} {
			c.rawAs(test.token, test.method, test.path, test.body)
			c.Expect(c.lastCall().Code).To(Equal(test.code), test.path)
		}
		advance(time.Hour)
		c.Expect(c.rawAs(token, http.MethodGet, groupID+versioned, "").Body).
			To(ContainSubstring("ExpiredAuthenticationToken"))
	})
}

func TestPagesAndTheirFaults(t *testing.T) {
	run(t, func(c *cloud) {
		c.sim.Configure(func(s *azure.Settings) { s.PageSize = 5 })
		c.Expect(finish(c.putSet(capacity(12)))).To(Succeed())
		c.Expect(c.instances()).To(HaveLen(12))
		c.Expect(c.lastCall()).To(And(HaveField("Operation", "VirtualMachineScaleSetVMs.List"), HaveField("Page", 3)))

		c.inject(azure.Fault{Page: 2, Status: http.StatusInternalServerError, Times: 1})
		vms, err := c.instances()
		c.Expect(err).To(failWith("InternalServerError"))
		c.Expect(vms).To(HaveLen(5))
		c.inject(azure.Fault{Omit: 2, Times: 1})
		c.Expect(c.instances()).To(HaveLen(10))
		c.Expect(c.sim.Settings().Faults).To(BeEmpty())
	})
}

func TestThrottling(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putSet())).To(Succeed())
		c.sim.Configure(func(s *azure.Settings) { s.Throttle = true })
		for range 36 {
			c.Expect(c.readSet()).To(Succeed())
		}
		refused := c.raw(http.MethodGet, setID+versioned, "")
		c.Expect(refused.Body).To(ContainSubstring("TooManyRequests"))
		c.Expect(refused.Header.Get("Retry-After")).To(Equal("5"))
		c.Expect(refused.Header.Get("x-ms-ratelimit-remaining-subscription-reads")).To(Equal("213"))
		c.Expect(c.instances()).To(HaveLen(2))
		c.Expect(c.sim.Calls()).To(HaveEach(HaveField("Early", false)))

		advance(4 * time.Second)
		c.Expect(c.readSet()).To(failWith("OperationNotAllowed"))
		c.Expect(c.lastCall().Early).To(BeTrue())
		advance(time.Second)
		c.Expect(c.readSet()).To(Succeed())
	})
}

func TestNetworksAndGroups(t *testing.T) {
	run(t, func(c *cloud) {
		ctx := c.t.Context()
		groups := must(armresources.NewResourceGroupsClient(subscription, c.credential, c.options))
		networks := must(armnetwork.NewVirtualNetworksClient(subscription, c.credential, c.options))
		subnets := must(armnetwork.NewSubnetsClient(subscription, c.credential, c.options))
		bare := model[armnetwork.VirtualNetwork](
			`{"location": "westus3", "properties": {"addressSpace": {"addressPrefixes": ["10.0.0.0/8"]}}}`,
		)
		putSubnet := func(name, prefix string) error {
			return finish(
				subnets.BeginCreateOrUpdate(
					ctx,
					"shared",
					"net",
					name,
					model[armnetwork.Subnet](`{"properties": {"addressPrefix": "`+prefix+`"}}`),
					nil,
				),
			)
		}
		before := c.sim.Resources()
		c.Expect(groups.CreateOrUpdate(ctx, "shared", armresources.ResourceGroup{Location: new("West US 3")}, nil)).
			To(HaveField("Location", HaveValue(Equal("westus3"))))
		c.Expect(finish(networks.BeginCreateOrUpdate(ctx, "shared", "net", bare, nil))).To(Succeed())
		c.Expect(putSubnet("a", "10.1.0.0/16")).To(Succeed())
		c.Expect(putSubnet("b", "10.1.1.0/24")).To(failWith("NetcfgSubnetRangesOverlap"))
		c.Expect(putSubnet("b", "11.0.0.0/24")).To(failWith("NetcfgSubnetRangeOutsideVnet"))

		c.Expect(finish(c.putSet(ipConfiguration(`"subnet": {"id": "` + *must(subnets.Get(ctx, "shared", "net", "a",
			nil)).ID + `"}`)))).
			To(Succeed())
		c.Expect(finish(networks.BeginDelete(ctx, "shared", "net", nil))).To(failWith("InUseSubnetCannotBeDeleted"))
		c.Expect(finish(networks.BeginCreateOrUpdate(ctx, "shared", "net", bare, nil))).
			To(failWith("InUseSubnetCannotBeDeleted"))
		c.Expect(finish(groups.BeginDelete(ctx, "shared", nil))).To(failWith("ResourceGroupDeletionBlocked"))
		c.Expect(must(all(c, must(armresources.NewClient(subscription, c.credential,
			c.options)).NewListByResourceGroupPager(group, nil)))[0].Value).
			To(HaveLen(2))

		c.Expect(finish(c.sets.BeginDelete(ctx, group, "web", nil))).To(Succeed())
		c.Expect(finish(networks.BeginCreateOrUpdate(ctx, "shared", "net", bare, nil))).To(Succeed())
		c.Expect(must(networks.Get(ctx, "shared", "net", nil)).Properties.Subnets).To(BeEmpty())
		c.Expect(finish(networks.BeginDelete(ctx, "shared", "net", nil))).To(Succeed())
		c.Expect(finish(groups.BeginDelete(ctx, "shared", nil))).To(Succeed())
		c.Expect(c.sim.Resources()).To(Equal(before))
	})
}
