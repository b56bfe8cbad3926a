package record

import (
	"net/netip"
	"testing"

	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// The literals in this file are format 1, which clusters on other releases read and write.
// A change that needs one of them edited needs a new format.

func TestFormatOfEndpoints(t *testing.T) {
	for name, test := range map[string]struct {
		kind       mcs.ServiceImportType
		endpoint   model.Endpoint
		id         string
		attributes model.Attributes
	}{
		"IPv4": {
			mcs.ClusterSetIP,
			model.Endpoint{
				Address: netip.MustParseAddr("10.0.1.5"), Serves: tcp80, PortName: "http", TargetPort: "web", Port: 8080,
				Ready: true, Serving: true, Node: "node-1", Zone: "us-west-2a",
			},
			"tcp-10_0_1_5-8080-t0strspaav0l",
			model.Attributes{
				"AWS_INSTANCE_IPV4": "10.0.1.5", "AWS_INSTANCE_PORT": "8080", "ENDPOINT_PORT_NAME": "http",
				"ENDPOINT_PROTOCOL": "TCP",
				"SERVICE_PORT":      "80", "SERVICE_PORT_NAME": "http", "SERVICE_PROTOCOL": "TCP", "SERVICE_TARGET_PORT": "web",
				"SERVICE_TYPE": "ClusterSetIP",
				"CLUSTER_ID":   "east", "CLUSTERSET_ID": "prod", "READY": "true",
				"SERVICE_EXPORT_CREATION_TIMESTAMP": "1700000000000",
				"HOSTNAME":                          "", "NODENAME": "node-1", "K8S_CONTROLLER": "mcs-cloudmap",
				"MCS_ZONE":    "us-west-2a",
				"MCS_WRITTEN": "7",
			},
		},
		"IPv6, unnamed port, draining": {
			mcs.ClusterSetIP,
			model.Endpoint{
				Address: netip.MustParseAddr("2001:db8::5"), Serves: model.Socket{Protocol: corev1.ProtocolUDP, Port: 53},
				TargetPort: "5353", Port: 5353,
				Serving: true, Terminating: true,
			},
			"udp-2001_db8__5-5353-1gdqjg5eahje",
			model.Attributes{
				"AWS_INSTANCE_IPV6": "2001:db8::5", "AWS_INSTANCE_PORT": "5353", "ENDPOINT_PORT_NAME": "",
				"ENDPOINT_PROTOCOL": "UDP",
				"SERVICE_PORT":      "53", "SERVICE_PORT_NAME": "", "SERVICE_PROTOCOL": "UDP", "SERVICE_TARGET_PORT": "5353",
				"SERVICE_TYPE": "ClusterSetIP",
				"CLUSTER_ID":   "east", "CLUSTERSET_ID": "prod", "READY": "false",
				"SERVICE_EXPORT_CREATION_TIMESTAMP": "1700000000000",
				"HOSTNAME":                          "", "NODENAME": "", "K8S_CONTROLLER": "mcs-cloudmap", "MCS_SERVING": "true",
				"MCS_TERMINATING": "true",
				"MCS_WRITTEN":     "7",
			},
		},
		"portless, hidden from the AWS controller": {
			mcs.Headless,
			model.Endpoint{Address: netip.MustParseAddr("10.0.1.5"), Ready: true, Serving: true, Hostname: "db-0"},
			"ip-10_0_1_5-0-u6jhe0abmu5m",
			model.Attributes{
				"AWS_INSTANCE_IPV4": "10.0.1.5", "ENDPOINT_PORT_NAME": "", "ENDPOINT_PROTOCOL": "",
				"SERVICE_PORT": "0", "SERVICE_PORT_NAME": "", "SERVICE_PROTOCOL": "", "SERVICE_TARGET_PORT": "",
				"SERVICE_TYPE": "Headless",
				"CLUSTER_ID":   "east", "MCS_CLUSTERSET": "prod", "READY": "true",
				"SERVICE_EXPORT_CREATION_TIMESTAMP": "1700000000000",
				"HOSTNAME":                          "db-0", "NODENAME": "", "K8S_CONTROLLER": "mcs-cloudmap", "MCS_WRITTEN": "7",
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			stored, export := model.Instances{test.id: test.attributes}, webExport(test.endpoint)
			export.Spec.Type = test.kind
			checkEqual(t, stored, stampAll(EncodeEndpoints(east, export, nil), 7))

			exports, problems := DecodeExports("prod", stored)
			if len(exports) != 1 || len(problems) > 0 {
				t.Fatalf("decoded %v with problems %v", exports, problems)
			}
			checkEqual(t, export.Endpoints, exports[0].Endpoints)
			checkEqual(t, test.kind, exports[0].Spec.Type)
		})
	}
}

func TestFormatOfExportRecord(t *testing.T) {
	export := model.Export{Cluster: "east", Created: created, Spec: model.Spec{
		Type:            mcs.ClusterSetIP,
		Ports:           []model.Port{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80, AppProtocol: "h2c"}},
		IPFamilies:      []corev1.IPFamily{corev1.IPv6Protocol, corev1.IPv4Protocol},
		SessionAffinity: corev1.ServiceAffinityClientIP, AffinitySeconds: 10,
		InternalTrafficPolicy: corev1.ServiceInternalTrafficPolicyLocal, TrafficDistribution: "PreferSameZone",
		Labels: map[string]string{"tier": "web"}, Annotations: map[string]string{"note": "é 5%"},
	}}
	stored := model.Instances{"export-hdeeikfkjppe": {
		"CLUSTER_ID":     "east",
		"MCS_CLUSTERSET": "prod",
		"MCS_KIND":       "export",
		"MCS_FORMAT":     "1",
		"MCS_WRITTEN":    "7",
		"MCS_DATA_0": `{"created":1700000000000,"spec":{"type":"ClusterSetIP",` +
			`"ports":[{"name":"http","protocol":"TCP","port":80,"appProtocol":"h2c"}],` +
			`"ipFamilies":["IPv6","IPv4"],"sessionAffinity":"ClientIP","affinitySeconds":10,"internalTrafficPolicy":"Local",` +
			`"trafficDistribution":"PreferSameZone","labels":{"tier":"web"},"annotations":{"note":"%C3%A9%205%25"}}}`,
	}}
	checkEqual(t, stored, published(t, east, export))

	exports, problems := DecodeExports("prod", stored)
	checkEqual(t, nil, problems)
	checkEqual(t, []model.Export{export}, exports)
}

