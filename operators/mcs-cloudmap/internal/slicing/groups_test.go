package slicing

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

var (
	httpPort = tcp("http", 80)
	grpcPort = tcp("grpc", 90)
)

func tcp(name string, number int32) model.Port {
	return model.Port{Name: name, Protocol: corev1.ProtocolTCP, Port: number}
}

func serving(address string, port model.Port, target int32) model.Endpoint {
	return model.Endpoint{
		Address:  netip.MustParseAddr(address),
		Serves:   port.Socket(),
		PortName: port.Name,
		Port:     target,
		Ready:    true,
		Serving:  true,
	}
}

func from(cluster string, endpoints ...model.Endpoint) model.Export {
	return model.Export{Cluster: cluster, Endpoints: endpoints}
}

func checkEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func outline(groups []Group) []string {
	var lines []string
	for _, group := range groups {
		words := []string{group.Cluster, string(group.AddressType)}
		for _, port := range group.Ports {
			words = append(words, fmt.Sprintf("%s:%d", *port.Name, *port.Port))
		}
		for _, e := range group.Endpoints {
			words = append(words, e.Addresses...)
		}
		lines = append(lines, strings.Join(words, " "))
	}
	slices.Sort(lines)
	return lines
}

func TestGroups(t *testing.T) {
	const a, b = "10.0.0.1", "10.0.0.2"
	for name, test := range map[string]struct {
		ports   []model.Port
		exports []model.Export
		want    []string
	}{
		"no endpoints": {[]model.Port{httpPort}, []model.Export{from("east")}, nil},
		"the ports of an address go together, with the target's numbers": {
			[]model.Port{httpPort, grpcPort},
			[]model.Export{from(
				"east", serving(b, grpcPort, 9090), serving(a, httpPort, 8080), serving(b, httpPort, 8080),
				serving(a, grpcPort, 9090),
			)},
			[]string{"east IPv4 http:8080 grpc:9090 10.0.0.1 10.0.0.2"},
		},
		"a named target port resolves to two numbers": {
			[]model.Port{httpPort},
			[]model.Export{from("east", serving(a, httpPort, 8080), serving(b, httpPort, 8081))},
			[]string{"east IPv4 http:8080 10.0.0.1", "east IPv4 http:8081 10.0.0.2"},
		},
		"clusters and families stay apart": {
			[]model.Port{httpPort},
			[]model.Export{
				from("east", serving(a, httpPort, 80), serving("2001:db8::1", httpPort, 80)),
				from("west", serving(a, httpPort, 80)),
			},
			[]string{"east IPv4 http:80 10.0.0.1", "east IPv6 http:80 2001:db8::1", "west IPv4 http:80 10.0.0.1"},
		},
		"a port reaches only the clusters that expose it": {
			[]model.Port{httpPort, grpcPort},
			[]model.Export{from("east", serving(a, httpPort, 80)), from("west", serving(b, grpcPort, 90))},
			[]string{"east IPv4 http:80 10.0.0.1", "west IPv4 grpc:90 10.0.0.2"},
		},
		"a port that lost its name to another number is dropped": {
			[]model.Port{httpPort, grpcPort},
			[]model.Export{from(
				"west", serving(a, tcp("http", 8080), 8080), serving(a, grpcPort, 90), serving(b, tcp("http", 8080), 8080),
			)},
			[]string{"west IPv4 grpc:90 10.0.0.1"},
		},
		"the same number under another name takes the import's name": {
			[]model.Port{httpPort},
			[]model.Export{from("west", serving(a, tcp("web", 80), 8080))},
			[]string{"west IPv4 http:8080 10.0.0.1"},
		},
		"an unnamed port beside a named one is given a name": {
			[]model.Port{tcp("", 80), grpcPort},
			[]model.Export{from("east", serving(a, tcp("", 80), 8080))},
			[]string{"east IPv4 tcp-80:8080 10.0.0.1"},
		},
		"portless": {
			nil, []model.Export{from("east", serving(a, model.Port{}, 0), serving(b, model.Port{}, 0))},
			[]string{"east IPv4 10.0.0.1 10.0.0.2"},
		},
		"duplicate instances count once": {
			[]model.Port{httpPort, grpcPort},
			[]model.Export{from(
				"east", serving(a, httpPort, 80), serving(a, grpcPort, 90), serving(a, httpPort, 80), serving(a, grpcPort, 90),
			)},
			[]string{"east IPv4 http:80 grpc:90 10.0.0.1"},
		},
		"two host-network pods on one node": {
			[]model.Port{httpPort},
			[]model.Export{from("east", serving(a, httpPort, 8080), serving(a, httpPort, 8081), serving(a, httpPort, 8081))},
			[]string{"east IPv4 http:8080 10.0.0.1", "east IPv4 http:8081 10.0.0.1"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			checkEqual(t, test.want, outline(Groups(model.Spec{Ports: test.ports}, test.exports, "east")))
		})
	}
}

