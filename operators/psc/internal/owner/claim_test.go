package owner

import (
	"reflect"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"
)

func TestTheStoredFormatOfMarks(t *testing.T) {
	const resource = `{"k8sResource":"/namespaces/default/serviceattachments/my-sa"`
	name, nameless := home.AttachmentName(key, objectUID), named(home, "")
	for want, mark := range map[string]Mark{
		resource + `,"k8sCluster":"/zones/us-central1-a/clusters/prod"}`: home.AttachmentMark(key, name),
		resource + `}`: nameless.AttachmentMark(key, name),
		resource + `,"apiGroup":"psc.microoperators.io"}`: inGroup(nameless, ownGroup).AttachmentMark(key, name),
		resource + `,"clusterHash":"u3uoqjo7"}`: nameless.AttachmentMark(
			key, rebuilt(home).AttachmentName(key, objectUID),
		),

		`{"k8sResource":"/namespaces/default/privateendpoints/my-sa",` +
			`"k8sCluster":"/zones/us-central1-a/clusters/prod"}`: home.EndpointMark(key),
		`{"k8sResource":"r","domainNames":true,"propagatedConnectionLimit":0,"subnetwork":true,"serviceAttachment":"s"}`: {
			Resource: "r", DomainNames: true, PropagatedConnectionLimit: new(int64(0)), Subnetwork: true, ServiceAttachment: "s",
		},
	} {
		if mark.String() != want || !reflect.DeepEqual(ParseMark(want), mark) {
			t.Errorf("%s is written as %s, and read as %s", want, mark, ParseMark(want))
		}
	}
}

func TestParseMarkSkipsUnknownKeysAndKeepsNothingOfABadDescription(t *testing.T) {
	for description, want := range map[string]Mark{
		`{ "later": [1], "k8sResource": "r" }`: {Resource: "r"},
		`{"k8sResource":"r","k8sCluster":7}`:   {},
		`{"k8sResource":"r"} and a remark`:     {},
		`made by hand`:                         {},
		`null`:                                 {},
		``:                                     {},
	} {
		if got := ParseMark(description); got != want {
			t.Errorf("%q: got %s, want %s", description, got, want)
		}
	}
}

func TestClaimOn(t *testing.T) {
	nameless, renamed := named(home, ""), named(home, "/regions/us-central1/clusters/other")
	for what, c := range map[string]struct {
		// The maker named the attachment, and the marker wrote its description last.
		maker, marker, asker Cluster
		want                 Claim
	}{
		"made here":                               {home, home, home, Owned},
		"made here, with no cluster name":         {nameless, nameless, nameless, Owned},
		"made before the cluster got a name":      {nameless, nameless, home, Owned},
		"adopted from an earlier cluster":         {rebuilt(home), home, home, Owned},
		"the cluster has lost its name":           {home, home, nameless, Unconfirmed},
		"an earlier cluster of this name":         {rebuilt(home), rebuilt(home), home, Restored},
		"taken over by a later cluster":           {home, rebuilt(home), home, Restored},
		"another cluster with no name":            {rebuilt(nameless), rebuilt(nameless), home, Unnamed},
		"two clusters with no name":               {rebuilt(nameless), rebuilt(nameless), nameless, Unnamed},
		"another cluster":                         {rebuilt(renamed), rebuilt(renamed), home, Foreign},
		"another cluster, and no name to compare": {rebuilt(home), rebuilt(home), nameless, Foreign},
		"a clone under another name":              {renamed, renamed, home, Foreign},
		"GKE's, seen from the own group":          {home, home, inGroup(home, ownGroup), Foreign},
		"the own group's, seen from GKE's":        {inGroup(home, ownGroup), inGroup(home, ownGroup), home, Foreign},
	} {
		name := c.maker.AttachmentName(key, objectUID)
		if got := c.asker.ClaimOn(key, name, c.marker.AttachmentMark(key, name).String()); got != c.want {
			t.Errorf("%s: got claim %d, want %d", what, got, c.want)
		}
	}
}

func TestTheRightNameIsNoProof(t *testing.T) {
	name := home.AttachmentName(key, objectUID)
	for _, description := range []string{
		"", `made by hand for "my-sa"`, home.EndpointMark(key).String(),
		home.AttachmentMark(types.NamespacedName{Namespace: "staging", Name: "my-sa"}, name).String(),
		home.AttachmentMark(types.NamespacedName{Namespace: "default", Name: "not-my-sa"}, name).String(),
	} {
		if got := home.ClaimOn(key, name, description); got != Foreign {
			t.Errorf("%q: got claim %d", description, got)
		}
	}
}

func TestAClusterOwnsWhatItMarksWhateverItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := drawKey(t)
		name := rapid.SampledFrom([]string{
			"by-hand", home.AttachmentName(key, objectUID), rebuilt(home).AttachmentName(key, objectUID),
		}).Draw(t, "name")
		description := home.AttachmentMark(key, name).String()
		if own, other := home.ClaimOn(key, name, description), rebuilt(home).ClaimOn(key, name, description); own != Owned ||
			other == Owned {
			t.Fatalf("%s: the claims are %d here and %d elsewhere", description, own, other)
		}
	})
}

func TestOwnsEndpoint(t *testing.T) {
	for what, c := range map[string]struct {
		asker Cluster
		mark  Mark
		want  bool
	}{
		"its own":                            {home, home.EndpointMark(key), true},
		"made before the cluster got a name": {home, named(home, "").EndpointMark(key), true},
		"the cluster has lost its name":      {named(home, ""), home.EndpointMark(key), true},
		"another cluster's":                  {home, named(home, "/regions/r/clusters/other").EndpointMark(key), false},
		"another object's": {
			home, home.EndpointMark(types.NamespacedName{Namespace: "staging", Name: "my-sa"}), false,
		},
		"another kind's": {home, home.AttachmentMark(key, ""), false},
		"nobody's":       {named(home, ""), Mark{}, false},
	} {
		if got := c.asker.OwnsEndpoint(key, c.mark.String()); got != c.want {
			t.Errorf("%s: got %t", what, got)
		}
	}
}
