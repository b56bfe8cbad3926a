package merge

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

const (
	ipv4 = corev1.IPv4Protocol
	ipv6 = corev1.IPv6Protocol
)

func tcp(name string, number int32) model.Port {
	return model.Port{Name: name, Protocol: corev1.ProtocolTCP, Port: number}
}

func udp(name string, number int32) model.Port {
	return model.Port{Name: name, Protocol: corev1.ProtocolUDP, Port: number}
}

func exportOf(cluster string, created int64) model.Export {
	return model.Export{Cluster: cluster, Created: time.Unix(created, 0), Spec: model.Spec{
		Type:                  mcs.ClusterSetIP,
		Ports:                 []model.Port{tcp("http", 80)},
		IPFamilies:            []corev1.IPFamily{ipv4},
		SessionAffinity:       corev1.ServiceAffinityClientIP,
		AffinitySeconds:       10,
		InternalTrafficPolicy: corev1.ServiceInternalTrafficPolicyCluster,
		Labels:                map[string]string{"tier": "web"},
		Annotations:           map[string]string{"team": "a"},
	}}
}

func reasons(merged Import) string {
	var all []string
	for _, conflict := range merged.Conflicts {
		all = append(all, string(conflict.Reason))
	}
	return strings.Join(all, ",")
}

func checkEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{}), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestTheOldestExportWinsEachConflict(t *testing.T) {
	for reason, change := range map[string]func(*model.Spec){
		"TypeConflict": func(s *model.Spec) { s.Type = mcs.Headless },
		"PortConflict": func(s *model.Spec) { s.Ports[0].AppProtocol = "h2c" },
		"SessionAffinityConflict": func(s *model.Spec) {
			s.SessionAffinity, s.AffinitySeconds = corev1.ServiceAffinityNone, 0
		},
		"SessionAffinityConfigConflict": func(s *model.Spec) { s.AffinitySeconds = 20 },
		"InternalTrafficPolicyConflict": func(s *model.Spec) {
			s.InternalTrafficPolicy = corev1.ServiceInternalTrafficPolicyLocal
		},
		"TrafficDistributionConflict": func(s *model.Spec) { s.TrafficDistribution = "PreferSameZone" },
		"LabelsConflict":              func(s *model.Spec) { s.Labels["extra"] = "x" },
		"AnnotationsConflict":         func(s *model.Spec) { s.Annotations = nil },
		"TypeConflict,LabelsConflict": func(s *model.Spec) { s.Type, s.Labels = mcs.Headless, nil },
	} {
		t.Run(reason, func(t *testing.T) {
			for oldest := range 2 {
				exports := []model.Export{exportOf("east", 2), exportOf("west", 2)}
				change(&exports[1].Spec)
				exports[oldest].Created = time.Unix(1, 0)

				merged := Exports(exports)
				checkEqual(t, exports[oldest].Spec, merged.Spec)
				checkEqual(t, []string{"east", "west"}, merged.Clusters)
				checkEqual(t, reason, reasons(merged))
				if message := merged.Conflicts[0].Message; !strings.Contains(
					message,
					"older one of "+exports[oldest].Cluster,
				) ||
					!strings.Contains(message, exports[1-oldest].Cluster) {
					t.Errorf("%q does not name the winner and the loser", message)
				}
			}
		})
	}
}

func TestTheClusterIDBreaksATieInAge(t *testing.T) {
	west := exportOf("west", 1)
	west.Spec.Type = mcs.Headless
	checkEqual(t, mcs.ClusterSetIP, Exports([]model.Export{west, exportOf("east", 1)}).Spec.Type)
}

