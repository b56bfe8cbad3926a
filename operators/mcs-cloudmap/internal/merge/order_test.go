package merge

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/slicing"
)

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

// drawExports draws from few values, so that ties and conflicts are common.
func drawExports(t *rapid.T) []model.Export {
	exports := make([]model.Export, rapid.IntRange(1, 5).Draw(t, "clusters"))
	for i := range exports {
		export := exportOf(fmt.Sprint("c", i), oneOf[int64](t, "created", 1, 2, 3))
		export.Inferred = oneOf(t, "inferred", false, false, true)
		export.Spec = model.Spec{
			Type: oneOf(t, "type", mcs.ClusterSetIP, mcs.Headless),
			Ports: oneOf(
				t,
				"ports",
				[]model.Port{tcp("", 80)},
				[]model.Port{tcp("a", 80)},
				[]model.Port{tcp("a", 81), udp("b", 80)},
				[]model.Port{
					tcp("b", 80),
					tcp("c", 82),
				},
				[]model.Port{{Name: "a", Protocol: corev1.ProtocolTCP, Port: 80, AppProtocol: "h2c"}},
			),
			IPFamilies: oneOf(
				t,
				"families",
				[]corev1.IPFamily{ipv4},
				[]corev1.IPFamily{ipv6},
				[]corev1.IPFamily{ipv6, ipv4},
			),
			SessionAffinity: oneOf(t, "affinity", corev1.ServiceAffinityNone, corev1.ServiceAffinityClientIP),
			AffinitySeconds: oneOf[int32](t, "seconds", 10, 20),
			InternalTrafficPolicy: oneOf(
				t,
				"policy",
				corev1.ServiceInternalTrafficPolicyCluster,
				corev1.ServiceInternalTrafficPolicyLocal,
			),
			TrafficDistribution: oneOf(t, "distribution", "", "PreferSameZone", "PreferSameNode"),
			Labels:              oneOf(t, "labels", nil, map[string]string{"a": "1"}),
			Annotations:         oneOf(t, "annotations", nil, map[string]string{"a": "1"}),
		}
		for _, address := range []string{"10.0.0.1", "10.0.0.2", "2001:db8::1"}[:rapid.IntRange(0, 3).Draw(t, "pods")] {
			for _, port := range export.Spec.Ports {
				export.Endpoints = append(export.Endpoints, model.Endpoint{
					Address: netip.MustParseAddr(
						address,
					),
					Serves:   port.Socket(),
					PortName: port.Name,
					Port:     oneOf[int32](t, "port", 8080, 8081),
					Ready:    rapid.Bool().Draw(t, "ready"),
					Node:     "node",
					Zone:     "zone",
				})
			}
		}
		exports[i] = export
	}
	return exports
}

func TestTheImportDoesNotDependOnTheOrderOfTheExports(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		exports := drawExports(t)
		shuffled := rapid.Permutation(exports).Draw(t, "order")
		for i := range shuffled {
			shuffled[i].Endpoints = rapid.Permutation(shuffled[i].Endpoints).Draw(t, "order of endpoints")
		}
		one, other := Exports(exports), Exports(shuffled)
		checkEqual(t, one, other)

		lost, keepLast := []string{"c1"}, rapid.Bool().Draw(t, "keep last")
		checkEqual(
			t,
			slicing.Groups(one.Spec, Expire(exports, lost, keepLast), "c0"),
			slicing.Groups(other.Spec, Expire(shuffled, lost, keepLast), "c0"),
		)
	})
}

func TestEachExportedPortMeetsTheUnionWhichHasNoClash(t *testing.T) {
	clash := func(a model.Port) func(model.Port) bool {
		return func(b model.Port) bool { return a.Name == b.Name || a.Socket() == b.Socket() }
	}
	rapid.Check(t, func(t *rapid.T) {
		exports := drawExports(t)
		union := Exports(exports).Spec.Ports
		for i, port := range union {
			if slices.ContainsFunc(union[:i], clash(port)) {
				t.Fatalf("%v clashes within %v", port, union)
			}
		}
		for _, export := range exports {
			for _, port := range export.Spec.Ports {
				if !slices.ContainsFunc(union, clash(port)) {
					t.Fatalf("%v is missing from %v for no reason", port, union)
				}
			}
		}
	})
}
