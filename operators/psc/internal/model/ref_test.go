package model

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var (
	subnets  = Ref{Project: "home", Region: "us-east1", Collection: Subnets}
	networks = Ref{Project: "home", Collection: Networks}
)

func TestParseRefReadsNamesPathsAndURLs(t *testing.T) {
	const shared, longest = "projects/host/regions/asia-east1/subnetworks/nat", 63
	for _, c := range []struct {
		text   string
		within Ref
		want   string
	}{
		{"nat", subnets, "projects/home/regions/us-east1/subnetworks/nat"},
		{strings.Repeat("n", longest), networks, "projects/home/global/networks/" + strings.Repeat("n", longest)},
		{"regions/asia-east1/subnetworks/nat", subnets, "projects/home/regions/asia-east1/subnetworks/nat"},
		{shared, subnets, shared},
		{"/" + shared, subnets, shared},
		{"https://www.googleapis.com/compute/v1/" + shared, subnets, shared},
		{"https://www.googleapis.com/compute/beta/" + shared, subnets, shared},
		{"https://compute.googleapis.com/compute/v1/" + shared, Ref{Collection: Subnets}, shared},
		{"global/networks/vpc", networks, "projects/home/global/networks/vpc"},
		{"projects/1234/global/networks/vpc", networks, "projects/1234/global/networks/vpc"},
		{"projects/example.com:shop/global/networks/vpc", networks, "projects/example.com:shop/global/networks/vpc"},
	} {
		if got, err := ParseRef(c.text, c.within); err != nil || got.String() != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.text, got, err, c.want)
		}
	}
}

func TestParseRefRefusesTheRestAndShowsTheForm(t *testing.T) {
	for _, c := range []struct {
		within Ref
		form   string
		texts  []string
	}{
		{subnets, "not a name, a path such as projects/PROJECT/regions/REGION/subnetworks/NAME", []string{
			"", "NAT", " nat", "nat\n", "1nat", "nat-", "nat.a", "nät", "nat_a", strings.Repeat("n", 64), "subnetworks/nat",
			"../nat",
			"projects/p/regions/r/subnetworks/",
			"projects/p/regions/r/subnetworks/nat/",
			"projects/p/regions/r/subnetworks/nat?alt=json",
			"projects//regions/r/subnetworks/nat", "projects/../regions/r/subnetworks/nat", "projects/p/zones/z/subnetworks/nat",
			"projects/p/global/subnetworks/nat",
			"projects/p/regions/r/addresses/nat",
			"https://example.com/projects/p/regions/r/subnetworks/nat",
		}},
		{networks, "projects/PROJECT/global/networks/NAME", []string{"projects/p/regions/r/networks/vpc"}},
		{
			Ref{Collection: Attachments},
			"not a path such as projects/PROJECT/regions/REGION/serviceAttachments/NAME",
			[]string{"db", "regions/r/serviceAttachments/db"},
		},
	} {
		for _, text := range c.texts {
			got, err := ParseRef(text, c.within)
			if got != (Ref{}) || err == nil || !strings.Contains(err.Error(), c.form) ||
				!strings.Contains(err.Error(), strconv.Quote(text)) {
				t.Errorf("%q: got %+v, %v", text, got, err)
			}
		}
	}
}

func TestARefSurvivesItsPathAndItsURL(t *testing.T) {
	names := rapid.StringMatching(`[a-z]([-a-z0-9]{0,61}[a-z0-9])?|global|regions|projects`)
	rapid.Check(t, func(t *rapid.T) {
		ref := Ref{
			Project:    rapid.StringMatching(`[0-9]{12}|(example\.com:)?[a-z][-a-z0-9]{4,28}[a-z0-9]`).Draw(t, "project"),
			Collection: rapid.SampledFrom([]Collection{Attachments, Rules, Addresses, Subnets, Networks}).Draw(t, "collection"),
			Name:       names.Draw(t, "name"),
		}
		if ref.Collection != Networks {
			ref.Region = names.Draw(t, "region")
		}
		for _, text := range []string{ref.String(), ref.URL()} {
			if got, err := ParseRef(text, Ref{Collection: ref.Collection}); got != ref || err != nil {
				t.Fatalf("%s: got %+v, %v", text, got, err)
			}
		}
	})
}

func TestRefsMatchUnlessKnownToDiffer(t *testing.T) {
	for _, c := range []struct {
		a, b Ref
		want bool
	}{
		{Ref{"p", "r", Rules, "n"}, Ref{"p", "r", Rules, "n"}, true},
		{Ref{"p", "r", Rules, "n"}, Ref{"12", "r", Rules, "n"}, true},
		{Ref{"p", "r", Rules, "n"}, Ref{"1q2", "r", Rules, "n"}, false},
		{Ref{"13", "r", Rules, "n"}, Ref{"12", "r", Rules, "n"}, false},
		{Ref{"p", "r", Rules, "n"}, Ref{"p", "s", Rules, "n"}, false},
		{Ref{"p", "r", Rules, "n"}, Ref{"p", "r", Addresses, "n"}, false},
		{Ref{"p", "r", Rules, "n"}, Ref{"p", "r", Rules, "m"}, false},
		{Ref{"12", "r", Rules, "n"}, Ref{}, false},
	} {
		if c.a.Matches(c.b) != c.want || c.b.Matches(c.a) != c.want {
			t.Errorf("%s and %s: want %t both ways", c.a, c.b, c.want)
		}
	}
}

func TestSortedRefsLineUpHoweverProjectsAreSpelled(t *testing.T) {
	byID := []Ref{{"alpha", "r", Subnets, "b"}, {"beta", "r", Subnets, "a"}}
	byNumber := []Ref{{"1", "r", Subnets, "b"}, {"beta", "r", Subnets, "a"}}
	slices.SortFunc(byID, CompareRefs)
	slices.SortFunc(byNumber, CompareRefs)
	if !slices.EqualFunc(byID, byNumber, Ref.Matches) {
		t.Errorf("%v and %v", byID, byNumber)
	}
}
