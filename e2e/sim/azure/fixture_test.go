package azure_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	azcloud "github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	aks "github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"

	"github.com/microoperators/microoperators/e2e/sim/azure"
)

const (
	tenant       = "tenant"
	subscription = "00000000-0000-0000-0000-000000000000"
	group        = "Fleet"
	groupID      = "/subscriptions/" + subscription + "/resourceGroups/" + group
	subnetID     = groupID + "/providers/Microsoft.Network/virtualNetworks/net/subnets/nodes"
	setID        = groupID + "/providers/Microsoft.Compute/virtualMachineScaleSets/web"
	audience     = "https://management.core.windows.net/"
)

var (
	operator = azure.Principal{
		TenantID:       tenant,
		ClientID:       "operator",
		Secret:         "secret",
		FederatedToken: "assertion",
		Subscriptions:  []string{subscription},
	}
	sshKey = "ssh-ed25519 " + base64.StdEncoding.EncodeToString(
		[]byte("\x00\x00\x00\x0bssh-ed25519\x00\x00\x00\x20"+strings.Repeat("k", 32)),
	)
)

// cloud is a seeded simulator and the SDK's clients of it.
type cloud struct {
	*WithT
	t          *testing.T
	sim        *azure.Simulator
	url        string
	options    *arm.ClientOptions
	credential azcore.TokenCredential
	compute    *armcompute.ClientFactory
	sets       *armcompute.VirtualMachineScaleSetsClient
	clusters   *aks.ManagedClustersClient
	pools      *aks.AgentPoolsClient
}

// run gives a test a cloud, and a clock that jumps ahead whenever all are waiting.
func run(t *testing.T, test func(*cloud)) {
	synctest.Test(t, func(t *testing.T) {
		settings := azure.DefaultSettings()
		settings.Throttle = false
		simulator := azure.New(settings)
		test(newCloud(t, simulator, "https://127.0.0.1", direct{simulator}))
	})
}

// runOverTLS gives a test a cloud behind a real server, whose operations take no time.
func runOverTLS(t *testing.T, test func(*cloud)) {
	settings := azure.DefaultSettings()
	settings.OperationDuration, settings.PollRetryAfter = 0, 0
	simulator := azure.New(settings)
	server := httptest.NewTLSServer(simulator)
	defer server.Close()
	test(newCloud(t, simulator, server.URL, server.Client()))
}

// direct hands requests to a handler without a socket, which would stop the test's clock.
type direct struct{ handler http.Handler }

func (d direct) Do(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	if r.Body == nil {
		r.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	d.handler.ServeHTTP(recorder, r)
	response := recorder.Result()
	response.Request = r
	return response, nil
}

func newCloud(t *testing.T, simulator *azure.Simulator, url string, transport policy.Transporter) *cloud {
	c := &cloud{
		WithT: NewWithT(t),
		t:     t,
		sim:   simulator,
		url:   url,
		options: &arm.ClientOptions{ClientOptions: policy.ClientOptions{
			Transport: transport,
			Retry:     policy.RetryOptions{MaxRetries: -1},
			Cloud: azcloud.Configuration{
				ActiveDirectoryAuthorityHost: url,
				Services: map[azcloud.ServiceName]azcloud.ServiceConfiguration{
					azcloud.ResourceManager: {Endpoint: url, Audience: audience},
				},
			},
		}},
	}
	simulator.AddPrincipal(operator)
	simulator.AddNetwork(
		azure.Network{
			Location:      "westus3",
			Subscription:  subscription,
			ResourceGroup: group,
			Name:          "net",
			Subnets:       []string{"nodes"},
		},
	)
	c.credential = c.secret(tenant, operator.ClientID, operator.Secret)
	c.compute = must(armcompute.NewClientFactory(subscription, c.credential, c.options))
	c.sets = c.compute.NewVirtualMachineScaleSetsClient()
	c.clusters = must(aks.NewManagedClustersClient(subscription, c.credential, c.options))
	c.pools = must(aks.NewAgentPoolsClient(subscription, c.credential, c.options))
	return c
}

func (c *cloud) secret(tenantID, clientID, secret string) azcore.TokenCredential {
	return must(azidentity.NewClientSecretCredential(tenantID, clientID, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: c.options.ClientOptions, DisableInstanceDiscovery: true}))
}

func (c *cloud) token(credential azcore.TokenCredential, resource string) (string, error) {
	token, err := credential.GetToken(c.t.Context(), policy.TokenRequestOptions{Scopes: []string{resource + "/.default"}})
	return token.Token, err
}

// answer is a reply to what the SDK cannot send.
type answer struct {
	Status int
	Header http.Header
	Body   string
}

func (c *cloud) raw(method, path, body string) answer {
	return c.rawAs(must(c.token(c.credential, audience)), method, path, body)
}

func (c *cloud) rawAs(token, method, path, body string) answer {
	r := must(
		http.NewRequestWithContext(c.t.Context(), method, c.url+strings.TrimPrefix(path, c.url), strings.NewReader(body)),
	)
	r.Header.Set("Authorization", "Bearer "+token)
	r.Header.Set("Content-Type", "application/json")
	response, err := c.options.Transport.Do(r)
	c.Expect(err).NotTo(HaveOccurred())
	defer func() { _ = response.Body.Close() }()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (c *cloud) inject(fault azure.Fault) {
	c.sim.Configure(func(s *azure.Settings) { s.Faults = append(s.Faults, fault) })
}

func (c *cloud) lastCall() azure.Call {
	calls := c.sim.Calls()
	return calls[len(calls)-1]
}

// advance moves the clock of a test under run, and takes no real time.
func advance(d time.Duration) {
	time.Sleep(d)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// model decodes a JSON document after merging patches over it.
func model[T any](document string, patches ...string) (value T) {
	merged := []byte(document)
	for _, patch := range patches {
		merged = must(jsonpatch.MergePatch(merged, []byte(patch)))
	}
	return *must(&value, json.Unmarshal(merged, &value))
}

// finish polls an operation to its end.
func finish[T any](poller *runtime.Poller[T], err error) error {
	if err == nil {
		_, err = poller.PollUntilDone(context.Background(), &runtime.PollUntilDoneOptions{Frequency: time.Second})
	}
	return err
}

func all[T any](c *cloud, pager *runtime.Pager[T]) (pages []T, err error) {
	for pager.More() {
		page, err := pager.NextPage(c.t.Context())
		if err != nil {
			return pages, err
		}
		pages = append(pages, page)
	}
	return pages, nil
}

// failWith matches one of ARM's errors by its code.
func failWith(code string) types.GomegaMatcher {
	return WithTransform(func(err error) any {
		if refused, ok := errors.AsType[*azcore.ResponseError](err); ok {
			return refused.ErrorCode
		}
		return err
	}, Equal(code))
}
