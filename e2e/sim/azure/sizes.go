package azure

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
)

type size struct {
	name               string
	cpus, memory, gpus int
	// plain sizes have neither accelerated networking nor Premium or ephemeral disks.
	plain, arm bool
	// closedZone is one that the subscription may not use.
	closedZone string
}

// sizes are offered in every region, which has the zones 1 to 3.
var sizes = []size{
	{name: "Standard_B1s", cpus: 1, memory: 1},
	{name: "Standard_A2_v2", cpus: 2, memory: 4, plain: true},
	{name: "Standard_D1_v2", cpus: 1, memory: 3, plain: true},
	{name: "Standard_DS2_v2", cpus: 2, memory: 7},
	{name: "Standard_D2s_v3", cpus: 2, memory: 8},
	{name: "Standard_D4s_v3", cpus: 4, memory: 16},
	{name: "Standard_D8s_v3", cpus: 8, memory: 32},
	{name: "Standard_D2ps_v5", cpus: 2, memory: 8, arm: true},
	{name: "Standard_NC6s_v3", cpus: 6, memory: 112, gpus: 1, closedZone: "3"},
}

func sizeNamed(name string) (size, bool) {
	i := slices.IndexFunc(sizes, func(s size) bool { return strings.EqualFold(s.name, name) })
	return sizes[max(i, 0)], i >= 0
}

var locationFilter = regexp.MustCompile(`^location eq '([a-z0-9]+)'$`)

func (s *Simulator) listSizes(c *call) (reply, *armError) {
	filter := locationFilter.FindStringSubmatch(c.URL.Query().Get("$filter"))
	if filter == nil {
		return reply{}, invalid("Only a filter on the location is simulated.")
	}
	// The list holds other kinds of resource too.
	skus := []armcompute.ResourceSKU{
		{ResourceType: new("disks"), Name: new("Premium_LRS"), Locations: []*string{&filter[1]}},
	}
	for _, size := range sizes {
		sku := armcompute.ResourceSKU{
			ResourceType: new("virtualMachines"),
			Name:         &size.name,
			Locations:    []*string{&filter[1]},
			LocationInfo: []*armcompute.ResourceSKULocationInfo{
				{Location: &filter[1], Zones: []*string{new("2"), new("3"), new("1")}},
			},
		}
		has := map[bool]string{true: "False", false: "True"}[size.plain]
		for name, value := range map[string]string{
			"vCPUs": strconv.Itoa(size.cpus), "MemoryGB": strconv.Itoa(size.memory), "GPUs": strconv.Itoa(size.gpus),
			"CpuArchitectureType":          map[bool]string{true: "Arm64", false: "x64"}[size.arm],
			"AcceleratedNetworkingEnabled": has, "EphemeralOSDiskSupported": has, "PremiumIO": has,
		} {
			sku.Capabilities = append(sku.Capabilities, &armcompute.ResourceSKUCapabilities{Name: &name, Value: &value})
		}
		if size.closedZone != "" {
			sku.Restrictions = []*armcompute.ResourceSKURestrictions{
				{
					Type: new(
						armcompute.ResourceSKURestrictionsTypeZone,
					),
					RestrictionInfo: &armcompute.ResourceSKURestrictionInfo{Zones: []*string{&size.closedZone}},
				},
			}
		}
		skus = append(skus, sku)
	}
	return paged(s, c, skus)
}

func checkSize(name string, zones []*string) *armError {
	size, known := sizeNamed(name)
	if !known {
		return invalid("The value %s provided for the VM size is not valid.", name)
	}
	for _, zone := range values(zones) {
		if zone == size.closedZone || !slices.Contains([]string{"1", "2", "3"}, zone) {
			return newError(
				http.StatusConflict,
				"SkuNotAvailable",
				"The requested VM size %s is currently not available in zone '%s'.",
				name,
				zone,
			)
		}
	}
	return nil
}

// checkQuota refuses more VMs than the group has cores left for.
func (s *Simulator) checkQuota(subscription, group, sizeName string, more int, spot bool) *armError {
	quota, limited := s.settings.CoreQuota[group]
	if !limited || more <= 0 {
		return nil
	}
	used := 0
	for key, set := range s.sets {
		for _, vm := range set.vms {
			if size, _ := sizeNamed(
				vm.size,
			); set.spot() == spot &&
				strings.HasPrefix(key, lower(groupID(subscription, group))+"/") {
				used += size.cpus
			}
		}
	}
	size, _ := sizeNamed(sizeName)
	if used+more*size.cpus <= quota {
		return nil
	}
	return newError(
		http.StatusConflict,
		"OperationNotAllowed",
		"Operation could not be completed as it results in exceeding approved %s quota. Current Limit: %d, "+
			"Current Usage: %d, Additional Required: %d.",
		map[bool]string{true: "LowPriorityCores", false: "Total Regional Cores"}[spot],
		quota,
		used,
		more*size.cpus,
	)
}

func (s *Simulator) inStock(sizeName string) bool {
	stock, limited := s.settings.Stock[sizeName]
	if !limited {
		return true
	}
	for _, set := range s.sets {
		for _, vm := range set.vms {
			if strings.EqualFold(vm.size, sizeName) {
				stock--
			}
		}
	}
	return stock > 0
}
