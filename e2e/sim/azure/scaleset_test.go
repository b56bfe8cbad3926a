package azure_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

var baseSet = `{"location": "westus3", "sku": {"name": "Standard_D2s_v3", "capacity": 2}, "tags": {"a": "1"},
  "properties": {"upgradePolicy": {"mode": "Manual"}, "singlePlacementGroup": false, "virtualMachineProfile": {
	"osProfile": {"computerNamePrefix": "web", "adminUsername": "capi", "customData": "b25l",
  "linuxConfiguration": {"disablePasswordAuthentication": true,
		"ssh": {"publicKeys": [{"path": "/home/capi/.ssh/authorized_keys", "keyData": "` + sshKey + `"}]}}},
	"storageProfile": {"imageReference": {"communityGalleryImageId": "/CommunityGalleries/g/Images/i/Versions/1.32.0"},
		"osDisk": {"createOption": "FromImage"}},
	"networkProfile": {"networkInterfaceConfigurations": [{"name": "nic", "properties": {
		"ipConfigurations": [{"name": "ip", "properties": {"subnet": {"id": "` + subnetID + `"}}}]}}]}}}}`

const flexible = `{"properties": {"orchestrationMode": "Flexible", "platformFaultDomainCount": 1,
  "virtualMachineProfile": {"networkProfile": {"networkApiVersion": "2020-11-01"}}}}`

var windows = profile(`"osProfile": {"linuxConfiguration": null,
  "adminPassword": "Long-enough-1"}, "storageProfile": {"osDisk": {"osType": "Windows"}}`)

func profile(members string) string {
	return `{"properties": {"virtualMachineProfile": {` + members + `}}}`
}

func ipConfiguration(members string) string {
	return profile(`"networkProfile": {"networkInterfaceConfigurations": [{"name": "nic",
  "properties": {"ipConfigurations": [{"name": "ip", "properties": {` + members + `}}]}}]}`)
}

func capacity(n int) string {
	return fmt.Sprintf(`{"sku": {"capacity": %d}}`, n)
}

func (c *cloud) putSet(
	patches ...string,
) (*runtime.Poller[armcompute.VirtualMachineScaleSetsClientCreateOrUpdateResponse], error) {
	return c.sets.BeginCreateOrUpdate(
		c.t.Context(), group, "web", model[armcompute.VirtualMachineScaleSet](baseSet, patches...), nil,
	)
}

func (c *cloud) patchSet(
	patch string,
) (*runtime.Poller[armcompute.VirtualMachineScaleSetsClientUpdateResponse], error) {
	return c.sets.BeginUpdate(c.t.Context(), group, "web", model[armcompute.VirtualMachineScaleSetUpdate](patch), nil)
}

func (c *cloud) deleteInstances(
	ids string,
) (*runtime.Poller[armcompute.VirtualMachineScaleSetsClientDeleteInstancesResponse], error) {
	return c.sets.BeginDeleteInstances(
		c.t.Context(),
		group,
		"web",
		model[armcompute.VirtualMachineScaleSetVMInstanceRequiredIDs](`{"instanceIds": `+ids+`}`),
		nil,
	)
}

func (c *cloud) readSet() error {
	_, err := c.sets.Get(c.t.Context(), group, "web", nil)
	return err
}

func (c *cloud) set() armcompute.VirtualMachineScaleSet {
	return must(c.sets.Get(c.t.Context(), "FLEET", "WEB", nil)).VirtualMachineScaleSet
}

func (c *cloud) expectSet(state string, capacity int) {
	c.t.Helper()
	set := c.set()
	c.Expect([]any{*set.Properties.ProvisioningState, int(*set.SKU.Capacity)}).To(Equal([]any{state, capacity}))
}

func (c *cloud) instances() (vms []*armcompute.VirtualMachineScaleSetVM, err error) {
	pages, err := all(
		c,
		c.compute.NewVirtualMachineScaleSetVMsClient().
			NewListPager(group, "web", &armcompute.VirtualMachineScaleSetVMsClientListOptions{Expand: new("instanceView")}),
	)
	for _, page := range pages {
		vms = append(vms, page.Value...)
	}
	return vms, err
}

func TestAScaleSetLivesAndDiesOverTLS(t *testing.T) {
	runOverTLS(t, func(c *cloud) {
		before := c.sim.Resources()
		c.Expect(finish(c.putSet(`{"zones": ["1", "2"]}`))).To(Succeed())
		c.Expect(*c.set().ID).To(Equal(setID))
		c.Expect(c.set().Properties.VirtualMachineProfile.OSProfile.CustomData).To(BeNil())
		c.Expect(c.sim.VMs()).To(HaveExactElements(HaveField("Zone", "1"), And(
			HaveField("ProviderID", "azure://"+strings.Replace(setID, group, "fleet", 1)+"/virtualMachines/1"),
			HaveField(
				"ComputerName", "web000001",
			),
			HaveField("Zone", "2"),
			HaveField("CustomData", "one"),
			HaveField("PowerState", "running"),
		)))

		c.inject(azure.Fault{Operation: "VirtualMachineScaleSets.Update", LoseReply: true, Times: 1})
		c.Expect(finish(c.patchSet(capacity(3)))).To(MatchError(ContainSubstring("EOF")))
		c.expectSet("Succeeded", 3)

		c.Expect(finish(c.sets.BeginDelete(c.t.Context(), group, "web", nil))).To(Succeed())
		c.Expect(c.sim.Resources()).To(Equal(before))
		c.Expect(finish(c.sets.BeginDelete(c.t.Context(), group, "web", nil))).To(Succeed())
		c.Expect(c.lastCall().Status).To(Equal(http.StatusNoContent))
	})
}

