package exportplan

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func exportedService() *corev1.Service {
	return &corev1.Service{Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{
		{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, TargetPort: intstr.FromString("web")},
		{Name: "dns", Protocol: corev1.ProtocolUDP, Port: 53, TargetPort: intstr.FromInt32(5353)},
	}}}
}

func slicePort(name string, protocol corev1.Protocol, number int32) discoveryv1.EndpointPort {
	return discoveryv1.EndpointPort{Name: &name, Protocol: &protocol, Port: &number}
}

func httpSlice(addresses ...string) *discoveryv1.EndpointSlice {
	slice := &discoveryv1.EndpointSlice{Ports: []discoveryv1.EndpointPort{slicePort("http", corev1.ProtocolTCP, 8080)}}
	for _, address := range addresses {
		slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{address}})
	}
	return slice
}

// httpEndpoint is ready, which is what a slice means when it states no conditions.
func httpEndpoint(address string) model.Endpoint {
	return model.Endpoint{
		Address:    netip.MustParseAddr(address),
		Serves:     httpPort.Socket(),
		PortName:   "http",
		TargetPort: "web",
		Port:       8080,
		Ready:      true,
		Serving:    true,
	}
}

func TestEndpointsOfGivesEachPortOfTheServiceWithTheSlicesNumber(t *testing.T) {
	slice := httpSlice("10.0.0.1")
	slice.Ports = append(
		slice.Ports,
		slicePort("dns", corev1.ProtocolUDP, 5353),
		slicePort("dns", corev1.ProtocolTCP, 1),
		slicePort("other", corev1.ProtocolTCP, 2),
	)
	slice.Endpoints[0] = discoveryv1.Endpoint{
		Addresses: []string{"10.0.0.1", "10.0.0.9"}, Hostname: new("web-0"), NodeName: new("node"), Zone: new("zone"),
		Conditions: discoveryv1.EndpointConditions{Ready: new(false), Serving: new(true), Terminating: new(true)},
	}
	web := httpEndpoint("10.0.0.1")
	web.Ready, web.Terminating, web.Hostname, web.Node, web.Zone = false, true, "web-0", "node", "zone"
	dns := web
	dns.Serves, dns.PortName, dns.TargetPort, dns.Port = model.Socket{
		Protocol: corev1.ProtocolUDP,
		Port:     53,
	}, "dns", "5353", 5353
	checkEqual(t, []model.Endpoint{dns, web}, endpointsOf(exportedService(), []*discoveryv1.EndpointSlice{slice}))
}

func TestEndpointsOfSkipsWhatNoOtherClusterCouldDial(t *testing.T) {
	numberless := httpSlice("10.0.0.2")
	numberless.Ports[0].Port = nil
	got := endpointsOf(
		exportedService(),
		[]*discoveryv1.EndpointSlice{
			httpSlice("db.example", "127.0.0.1", "fe80::1", "2001:db8::1", "10.0.0.1"),
			numberless,
		},
	)
	checkEqual(t, []model.Endpoint{httpEndpoint("10.0.0.1"), httpEndpoint("2001:db8::1")}, got)
}

func TestEndpointsOfTakesTheReadyCopyOfADuplicate(t *testing.T) {
	ready, unready := httpSlice("10.0.0.1"), httpSlice("10.0.0.1")
	unready.Endpoints[0].Conditions.Ready = new(false)
	for _, both := range [][]*discoveryv1.EndpointSlice{{ready, unready}, {unready, ready}} {
		checkEqual(t, []model.Endpoint{httpEndpoint("10.0.0.1")}, endpointsOf(exportedService(), both))
	}
}

func TestEndpointsOfAServiceWithoutPorts(t *testing.T) {
	want := []model.Endpoint{{Address: netip.MustParseAddr("10.0.0.1"), Ready: true, Serving: true}}
	checkEqual(t, want, endpointsOf(&corev1.Service{}, []*discoveryv1.EndpointSlice{httpSlice("10.0.0.1")}))
}

func TestSpecOfExportsTheSpecAndNoObjectMetadata(t *testing.T) {
	export := &mcs.ServiceExport{
		Spec: mcs.ServiceExportSpec{
			ExportedLabels:      map[string]string{"a": "1"},
			ExportedAnnotations: map[string]string{"b": "2"},
		},
	}
	service := &corev1.Service{Spec: corev1.ServiceSpec{
		Type:       corev1.ServiceTypeLoadBalancer,
		IPFamilies: dualStack,
		Ports: []corev1.ServicePort{
			{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, NodePort: 30080, AppProtocol: new("h2c")},
		},
		SessionAffinity: corev1.ServiceAffinityClientIP,
		SessionAffinityConfig: &corev1.SessionAffinityConfig{
			ClientIP: &corev1.ClientIPConfig{TimeoutSeconds: new(int32(10))},
		},
		InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyLocal),
		TrafficDistribution:   new("PreferSameZone"),
	}}
	export.Labels, service.Annotations = map[string]string{"private": "x"}, map[string]string{"private": "x"}
	checkEqual(t, model.Spec{
		Type:                  mcs.ClusterSetIP,
		IPFamilies:            dualStack,
		Ports:                 []model.Port{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, AppProtocol: "h2c"}},
		SessionAffinity:       "ClientIP",
		AffinitySeconds:       10,
		InternalTrafficPolicy: "Local",
		TrafficDistribution:   "PreferSameZone",
		Labels:                map[string]string{"a": "1"},
		Annotations:           map[string]string{"b": "2"},
	}, specOf(export, service))
	checkEqual(t, mcs.Headless, specOf(export, serviceAt("web", onlyIPv4, "None")).Type)
}

func TestDescribeWaitsOnlyForASliceThatKubernetesWillRewrite(t *testing.T) {
	for manager, wantWait := range map[string]bool{"endpointslice-controller.k8s.io": true, "someone-else": false} {
		service, slice := exportedService(), httpSlice("10.0.0.1")
		service.Spec.Selector = map[string]string{"app": "web"}
		service.Spec.Ports[0].Name = "renamed"
		slice.Labels = map[string]string{discoveryv1.LabelManagedBy: manager}

		export, err := Describe("east", &mcs.ServiceExport{}, service, []*discoveryv1.EndpointSlice{slice})
		checkEqual(t, wantWait, reconcile.Classify(err).Class == reconcile.ClassWait)
		checkEqual(t, wantWait, export == nil)
	}
}