func TestFormatOfIndex(t *testing.T) {
	checkEqual(t, model.Key{Namespace: "mcs-cloudmap.index", Name: "clusterset-psnvu9beest6"}, IndexKey("prod"))

	member, hints := Member{Identity: east, UID: "uid-1"}, Hints{{Namespace: "demo", Name: "web"}: "d1"}
	heartbeat := Heartbeat{
		Beat:     1700000000000,
		PeriodMS: 30000,
		Claim:    1600000000000,
		Standby:  true,
		Lost:     map[string]int64{"heartbeat-x": 5},
	}
	stored := model.Instances{
		"heartbeat-mpee527eee3g": {
			"CLUSTER_ID":     "east",
			"MCS_CLUSTERSET": "prod",
			"MCS_MEMBER":     "uid-1",
			"MCS_KIND":       "heartbeat",
			"MCS_FORMAT":     "1",
			"MCS_WRITTEN":    "7",
			"MCS_DATA_0": `{"beat":1700000000000,"periodMs":30000,"claim":1600000000000,"standby":true,` +
				`"hints":"720pbekui08m","lost":{"heartbeat-x":5}}`,
		},
		"shard-mpee527eee3g-0": {
			"CLUSTER_ID":     "east",
			"MCS_CLUSTERSET": "prod",
			"MCS_MEMBER":     "uid-1",
			"MCS_KIND":       "shard",
			"MCS_FORMAT":     "1",
			"MCS_WRITTEN":    "7",
			"MCS_DATA_0":     `{"demo/web":"d1"}`,
		},
	}
	checkEqual(t, stored, stampAll(encodeIndex(t, member, heartbeat, hints), 7))

	entries, problems := DecodeIndex(stored)
	heartbeat.Hints = "720pbekui08m"
	checkEqual(t, nil, problems)
	checkEqual(t, map[Member]Entry{member: {Heartbeat: heartbeat, Stamp: 7, Hints: hints}}, entries)
}

// One cluster computes a digest and another compares it, so it is part of the format.
func TestFormatOfDigest(t *testing.T) {
	checkEqual(t, "9uko92eiuvpc", Digest(model.Instances{"a": {"K": "v"}, "b": {"K": "w", "L": ""}}))
	checkEqual(t, "", Digest(model.Instances{}))
}