func TestVMsKeepTheModelThatMadeThem(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putSet(capacity(1)))).To(Succeed())
		c.Expect(finish(c.patchSet(`{"tags": {"b": "2"}}`))).To(Succeed())
		c.Expect(c.set().Tags).To(Equal(map[string]*string{"b": new("2")}))
		c.Expect(*must(c.instances())[0].Properties.LatestModelApplied).To(BeTrue())

		c.Expect(finish(c.patchSet(profile(`"osProfile": {"customData": "dHdv"}`)))).To(Succeed())
		c.Expect(*must(c.instances())[0].Properties.LatestModelApplied).To(BeFalse())

		c.Expect(finish(c.putSet(`{"sku": {"name": "Standard_D4s_v3"}}`, profile(`"osProfile": {"customData": null}`)))).
			To(Succeed())
		c.Expect(c.sim.VMs()).To(HaveExactElements(
			And(HaveField("Size", "Standard_D2s_v3"), HaveField("CustomData", "one")),
			And(HaveField("Size", "Standard_D4s_v3"), HaveField("CustomData", "two"))))
	})
}

func TestScalingIn(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putSet(capacity(5)))).To(Succeed())
		c.Expect(finish(c.patchSet(capacity(4)))).To(Succeed())
		c.Expect(finish(c.deleteInstances(`["0", "4"]`))).To(failWith("InvalidParameter"))

		poller := must(c.deleteInstances(`["0", "2"]`))
		c.expectSet("Updating", 4)
		c.Expect(c.instances()).To(HaveLen(4))
		c.Expect(finish(poller, nil)).To(Succeed())
		c.sim.Configure(func(s *azure.Settings) { s.CapacityFallsEarly = true })
		poller = must(c.deleteInstances(`["1"]`))
		c.expectSet("Updating", 1)
		c.Expect(finish(poller, nil)).To(Succeed())
		c.expectSet("Succeeded", 1)
		c.Expect(c.sim.VMs()).To(HaveExactElements(HaveField("ID", HaveSuffix("/3"))))
	})
}

func TestFlexibleMembersAreVirtualMachines(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putSet(flexible))).To(Succeed())
		c.Expect(c.instances()).Error().To(failWith("BadRequest"))
		vms := c.compute.NewVirtualMachinesClient()
		options := &armcompute.VirtualMachinesClientListOptions{Expand: new(armcompute.ExpandTypeForListVMsInstanceView)}
		c.Expect(all(c, vms.NewListPager(group, options))).Error().To(failWith("InvalidParameter"))

		options.Filter = new("'virtualMachineScaleSet/id' eq '" + setID + "'")
		members := must(all(c, vms.NewListPager(group, options)))[0].Value
		c.Expect(members).To(HaveLen(2))
		c.Expect(*members[0].ID).To(MatchRegexp(`/Microsoft.Compute/virtualMachines/web_[0-9a-f]{8}$`))
		c.Expect(finish(vms.BeginDelete(c.t.Context(), group, *members[0].Name, nil))).To(Succeed())
		c.Expect(vms.Get(c.t.Context(), group, *members[0].Name, nil)).Error().To(failWith("ResourceNotFound"))
		c.expectSet("Succeeded", 1)
	})
}

func TestETagsAndPreemption(t *testing.T) {
	run(t, func(c *cloud) {
		older := must(c.putSet())
		c.Expect(finish(c.patchSet(capacity(3)))).To(Succeed())
		c.Expect(finish(older, nil)).To(failWith("OperationPreempted"))
		c.Expect(c.sim.VMs()).To(And(HaveLen(3), HaveEach(HaveField("State", "Succeeded"))))

		put := func(options armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions) error {
			return finish(c.sets.BeginCreateOrUpdate(c.t.Context(), group, "web", c.set(), &options))
		}
		stale := c.set().Etag
		c.Expect(c.sim.Autoscale(setID, 4)).To(Succeed())
		c.Expect(put(armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfMatch: stale})).
			To(failWith("PreconditionFailed"))
		c.Expect(put(armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})).
			To(failWith("PreconditionFailed"))
		c.Expect(put(armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfMatch: c.set().Etag})).
			To(Succeed())
		c.Expect(must(c.instances())).To(HaveEach(HaveField("Properties.LatestModelApplied", HaveValue(BeTrue()))))
	})
}