func TestGroupsCarryTheImportsProtocols(t *testing.T) {
	port := model.Port{Name: "dns", Protocol: corev1.ProtocolUDP, Port: 53, AppProtocol: "dns"}
	groups := Groups(
		model.Spec{Ports: []model.Port{port}},
		[]model.Export{from("east", serving("10.0.0.1", port, 5353))},
		"east",
	)
	checkEqual(
		t,
		[]discoveryv1.EndpointPort{
			{Name: new("dns"), Protocol: new(corev1.ProtocolUDP), Port: new(int32(5353)), AppProtocol: new("dns")},
		},
		groups[0].Ports,
	)
}

func TestOneUnreadyPortMakesTheEndpointUnready(t *testing.T) {
	for bad := range 2 {
		endpoints := []model.Endpoint{serving("10.0.0.1", httpPort, 80), serving("10.0.0.1", grpcPort, 90)}
		endpoints[bad].Ready, endpoints[bad].Serving, endpoints[bad].Terminating = false, false, true
		groups := Groups(
			model.Spec{Ports: []model.Port{httpPort, grpcPort}},
			[]model.Export{from("east", endpoints...)},
			"east",
		)
		checkEqual(
			t,
			discoveryv1.EndpointConditions{Ready: new(false), Serving: new(false), Terminating: new(true)},
			groups[0].Endpoints[0].Conditions,
		)
	}
}

func TestTopology(t *testing.T) {
	zone := []discoveryv1.ForZone{{Name: "zone-a"}}
	for name, test := range map[string]struct {
		cluster, distribution string
		node                  *string
		hints                 *discoveryv1.EndpointHints
	}{
		"local":     {"east", "", new("node-1"), nil},
		"remote":    {"west", "", nil, nil},
		"close":     {"west", "PreferClose", nil, &discoveryv1.EndpointHints{ForZones: zone}},
		"same zone": {"east", "PreferSameZone", new("node-1"), &discoveryv1.EndpointHints{ForZones: zone}},
		"same node, local": {
			"east", "PreferSameNode", new("node-1"),
			&discoveryv1.EndpointHints{ForZones: zone, ForNodes: []discoveryv1.ForNode{{Name: "node-1"}}},
		},
		"same node, remote": {
			"west", "PreferSameNode", nil,
			&discoveryv1.EndpointHints{ForZones: zone, ForNodes: []discoveryv1.ForNode{{Name: remoteNode}}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := serving("10.0.0.1", httpPort, 80)
			e.Hostname, e.Node, e.Zone = "web-0", "node-1", "zone-a"
			groups := Groups(
				model.Spec{Ports: []model.Port{httpPort}, TrafficDistribution: test.distribution},
				[]model.Export{from(test.cluster, e)},
				"east",
			)
			checkEqual(t, []discoveryv1.Endpoint{
				{
					Addresses: []string{
						"10.0.0.1",
					},
					Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true), Terminating: new(false)},
					Hostname:   new("web-0"),
					Zone:       new("zone-a"),
					NodeName:   test.node,
					Hints:      test.hints,
				},
			}, groups[0].Endpoints)
		})
	}
}

func TestNamePorts(t *testing.T) {
	checkEqual(t, []model.Port{tcp("", 80)}, NamePorts([]model.Port{tcp("", 80)}))

	union := []model.Port{tcp("tcp-80", 81), tcp("", 80)}
	checkEqual(t, []model.Port{tcp("tcp-80", 81), tcp("tcp-80x", 80)}, NamePorts(union))
	checkEqual(t, "", union[1].Name)
}
