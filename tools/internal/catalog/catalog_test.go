package catalog

import (
	"strconv"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	olm "github.com/operator-framework/api/pkg/operators/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func add(g Gomega, c Catalog, name, version string) {
	csv := &olm.ClusterServiceVersion{
		ObjectMeta: metav1.ObjectMeta{Name: name + ".v" + version},
		Spec:       olm.ClusterServiceVersionSpec{Icon: []olm.Icon{{}}},
	}
	g.Expect(csv.Spec.Version.UnmarshalJSON([]byte(strconv.Quote(version)))).To(Succeed())
	g.Expect(c.Add(&manifests.Bundle{Package: name, CSV: csv}, "example.com/"+name+"-bundle:"+version)).To(Succeed())
}

func TestAddKeepsEveryEarlierRelease(t *testing.T) {
	g, c := NewWithT(t), Catalog{}
	add(g, c, "other", "1.0.0")
	other := c["other/catalog.json"]
	add(g, c, "psc", "0.10.0-rc.1")
	g.Expect(decode(c["psc/catalog.json"])).To(ContainElement(HaveField("DefaultChannel", "candidate")))
	for _, version := range []string{"0.10.0", "0.9.1", "0.10.0"} {
		packed, err := c.Image()
		g.Expect(err).NotTo(HaveOccurred())
		c, err = FromImage(packed)
		g.Expect(err).NotTo(HaveOccurred())
		add(g, c, "psc", version)
	}
	g.Expect(c).To(HaveKeyWithValue("other/catalog.json", other))
	g.Expect(decode(c["psc/catalog.json"])).To(ContainElements(HaveField("DefaultChannel", "stable"),
		blob{
			Schema:  channelSchema,
			Name:    "stable",
			Package: "psc",
			Entries: []entry{{"psc.v0.9.1", "", "<0.9.1"}, {"psc.v0.10.0", "psc.v0.9.1", "<0.10.0"}},
		},
		And(HaveField("Name", "candidate"), HaveField("Entries", HaveExactElements(HaveField("Name", "psc.v0.9.1"),
			HaveField("Name", "psc.v0.10.0-rc.1"), HaveField("Name", "psc.v0.10.0"))))))
}

func TestValidateNamesEachProblem(t *testing.T) {
	const packageBlob, channel, oldest = 0, 1, 3
	for want, spoil := range map[string]func([]blob){
		"default channel": func(b []blob) { b[packageBlob].DefaultChannel = "fast" },
		"2 heads":         func(b []blob) { b[channel].Entries[1].Replaces = "" },
		"a cycle":         func(b []blob) { b[channel].Entries[0].Replaces = "psc.v0.2.0" },
		"cannot reach the head": func(b []blob) {
			b[channel].Entries[0].Replaces, b[channel].Entries[2].Replaces = "psc.v0.2.0", ""
		},
		"no such bundle":   func(b []blob) { b[channel].Entries[2].Name = "psc.v9.0.0" },
		"skipRange":        func(b []blob) { b[channel].Entries[0].SkipRange = "older" },
		"is in no channel": func(b []blob) { b[oldest].Name = "psc.v0.0.1" },
		"repeated":         func(b []blob) { b[oldest].Name = "psc.v0.2.0" },
		"belongs to":       func(b []blob) { b[channel].Package = "other" },
		"the image of":     func(b []blob) { b[oldest].Image = "" },
		"exactly one":      func(b []blob) { b[oldest].Properties = b[oldest+1].Properties },
		"OLM v1 refuses":   func(b []blob) { b[oldest].Properties[1].Type = "olm.gvk.required" },
	} {
		g, c := NewWithT(t), Catalog{}
		for _, version := range []string{"0.1.0", "0.2.0", "0.3.0"} {
			add(g, c, "psc", version)
		}
		blobs, err := decode(c["psc/catalog.json"])
		g.Expect(err).NotTo(HaveOccurred())
		spoil(blobs)
		c["psc/catalog.json"], err = encode(blobs)
		g.Expect(c.Validate(), err).To(MatchError(ContainSubstring(want)))
	}
}
