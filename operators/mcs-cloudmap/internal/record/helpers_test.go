package record

import (
	"maps"
	"net/netip"
	"regexp"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

var (
	east    = model.Identity{Cluster: "east", ClusterSet: "prod"}
	created = time.UnixMilli(1700000000000)
	tcp80   = model.Socket{Protocol: corev1.ProtocolTCP, Port: 80}
	ipv4    = []corev1.IPFamily{corev1.IPv4Protocol}
)

func webEndpoint() model.Endpoint {
	return model.Endpoint{
		Address:    netip.MustParseAddr("10.0.1.5"),
		Serves:     tcp80,
		PortName:   "http",
		TargetPort: "web",
		Port:       8080,
		Ready:      true,
		Serving:    true,
	}
}

func webExport(endpoints ...model.Endpoint) model.Export {
	return model.Export{Cluster: "east", Created: created, Endpoints: endpoints, Spec: model.Spec{
		Type:       mcs.ClusterSetIP,
		IPFamilies: ipv4,
		Ports:      []model.Port{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}},
	}}
}

// published returns the export as Cloud Map would hold it.
func published(t rapid.TB, owner model.Identity, export model.Export) model.Instances {
	t.Helper()
	instances := EncodeEndpoints(owner, export, nil)
	var err error
	if instances[ExportID(owner)], err = EncodeExport(owner, export); err != nil {
		t.Fatal(err)
	}
	return stampAll(instances, 7)
}

func stampAll(instances model.Instances, stamp int64) model.Instances {
	stamped := model.Instances{}
	for id, attributes := range instances {
		stamped[id] = Stamped(attributes, stamp)
	}
	return stamped
}

func with(attributes model.Attributes, key, value string) model.Attributes {
	changed := maps.Clone(attributes)
	changed[key] = value
	return changed
}

func checkEqual[T any](t rapid.TB, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{}), cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

var (
	// An id must also be able to serve as one label of a DNS name.
	legalID    = regexp.MustCompile(`^[0-9a-zA-Z_-]{1,63}$`)
	legalValue = regexp.MustCompile(`^([!-~][ -~]*)?$`)
)

// checkLegal applies Cloud Map's limits on an instance.
func checkLegal(t rapid.TB, instances model.Instances) {
	t.Helper()
	for id, attributes := range instances {
		size := 0
		for key, value := range attributes {
			if size += len(key) + len(value); len(key) > 255 || len(value) > 1024 || !legalValue.MatchString(value) {
				t.Fatalf("%s has the illegal attribute %s = %q", id, key, value)
			}
		}
		if !legalID.MatchString(id) || len(attributes) > 30 || size > 5000 {
			t.Fatalf("%s is illegal, with %d attributes of %d characters", id, len(attributes), size)
		}
	}
}
