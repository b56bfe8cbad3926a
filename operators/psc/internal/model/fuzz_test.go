package model

import (
	"net/url"
	"testing"
)

// Whatever is accepted goes into a request's URL, so it must name one resource of the collection, and nothing else.
func FuzzParseRef(f *testing.F) {
	for _, seed := range []string{"web", "regions/r/subnetworks/web", "projects/example.com:p/regions/r/subnetworks/web",
		"https://www.googleapis.com/compute/beta/projects/1/global/networks/n",
		"projects/../regions/r/subnetworks/web", "web?fields=name", "web\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, within := range []Ref{
			{Project: "p", Region: "r", Collection: Subnets}, {Project: "p", Collection: Networks},
			{Collection: Attachments},
		} {
			ref, err := ParseRef(text, within)
			if err != nil {
				continue
			}
			again, err := ParseRef(ref.URL(), Ref{Collection: within.Collection})
			parsed, urlErr := url.Parse(ref.URL())
			if err != nil || again != ref || urlErr != nil || parsed.JoinPath().Path != "/compute/v1/"+ref.String() {
				t.Errorf("%q is %+v, whose URL is read as %+v: %v, %v", text, ref, again, err, urlErr)
			}
		}
	})
}
