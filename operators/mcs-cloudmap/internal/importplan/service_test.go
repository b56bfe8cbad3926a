package importplan

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/derived"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

func TestServiceNameForKeepsTheServiceOfTheFirstIP(t *testing.T) {
	services := []*corev1.Service{
		serviceAt("imported-a", onlyIPv4, "10.96.0.1"),
		serviceAt("imported-b", onlyIPv4, "10.96.0.2"),
		serviceAt("imported-c", onlyIPv4, "None"),
	}
	for _, test := range []struct {
		ips  []string
		want string
	}{
		{[]string{"10.96.0.2", "10.96.0.1"}, "imported-b"},
		{[]string{"10.96.0.9", "10.96.0.1"}, "imported-a"},
		{[]string{"10.96.0.9"}, "imported-lia6jf8qe0"},
		{[]string{"None"}, "imported-lia6jf8qe0"},
		{nil, "imported-lia6jf8qe0"},
	} {
		checkEqual(t, test.want, ServiceNameFor(webImport(test.ips...), services))
	}
}

func TestMustRecreateOnlyForWhatKubernetesCannotChange(t *testing.T) {
	single, dual, headless := serviceAt(
		"s",
		onlyIPv4,
		"10.96.0.5",
	), serviceAt(
		"s",
		dualStack,
		"10.96.0.5",
		"fd00::5",
	), serviceAt(
		"s",
		onlyIPv4,
		"None",
	)
	for name, test := range map[string]struct {
		service *corev1.Service
		spec    model.Spec
		want    bool
	}{
		"unchanged": {single, webSpec(mcs.ClusterSetIP, onlyIPv4), false},
		"gains a family in front": {
			single, webSpec(mcs.ClusterSetIP, []corev1.IPFamily{corev1.IPv6Protocol, corev1.IPv4Protocol}), false,
		},
		"loses its second family":  {dual, webSpec(mcs.ClusterSetIP, onlyIPv4), false},
		"loses its first family":   {dual, webSpec(mcs.ClusterSetIP, onlyIPv6), true},
		"becomes headless":         {single, webSpec(mcs.Headless, onlyIPv4), true},
		"stops being headless":     {headless, webSpec(mcs.ClusterSetIP, onlyIPv4), true},
		"headless, another family": {headless, webSpec(mcs.Headless, onlyIPv6), false},
	} {
		if got := mustRecreate(test.service, test.spec); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestDescribeServiceAdoptsInPlaceAndSpellsOutTheDefaults(t *testing.T) {
	service := serviceAt("imported-a", dualStack, "10.96.0.5", "fd00::5")
	service.Labels = map[string]string{"multicluster.kubernetes.io/source-cluster": "cls1", "team": "a"}
	service.Spec.SessionAffinity, service.Spec.SessionAffinityConfig, service.Spec.TrafficDistribution = "ClientIP",
		affinityConfig(
			10,
		), new(
			"PreferClose",
		)
	spec := webSpec(mcs.ClusterSetIP, onlyIPv4)
	spec.Ports = append(spec.Ports, model.Port{Protocol: corev1.ProtocolUDP, Port: 53, AppProtocol: "dns"})

	describeService(service, webImport(), spec)
	checkEqual(t, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{
			Name:   "imported-a",
			Labels: map[string]string{"multicluster.kubernetes.io/service-name": "nginx-hello", "team": "a"},
			OwnerReferences: []metav1.OwnerReference{
				{
					APIVersion: "multicluster.x-k8s.io/v1beta1",
					Kind:       "ServiceImport",
					Name:       "nginx-hello",
					UID:        "uid",
					Controller: new(true),
				},
			},
		},
		Spec: corev1.ServiceSpec{
			ClusterIP:             "10.96.0.5",
			ClusterIPs:            []string{"10.96.0.5"},
			IPFamilies:            onlyIPv4,
			IPFamilyPolicy:        new(corev1.IPFamilyPolicySingleStack),
			SessionAffinity:       "None",
			InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyCluster),
			Ports: []corev1.ServicePort{
				{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, TargetPort: intstr.FromInt32(80)},
				{
					Name:        "udp-53",
					Protocol:    corev1.ProtocolUDP,
					Port:        53,
					TargetPort:  intstr.FromInt32(53),
					AppProtocol: new("dns"),
				},
			},
		},
	}, service)
	checkEqual(t, true, derived.IsServiceOf(service, webImport()))
}

func TestDescribeServiceCopiesThePoliciesAndLeavesDualStackToTheAPIServer(t *testing.T) {
	for seconds, want := range map[int32]int32{10: 10, 0: 10800} {
		service, spec := serviceAt("s", onlyIPv4, "10.96.0.5"), webSpec(mcs.ClusterSetIP, dualStack)
		spec.SessionAffinity, spec.AffinitySeconds, spec.InternalTrafficPolicy, spec.TrafficDistribution = "ClientIP",
			seconds, "Local", "PreferSameZone"
		describeService(service, webImport(), spec)
		service.Spec.Ports = nil
		checkEqual(t, corev1.ServiceSpec{
			ClusterIP:             "10.96.0.5",
			ClusterIPs:            []string{"10.96.0.5"},
			IPFamilies:            onlyIPv4,
			IPFamilyPolicy:        new(corev1.IPFamilyPolicyPreferDualStack),
			SessionAffinity:       "ClientIP",
			SessionAffinityConfig: affinityConfig(want),
			InternalTrafficPolicy: new(corev1.ServiceInternalTrafficPolicyLocal),
			TrafficDistribution:   new("PreferSameZone"),
		}, service.Spec)
	}
}

func TestADerivedServiceEditedToExternalNameIsRecreated(t *testing.T) {
	service := &corev1.Service{Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "db.example"}}
	checkEqual(t, true, mustRecreate(service, webSpec(mcs.ClusterSetIP, onlyIPv4)))
}
