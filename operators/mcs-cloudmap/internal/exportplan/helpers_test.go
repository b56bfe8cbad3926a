package exportplan

import (
	"net/netip"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

var (
	onlyIPv4  = []corev1.IPFamily{corev1.IPv4Protocol}
	dualStack = []corev1.IPFamily{corev1.IPv4Protocol, corev1.IPv6Protocol}
	httpPort  = model.Port{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}
)

func webSpec(kind mcs.ServiceImportType, families []corev1.IPFamily) model.Spec {
	return model.Spec{Type: kind, IPFamilies: families, Ports: []model.Port{httpPort}}
}

func webExport(pods int) model.Export {
	export := model.Export{Cluster: "east", Created: time.Unix(1700000000, 0), Spec: webSpec(mcs.ClusterSetIP, onlyIPv4)}
	for n := range pods {
		export.Endpoints = append(export.Endpoints, model.Endpoint{
			Address: netip.AddrFrom4(
				[4]byte{10, 0, 0, byte(n + 1)},
			),
			Serves:   httpPort.Socket(),
			PortName: "http",
			Port:     8080,
			Ready:    true,
		})
	}
	return export
}

func serviceAt(name string, families []corev1.IPFamily, ips ...string) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.ServiceSpec{ClusterIP: ips[0], ClusterIPs: ips, IPFamilies: families},
	}
}

func checkEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