func TestRefusedScaleSets(t *testing.T) {
	ephemeral := profile(`"storageProfile": {"osDisk": {"diffDiskSettings": {"option": "Local"}}}`)
	for name, test := range map[string]struct {
		code    string
		patches []string
	}{
		"unknown subnet": {"InvalidResourceReference",
			[]string{ipConfiguration(`"subnet": {"id": "` + subnetID + `2"}`)}},
		"unknown backend pool": {"InvalidResourceReference",
			[]string{ipConfiguration(`"subnet": {"id": "` + subnetID + `"},
			"loadBalancerBackendAddressPools": [{"id": "/x"}]`)}},
		"other region":    {"InvalidResourceReference", []string{`{"location": "westeurope"}`}},
		"restricted zone": {"SkuNotAvailable", []string{`{"sku": {"name": "Standard_NC6s_v3"}, "zones": ["3"]}`}},
		"no profile":      {"InvalidParameter", []string{`{"properties": null}`}},
		"long Windows prefix": {"InvalidParameter",
			[]string{windows, profile(`"osProfile": {"computerNamePrefix": "abcdefghij"}`)}},
		"no Windows password": {"InvalidParameter", []string{windows, profile(`"osProfile": {"adminPassword": null}`)}},
		"ephemeral spot":      {"InvalidParameter", []string{ephemeral, profile(`"priority": "Spot"`)}},
		"ephemeral too small": {"NotSupported", []string{ephemeral, `{"sku": {"name": "Standard_A2_v2"}}`}},
		"overprovisioned":     {"InvalidParameter", []string{flexible, `{"properties": {"overprovision": true}}`}},
		"no network version": {"InvalidParameter",
			[]string{flexible, profile(`"networkProfile": {"networkApiVersion": null}`)}},
		"two images": {"InvalidParameter",
			[]string{profile(`"storageProfile": {"imageReference": {"id": "/subscriptions/x"}}`)}},
		"bad SSH key": {"InvalidParameter", []string{strings.Replace(baseSet, sshKey, "ssh-rsa AAAA", 1)}},
		"long custom data": {"InvalidParameter",
			[]string{profile(`"osProfile": {"customData": "` + base64.StdEncoding.EncodeToString(make([]byte, 65536)) + `"}`)}},
		"bad tag": {"InvalidTagNameCharacters", []string{`{"tags": {"a/b": ""}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, func(c *cloud) {
				c.Expect(finish(c.putSet(test.patches...))).To(failWith(test.code))
				c.Expect(c.readSet()).To(failWith("ResourceNotFound"))
			})
		})
	}
}

func TestRefusedChanges(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putSet(`{"zones": ["1", "2"]}`))).To(Succeed())
		for _, patch := range []string{flexible, windows, `{"zones": ["1"]}`, profile(`"priority": "Spot"`),
			profile(`"osProfile": {"computerNamePrefix": "x"}`)} {
			c.Expect(finish(c.putSet(patch))).To(failWith("PropertyChangeNotAllowed"), patch)
		}
		c.Expect(finish(c.putSet(`{"zones": ["1", "2", "3"]}`))).To(Succeed())
	})
}

func TestAWindowsSetKeepsItsPassword(t *testing.T) {
	run(t, func(c *cloud) {
		c.Expect(finish(c.putSet(windows))).To(Succeed())
		c.Expect(c.set().Properties.VirtualMachineProfile.OSProfile.AdminPassword).To(BeNil())
		c.Expect(finish(c.putSet(windows, profile(`"osProfile": {"adminPassword": null}`)))).To(Succeed())
		c.Expect(c.sim.VMs()).To(HaveEach(HaveField("Windows", true)))
	})
}

func TestEviction(t *testing.T) {
	for policy, left := range map[string][]string{"Deallocate": {"deallocated", "running"}, "Delete": {"running"}} {
		run(t, func(c *cloud) {
			c.Expect(finish(c.putSet(profile(`"priority": "Spot", "evictionPolicy": "` + policy + `"`)))).To(Succeed())
			c.Expect(c.sim.Evict(setID + "/virtualMachines/0")).To(Succeed())
			c.expectSet("Succeeded", len(left))
			c.Expect(c.sim.VMs()[0].PowerState).To(Equal(left[0]))
		})
	}
}

func TestSKUs(t *testing.T) {
	run(t, func(c *cloud) {
		pages := must(
			all(
				c,
				c.compute.NewResourceSKUsClient().
					NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: new("location eq 'westus3'")}),
			),
		)
		c.Expect(pages[0].Value).To(ContainElement(And(
			HaveField("Name", HaveValue(Equal("Standard_NC6s_v3"))),
			HaveField(
				"Capabilities", ContainElement(&armcompute.ResourceSKUCapabilities{Name: new("GPUs"), Value: new("1")}),
			),
		)))
	})
}
