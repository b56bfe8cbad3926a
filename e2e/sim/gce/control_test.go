package gce_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

type exchange struct {
	method, path, body string
	status             int
	mention            string
}

func (c *cloud) expectExchanges(prefix string, exchanges []exchange) {
	c.t.Helper()
	for _, e := range exchanges {
		status, body := c.raw(e.method, prefix+e.path, e.body)
		c.Expect(status).To(Equal(e.status), "%v: %s", e, body)
		c.Expect(body).To(ContainSubstring(e.mention))
	}
}

func TestSeedingOverHTTP(t *testing.T) {
	const place = `"project":"host","region":"us-west1",`
	run(t, func(c *cloud) {
		c.expectExchanges("/_sim/gce/", []exchange{
			{http.MethodPost, "subnets", `{` + place + `"name":"a","network":"n","cidr":"10.5.0.0/24"}`, 400, "projects/host"},
			{http.MethodPost, "projects", `{"id":"host","number":100}`, 400, "taken"},
			{http.MethodPost, "projects", `{"id":"host","number":7}`, 200, ""},
			{http.MethodPost, "subnets", `{` + place + `"name":"a","network":"n","cidr":"10.5.0.0/24"}`, 200, ""},
			{http.MethodPost, "subnets", `{` + place + `"name":"b","network":"n","cidr":"10.5.0.0/16"}`, 400, "conflicts"},
			{http.MethodPost, "loadbalancers", `{"project":"alpha","region":"us-west1","name":"shared",` +
				`"scheme":"INTERNAL_MANAGED","subnet":"projects/host/regions/us-west1/subnetworks/a"}`, 200, `{"ip":"10.5.0.2"}`},
			{http.MethodGet, "state", "", 200, `"name":"shared"`},
			{http.MethodGet, "calls", "", 200, "[]"},
		})
	})
}

func TestSettingsMerge(t *testing.T) {
	run(t, func(c *cloud) {
		c.expectExchanges("/_sim/gce/settings", []exchange{
			{http.MethodPatch, "", `{"permissions":{"a":["p"],"b":[]},"faults":[{"code":500,"times":1}]}`, 200,
				`"pageSize":500`},
			{http.MethodPatch, "", `{"permissions":{"a":null},"faults":[{"code":503}]}`, 200,
				`"permissions":{"b":[]},"faults":[{"code":503}]`},
			{http.MethodPatch, "", `{"pageSize":3,"listLag":"1h"}`, 400, "listLag"},
			{http.MethodPatch, "", `{"faults":[{"code":500,"method":"addresses.patch"}]}`, 400, "unknown method"},
			{http.MethodPatch, "", `{"pagesize":3}`, 400, "unknown field"},
			{http.MethodGet, "", "", 200, `"pageSize":500`},
		})
		c.sim.Settings().Faults[0].Code = 400
		c.Expect(c.sim.Settings().Faults).To(ConsistOf(HaveField("Code", 503)))
	})
}

func TestStrayRequestsAreRejected(t *testing.T) {
	run(t, func(c *cloud) {
		c.expectExchanges("/compute/v1/", []exchange{
			{http.MethodGet, "projects/nobody/regions/us-west1/addresses", "", 404, "'projects/nobody'"},
			{http.MethodGet, "projects/alpha/regions/us-west1-a/addresses", "", 400, "Unknown region"},
			{http.MethodGet, inProducer + "serviceAttachments/a.b", "", 400, "regex"},
			{http.MethodGet, inProducer + "backendServices", "", 400, "notSimulated"},
			{http.MethodPut, published, "{}", 400, "notSimulated"},
			{http.MethodGet, published + "?fields=name", "", 400, "notSimulated"},
			{http.MethodPost, inProducer + "serviceAttachments", `{"name":"web","labels":{}}`, 400, "labels"},
			{http.MethodPost, inProducer + "serviceAttachments", `{"name":"web","propagatedConnectionLimit":-1}`, 400,
				"propagatedConnectionLimit"},
			{http.MethodPost, inProducer + "serviceAttachments", `{`, 400, "Invalid JSON"},
		})
	})
}
