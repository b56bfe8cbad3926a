package model

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"
)

func TestHashIsPinnedAndKeepsItsPartsApart(t *testing.T) {
	for want, parts := range map[string][]string{
		"seoc8gkovge1": nil,
		"8c7r3d5c8com": {"ab", "c"},
		"ac8ab1s8f0db": {"a", "bc"},
	} {
		if got := Hash(parts...); got != want {
			t.Errorf("Hash(%q) = %s, want %s", parts, got, want)
		}
	}
}

func TestValidateCluster(t *testing.T) {
	for id, valid := range map[string]bool{
		"cls1": true, "eu-west-1.prod": true, "721ab723-13bc-11e5-aec2-42010af0021e": true, strings.Repeat("a", 63): true,
		"": false, strings.Repeat("a", 64): false, "-a": false, "a-": false, "a b": false, "arn:aws:eks/prod": false,
		"é": false,
	} {
		if err := ValidateCluster(id); (err == nil) != valid {
			t.Errorf("ValidateCluster(%q) = %v, want valid = %t", id, err, valid)
		}
	}
}

func TestValidateClusterSet(t *testing.T) {
	for id, valid := range map[string]bool{
		"prod": true, "team a: 100%": true, strings.Repeat("a", 253): true,
		"": false, strings.Repeat("a", 254): false, " prod": false, "prod\n": false, "é": false,
	} {
		if err := ValidateClusterSet(id); (err == nil) != valid {
			t.Errorf("ValidateClusterSet(%q) = %v, want valid = %t", id, err, valid)
		}
	}
}

func TestSpecValidate(t *testing.T) {
	label := func(key, value string) func(*Spec) { return func(s *Spec) { s.Labels = map[string]string{key: value} } }
	annotation := func(key string) func(*Spec) {
		return func(s *Spec) { s.Annotations = map[string]string{key: "any text, é"} }
	}
	for name, test := range map[string]struct {
		change  func(*Spec)
		problem string
	}{
		"headless without ports": {func(s *Spec) { s.Type, s.Ports = mcs.Headless, nil }, ""},
		"dual stack":             {func(s *Spec) { s.IPFamilies = append(s.IPFamilies, corev1.IPv6Protocol) }, ""},
		"unnamed SCTP port": {
			func(s *Spec) { s.Ports[0] = Port{Protocol: corev1.ProtocolSCTP, Port: 65535} }, "",
		},
		"label":                         {label("example.com/tier", ""), ""},
		"annotation with capitals":      {annotation("Example.com/Note"), ""},
		"look-alike of reserved domain": {annotation("notmicrooperators.io/paused"), ""},
		"unknown type":                  {func(s *Spec) { s.Type = "NodePort" }, "NodePort"},
		"no family":                     {func(s *Spec) { s.IPFamilies = nil }, "IP families"},
		"unknown family":                {func(s *Spec) { s.IPFamilies[0] = "IPv5" }, "IPv5"},
		"port zero":                     {func(s *Spec) { s.Ports[0].Port = 0 }, "bad port"},
		"port too high":                 {func(s *Spec) { s.Ports[0].Port = 65536 }, "bad port"},
		"unknown protocol":              {func(s *Spec) { s.Ports[0].Protocol = "HTTP" }, "bad port"},
		"bad port name":                 {func(s *Spec) { s.Ports[0].Name = "Web_1" }, "Web_1"},
		"bad label key":                 {label("a b", "c"), `label "a b"`},
		"bad label value":               {label("a", "b c"), `label "a"`},
		"bad annotation key":            {annotation("a,b"), `annotation "a,b"`},
		"reserved label":                {label("microoperators.io/shard", "a"), "reserved"},
		"reserved subdomain":            {annotation("mcs-cloudmap.microoperators.io/exported-labels"), "reserved"},
		"reserved in other case":        {annotation("Multicluster.K8s.AWS/derived-service"), "reserved"},
	} {
		t.Run(name, func(t *testing.T) {
			spec := Spec{
				Type:       mcs.ClusterSetIP,
				IPFamilies: []corev1.IPFamily{corev1.IPv4Protocol},
				Ports:      []Port{{Name: "http", Protocol: corev1.ProtocolTCP, Port: 80}},
			}
			test.change(&spec)
			if err := spec.Validate(); (err == nil) != (test.problem == "") ||
				(err != nil && !strings.Contains(err.Error(), test.problem)) {
				t.Errorf("got %v, want problem %q", err, test.problem)
			}
		})
	}
}
