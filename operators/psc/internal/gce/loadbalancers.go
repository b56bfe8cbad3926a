package gce

import (
	"cmp"
	"context"
	"encoding/json"
	"net/netip"
	"strings"

	compute "google.golang.org/api/compute/v1"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

// LoadBalancers returns all of the region's forwarding rules, seen as possible targets.
func (r Region) LoadBalancers(ctx context.Context) (map[string]model.LoadBalancer, error) {
	return list(ctx, r.Client, "ForwardingRules.List", r.api.ForwardingRules.List(r.project, r.region),
		func(page *compute.ForwardingRuleList, items map[string]model.LoadBalancer) string {
			for _, rule := range page.Items {
				items[rule.Name] = model.LoadBalancer{
					Name: rule.Name, IP: toIP(rule.IPAddress), Protocol: rule.IPProtocol, Scheme: rule.LoadBalancingScheme,
					Network: ref(rule.Network, model.Networks), Ports: rule.Ports, Service: serviceIn(rule.Description),
				}
			}
			return page.NextPageToken
		})
}

func serviceIn(description string) string {
	var names struct {
		CloudProvider string `json:"kubernetes.io/service-name"`
		GKE           string `json:"networking.gke.io/service-name"`
	}
	if json.Unmarshal([]byte(description), &names) != nil {
		return ""
	}
	return cmp.Or(names.CloudProvider, names.GKE)
}

// toIP parses an address. For an IPv6 rule's range it returns the first address, as a Service's status does.
func toIP(text string) netip.Addr {
	address, _, _ := strings.Cut(text, "/")
	ip, _ := netip.ParseAddr(address)
	return ip
}
