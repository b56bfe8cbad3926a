package azure_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

const (
	uuidForm = `[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`
	timeForm = `^\d{4}-\d\d-\d\dT[\d:.]+(Z|\+00:00)$`
)

// unstable are the fields that no two runs share. They are held to a form, and all others to their value.
// The simulator's host names end in .invalid, so that nothing can dial them.
var unstable = map[string]string{
	"uniqueId":         uuidForm,
	"principalId":      uuidForm,
	"tenantId":         tenant,
	"resourceUID":      `^[0-9a-f]{24}$`,
	"nodeImageVersion": `^AKSUbuntu-`,
	"timeCreated":      timeForm,
	"startTime":        timeForm,
	"endTime":          timeForm,
	"fqdn":             `^aso-\w{8}\.hcp\.westus3\.azmk8s\.invalid$`,
	"azurePortalFQDN":  `^aso-\w{8}\.portal\.hcp\.westus3\.azmk8s\.invalid$`,
}

// otherVersions are the fields that only one of the recorded and the SDK's api-versions has.
var otherVersions = []string{"etag", "kind", "nodeProvisioningProfile", "maxUnavailable"}

type exchange struct {
	Request struct {
		Method, URL string
		Body        json.RawMessage
	}
	Response struct {
		Status  int
		Headers map[string]string
		Body    map[string]any
	}
}

func readRecording(t *testing.T, name string) []exchange {
	data, err := os.ReadFile(lab.TestData(t, "capz-machinepool", name))
	return model[[]exchange](
		strings.NewReplacer("https://management.azure.com", "", "ssh-rsa {KEY}", sshKey).Replace(string(must(data, err))),
	)
}

func TestAScaleSetUpdateMatchesTheRecording(t *testing.T) {
	exchanges := readRecording(t, "arm-vmss-update.json")
	run(t, func(c *cloud) {
		const recorded = "asotest-rg-isodfv"
		c.sim.AddNetwork(
			azure.Network{
				Location:      "westeurope",
				Subscription:  subscription,
				ResourceGroup: recorded,
				Name:          "asotest-vn-jwrzui",
				Subnets:       []string{"asotest-subnet-xvqhcm"},
			},
		)
		c.sim.Configure(
			func(s *azure.Settings) { s.OperationDuration, s.PollRetryAfter = sim.Duration(15*time.Second), 10 },
		)
		update := exchanges[0]
		c.raw(
			update.Request.Method, update.Request.URL, string(update.Request.Body),
		) // The recording starts after the creation.
		advance(time.Minute)

		operation := c.replay(update).Header.Get("Azure-AsyncOperation")
		c.Expect(operation).
			To(MatchRegexp(`/providers/Microsoft.Compute/locations/westeurope/operations/` + uuidForm + `\?`))
		c.Expect(exchanges).To(HaveLen(3))
		for _, poll := range exchanges[1:] {
			advance(10 * time.Second)
			path, _, _ := strings.Cut(operation, "?")
			poll.Request.URL, poll.Response.Body["name"] = operation, path[strings.LastIndex(path, "/")+1:]
			c.replay(poll)
		}
	})
}

func TestAClusterCreationMatchesTheRecording(t *testing.T) {
	exchanges := readRecording(t, "arm-aks-create.json")
	run(t, func(c *cloud) {
		c.sim.AddNetwork(
			azure.Network{
				Location:      "westus3",
				Subscription:  subscription,
				ResourceGroup: "asotest-rg-spwmkd",
				Name:          "unused",
			},
		)
		c.sim.Configure(func(s *azure.Settings) { s.PollRetryAfter = 0 })
		c.Expect(exchanges).To(HaveLen(2))
		for _, recorded := range exchanges {
			c.replay(recorded)
		}
	})
}

func (c *cloud) replay(recorded exchange) answer {
	got := c.raw(recorded.Request.Method, recorded.Request.URL, string(recorded.Request.Body))
	c.Expect(got.Status).To(Equal(recorded.Response.Status), got.Body)
	for _, name := range []string{"Azure-Asyncoperation", "Azure-Asyncnotification", "Location", "Retry-After",
		"X-Ms-Failure-Cause"} {
		sent, wanted := got.Header.Get(name) != "", recorded.Response.Headers[name] != ""
		c.Expect(sent).To(Equal(wanted), name)
	}
	body := model[any](got.Body)
	c.settle(body, true)
	c.settle(recorded.Response.Body, false)
	c.Expect(body).To(BeComparableTo(recorded.Response.Body))
	return got
}

// settle blanks the unstable fields, after checking their form if asked to.
func (c *cloud) settle(value any, check bool) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			c.settle(element, check)
		}
	case map[string]any:
		for name, member := range value {
			if form, found := unstable[name]; found {
				if value[name] = ""; check {
					c.Expect(member).To(MatchRegexp(form), name)
				}
			} else if slices.Contains(otherVersions, name) {
				delete(value, name)
			}
			c.settle(member, check)
		}
	}
}
