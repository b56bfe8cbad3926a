package consume

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
)

var twoPorts = pscv1.EndpointService{Ports: []pscv1.EndpointPort{
	{Name: "sql", Protocol: "TCP", Port: 5432}, {Protocol: "UDP", Port: 53},
}}

func TestAServiceWithNoPortsIsHeadlessAndIPv4(t *testing.T) {
	var service corev1.Service
	setServiceSpec(&service, pscv1.EndpointService{})
	checkEqual(t, corev1.ServiceSpec{
		Type:           "ClusterIP",
		ClusterIP:      "None",
		IPFamilies:     []corev1.IPFamily{"IPv4"},
		IPFamilyPolicy: new(corev1.IPFamilyPolicySingleStack),
	}, service.Spec)

}

func TestSetServiceSpecUndoesEditsAndKeepsWhatTheServerFilledIn(t *testing.T) {
	want := corev1.ServiceSpec{Type: "ClusterIP", ClusterIP: "10.96.0.9", IPFamilies: []corev1.IPFamily{"IPv4"},
		SessionAffinity: "None", Ports: []corev1.ServicePort{
			{Name: "sql", Protocol: "TCP", Port: 5432, TargetPort: intstr.FromInt32(5432)},
			{Name: "udp-53", Protocol: "UDP", Port: 53, TargetPort: intstr.FromInt32(53)},
		}}
	service := corev1.Service{Spec: *want.DeepCopy()}
	service.Spec.Type = "NodePort"
	service.Spec.Selector = map[string]string{"app": "db"}
	service.Spec.Ports[0].NodePort = 30000
	setServiceSpec(&service, twoPorts)
	checkEqual(t, want, service.Spec)
}

func TestASliceIsReadyOnlyWhileTheConnectionIsAdmitted(t *testing.T) {
	var slice discoveryv1.EndpointSlice
	for status, ready := range map[pscv1.ConnectionStatus]bool{
		pscv1.Accepted: true, pscv1.NeedsAttention: true, pscv1.Pending: false, pscv1.Rejected: false,
		pscv1.Closed: false, "": false,
	} {
		setSliceEndpoints(&slice, twoPorts, pscv1.PrivateEndpointStatus{IPAddress: "10.0.0.1", ConnectionStatus: status})
		checkEqual(t, discoveryv1.EndpointSlice{
			AddressType: "IPv4",
			Endpoints: []discoveryv1.Endpoint{{
				Addresses: []string{"10.0.0.1"}, Conditions: discoveryv1.EndpointConditions{Ready: &ready},
			}},
			Ports: []discoveryv1.EndpointPort{
				{Name: new("sql"), Protocol: new(corev1.ProtocolTCP), Port: new(int32(5432))},
				{Name: new("udp-53"), Protocol: new(corev1.ProtocolUDP), Port: new(int32(53))},
			},
		}, slice)

	}
	setSliceEndpoints(&slice, pscv1.EndpointService{}, pscv1.PrivateEndpointStatus{})
	checkEqual(t, discoveryv1.EndpointSlice{AddressType: "IPv4"}, slice)
}