func TestPortsAreAUnion(t *testing.T) {
	type ports = []model.Port
	for name, test := range map[string]struct {
		older, newer, want ports
		reasons            string
	}{
		"same in another order": {
			ports{tcp("a", 1), tcp("b", 2)}, ports{tcp("b", 2), tcp("a", 1)}, ports{tcp("a", 1), tcp("b", 2)}, "",
		},
		"disjoint": {
			ports{tcp("a", 1)}, ports{tcp("b", 2)}, ports{tcp("a", 1), tcp("b", 2)}, "PortConflict",
		},
		"subset": {
			ports{tcp("a", 1), tcp("b", 2)}, ports{tcp("a", 1)}, ports{tcp("a", 1), tcp("b", 2)}, "PortConflict",
		},
		"one name, two numbers":   {ports{tcp("a", 1)}, ports{tcp("a", 2)}, ports{tcp("a", 1)}, "PortConflict"},
		"one name, two protocols": {ports{tcp("a", 1)}, ports{udp("a", 1)}, ports{tcp("a", 1)}, "PortConflict"},
		"one number, two names":   {ports{tcp("a", 1)}, ports{tcp("b", 1)}, ports{tcp("a", 1)}, "PortConflict"},
		"one number, two protocols": {
			ports{tcp("a", 1)}, ports{udp("b", 1)}, ports{tcp("a", 1), udp("b", 1)}, "PortConflict",
		},
		"the empty name is a name": {ports{tcp("", 1)}, ports{tcp("", 2)}, ports{tcp("", 1)}, "PortConflict"},
		"unnamed and named":        {ports{tcp("", 1)}, ports{tcp("b", 2)}, ports{tcp("", 1), tcp("b", 2)}, "PortConflict"},
	} {
		t.Run(name, func(t *testing.T) {
			older, newer := exportOf("west", 1), exportOf("east", 2)
			older.Spec.Ports, newer.Spec.Ports = test.older, test.newer
			merged := Exports([]model.Export{newer, older})
			checkEqual(t, test.want, merged.Spec.Ports)
			checkEqual(t, test.reasons, reasons(merged))
		})
	}
}

func TestFamiliesAreAUnionInTheOldestsOrder(t *testing.T) {
	older, newer := exportOf("west", 1), exportOf("east", 2)
	older.Spec.IPFamilies, newer.Spec.IPFamilies = []corev1.IPFamily{ipv6}, []corev1.IPFamily{ipv4, ipv6}
	merged := Exports([]model.Export{newer, older})
	checkEqual(t, []corev1.IPFamily{ipv6, ipv4}, merged.Spec.IPFamilies)
	checkEqual(t, "IPFamilyConflict", reasons(merged))

	older.Spec.IPFamilies = []corev1.IPFamily{ipv6, ipv4}
	checkEqual(t, "", reasons(Exports([]model.Export{newer, older})))
}

func TestAnInferredExportContestsOnlyWhatItStates(t *testing.T) {
	stated := exportOf("east", 2)
	inferred := model.Export{Cluster: "aws", Created: time.Unix(1, 0), Inferred: true, Spec: model.Spec{
		Type: mcs.ClusterSetIP, Ports: []model.Port{tcp("http", 80)}, IPFamilies: []corev1.IPFamily{ipv4},
	}}
	checkEqual(t, Import{Spec: stated.Spec, Clusters: []string{"aws", "east"}}, Exports([]model.Export{stated, inferred}))
	checkEqual(t, inferred.Spec, Exports([]model.Export{inferred}).Spec)

	inferred.Spec.Type = mcs.Headless
	merged := Exports([]model.Export{stated, inferred})
	checkEqual(t, mcs.Headless, merged.Spec.Type)
	checkEqual(t, "TypeConflict", reasons(merged))
}

func TestAnInferredExportDoesNotEraseAnAppProtocol(t *testing.T) {
	inferred, stated := exportOf("aws", 1), exportOf("east", 2)
	inferred.Inferred, stated.Spec.Ports[0].AppProtocol = true, "h2c"
	checkEqual(t, stated.Spec.Ports, Exports([]model.Export{inferred, stated}).Spec.Ports)
}
