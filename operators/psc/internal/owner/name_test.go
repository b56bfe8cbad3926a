package owner

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"pgregory.net/rapid"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const (
	gkeGroup, ownGroup = "networking.gke.io", "psc.microoperators.io"
	objectUID          = "aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee"
)

var (
	home = Cluster{
		UID: "11111111-2222-3333-4444-555555555555", Path: "/zones/us-central1-a/clusters/prod", Group: gkeGroup,
	}
	key = types.NamespacedName{Namespace: "default", Name: "my-sa"}
)

func inGroup(c Cluster, group string) Cluster { c.Group = group; return c }
func named(c Cluster, path string) Cluster    { c.Path = path; return c }
func rebuilt(c Cluster) Cluster               { c.UID += "-rebuilt"; return c }

func drawKey(t *rapid.T) types.NamespacedName {
	label := func(what string, longest int) string {
		length := rapid.IntRange(1, longest).Draw(t, "length of "+what)
		return strings.Repeat(rapid.StringMatching(`[a-z0-9](`+what+`[a-z0-9])?`).Draw(t, "text"), length)[:length-1] + "0"
	}
	return types.NamespacedName{Namespace: label("-", 63), Name: label("[-.]", 253)}
}

func TestAttachmentNamesAreThoseOfIngressGCE(t *testing.T) {
	for key, want := range map[types.NamespacedName]string{
		key: "k8s1-sa-u3uoqjo7-default-my-sa-xa86m3jd",
		{
			Namespace: "payments-production-europe", Name: "checkout-gateway-attachment",
		}: "k8s1-sa-u3uoqjo7-payments-productio-checkout-gateway-a-10aelrd5",
	} {
		if got := home.AttachmentName(key, objectUID); got != want {
			t.Errorf("%s: got %s, want %s", key, got, want)
		}
	}
}

func TestNamesInTheOwnGroupHaveTheirOwnPrefix(t *testing.T) {
	if got := inGroup(home, ownGroup).AttachmentName(key, objectUID); got != "psc1-sa-u3uoqjo7-default-my-sa-xa86m3jd" {
		t.Error(got)
	}
}

func TestAnEndpointsNameDependsOnlyOnTheClusterUIDAndTheKey(t *testing.T) {
	for _, c := range []Cluster{home, named(home, ""), inGroup(home, ownGroup)} {
		if got := c.EndpointName(key); got != "psc1-ep-u3uoqjo7-default-my-sa-fefduiwc" ||
			!strings.HasPrefix(got, c.EndpointPrefix()) {
			t.Errorf("%+v: got %s, with the prefix %s", c, got, c.EndpointPrefix())
		}
	}
}

func TestEveryKeyGivesValidNames(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key, c := drawKey(t), inGroup(home, rapid.SampledFrom([]string{gkeGroup, ownGroup}).Draw(t, "group"))
		length := min(63, 27+len(key.Namespace)+len(key.Name))
		for _, name := range []string{c.AttachmentName(key, objectUID), c.EndpointName(key)} {
			if len(name) != length || !model.IsName(name) {
				t.Fatalf("%s is not a name of %d characters", name, length)
			}
		}
		if name := rebuilt(c).AttachmentName(key, "earlier"); !c.CouldBeAttachmentName(name, key) {
			t.Fatalf("%s is not recognised", name)
		}
	})
}

func TestKeysThatReadAlikeGetDifferentNames(t *testing.T) {
	long, seen := strings.Repeat("x", 60), map[string]types.NamespacedName{}
	for _, parts := range [][2]string{{"a-b", "c"}, {"a", "b-c"}, {"a", "b.c"}, {"a", long + "1"}, {"a", long + "2"}} {
		key := types.NamespacedName{Namespace: parts[0], Name: parts[1]}
		for _, name := range []string{home.AttachmentName(key, objectUID), home.EndpointName(key)} {
			if other, taken := seen[name]; taken {
				t.Errorf("%s and %s are both %s", key, other, name)
			}
			seen[name] = key
		}
	}
}

func TestOtherNamesCouldNotBeAnObjects(t *testing.T) {
	for _, name := range []string{
		"", "made-by-hand",
		"psc1-sa-u3uoqjo7-default-my-sa-xa86m3jd",
		"k8s1-sa-u3uoqjo7-default-my-sa-2-xa86m3jd",
		"k8s1-sa-u3uoqjo7-staging-my-sa-xa86m3jd",
		"k8s1-sa-u3uoqjo7-default-my-sa-xa86m3j",
		"k8s1-sa-u3uoqjo7-default-my-sa-xa8-m3jd",
		"k8s1-sa--default-my-sa-xa86m3jd",
	} {
		if home.CouldBeAttachmentName(name, key) {
			t.Errorf("%q is recognised", name)
		}
	}
}
