package azure

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// sizesLifetime is long because the list runs to megabytes, and changes with Azure's hardware.
const sizesLifetime = time.Hour

type sizeLists struct {
	mu       sync.Mutex
	byRegion map[string]*sizeList
}

type sizeList struct {
	mu     sync.Mutex
	read   time.Time
	byName map[string]model.Size
}

func (s *sizeLists) of(subscription, region string) *sizeList {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := strings.ToLower(subscription) + "/" + region
	if s.byRegion[key] == nil {
		s.byRegion[key] = &sizeList{}
	}
	return s.byRegion[key]
}

// Size returns what a VM size offers in a region, if it is offered there. All pools share one list.
func (c *Client) Size(ctx context.Context, region, name string) (model.Size, bool, error) {
	list := c.sizes.of(c.subscription, region)
	list.mu.Lock()
	defer list.mu.Unlock()
	if time.Since(list.read) > sizesLifetime {
		skus, err := all(ctx, c.compute.NewResourceSKUsClient().NewListPager(&armcompute.ResourceSKUsClientListOptions{Filter: new("location eq " + quoted(region))}),
			func(page armcompute.ResourceSKUsClientListResponse) []*armcompute.ResourceSKU { return page.Value })
		if err != nil && list.byName == nil {
			return model.Size{}, false, classify("listing the VM sizes of "+region, err)
		}
		// An old list is better than none.
		if list.read = time.Now(); err == nil {
			list.byName = map[string]model.Size{}
		}
		for _, sku := range skus {
			if of(sku.ResourceType) == "virtualMachines" {
				list.byName[strings.ToLower(of(sku.Name))] = sizeOf(sku)
			}
		}
	}
	size, found := list.byName[strings.ToLower(name)]
	return size, found, nil
}

// quoted returns an OData string literal.
func quoted(value string) string { return "'" + strings.ReplaceAll(value, "'", "''") + "'" }

func sizeOf(sku *armcompute.ResourceSKU) model.Size {
	has := map[string]string{}
	for _, capability := range sku.Capabilities {
		has[of(capability.Name)] = strings.ToLower(of(capability.Value))
	}
	// A capability that is absent counts as zero.
	number := func(name string) float64 {
		value, _ := strconv.ParseFloat(has[name], 64)
		return value
	}
	size := model.Size{
		Name: of(sku.Name), CPUs: int64(number("vCPUs")), GPUs: int64(number("GPUs")), MemoryGiB: number("MemoryGB"),
		Arm: has["CpuArchitectureType"] == "arm64", AcceleratedNetworking: has["AcceleratedNetworkingEnabled"] == "true",
		EphemeralOSDisk: has["EphemeralOSDiskSupported"] == "true", PremiumIO: has["PremiumIO"] == "true",
	}
	// A constrained size hides some of its cores.
	if available := int64(number("vCPUsAvailable")); available > 0 {
		size.CPUs = available
	}
	for _, info := range sku.LocationInfo {
		size.Zones = append(size.Zones, values(info.Zones)...)
	}
	for _, restriction := range sku.Restrictions {
		size.Restricted = size.Restricted || of(restriction.Type) == armcompute.ResourceSKURestrictionsTypeLocation
		closed := values(of(restriction.RestrictionInfo).Zones)
		size.Zones = slices.DeleteFunc(size.Zones, func(zone string) bool { return slices.Contains(closed, zone) })
	}
	slices.Sort(size.Zones)
	return size
}
