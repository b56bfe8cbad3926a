// Package azure is the only importer of the Azure SDK. It speaks the types of package model, classifies errors, and keeps to ARM's limits.
package azure

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"
	"k8s.io/utils/lru"

	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

const (
	defaultTokenFile = "/var/run/secrets/azure/tokens/azure-identity-token"
	// aksScope is that of the Entra application behind every AKS API server.
	aksScope = "6dae42f8-4368-4678-94ff-3960e28e3630/.default"
)

var clouds = map[infrav1.Environment]cloud.Configuration{
	infrav1.PublicCloud: cloud.AzurePublic, infrav1.ChinaCloud: cloud.AzureChina, infrav1.USGovernmentCloud: cloud.AzureGovernment,
}

// Options are the administrator's choices.
type Options struct {
	// AuthorityHost and ResourceManager, if set, stand in for those of every cloud.
	AuthorityHost, ResourceManager string
	// CAFile, if set, holds the only authorities to trust.
	CAFile string
	// Transport, if set, carries every request to ARM and Entra, and CAFile is not read.
	Transport http.RoundTripper
	// ReadsPerSecond paces each principal in each subscription. Writes get two fifths of it, as in ARM's buckets.
	ReadsPerSecond float64
}

// Connector hands out clients. They share tokens, rate limits and the lists of VM sizes.
type Connector struct {
	options   Options
	transport *http.Client
	gates     *gates
	sizes     *sizeLists

	mu          sync.Mutex
	credentials *lru.Cache
	clients     *lru.Cache
}

// NewConnector returns a Connector. It sends no request.
func NewConnector(options Options) (*Connector, error) {
	transport, err := newTransport(options)
	if err != nil {
		return nil, err
	}
	return &Connector{
		options:     options,
		transport:   &http.Client{Transport: transport},
		gates:       newGates(),
		sizes:       &sizeLists{byRegion: map[string]*sizeList{}},
		credentials: lru.New(1000),
		clients:     lru.New(1000),
	}, nil
}

func newTransport(options Options) (http.RoundTripper, error) {
	if options.Transport != nil {
		return options.Transport, nil
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 32
	if options.CAFile == "" {
		return transport, nil
	}
	authorities, err := os.ReadFile(options.CAFile)
	if err != nil {
		return nil, fmt.Errorf("reading --azure-ca-file: %w", err)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
	if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("--azure-ca-file: %s holds no certificate in PEM form", options.CAFile)
	}
	return transport, nil
}

// Client is one principal in one subscription.
type Client struct {
	subscription string
	credential   azcore.TokenCredential
	gate         *gatePolicy
	sizes        *sizeLists
	compute      *armcompute.ClientFactory
	aks          *armcontainerservice.ClientFactory
	network      *armnetwork.ClientFactory
	resources    *armresources.ClientFactory
}

// Client returns the same client for the same arguments. The secret is one of them, so a wrong secret never gets a right one's token.
func (c *Connector) Client(principal model.Principal, subscription string) (*Client, error) {
	// All namespaces share a principal's client and its rate limits.
	principal.MayCopySecret = false
	c.mu.Lock()
	defer c.mu.Unlock()
	key := struct {
		model.Principal
		subscription string
	}{principal, subscription}
	if client, found := c.clients.Get(key); found {
		return client.(*Client), nil
	}
	options, err := c.clientOptions(principal)
	if err != nil {
		return nil, err
	}
	client := &Client{subscription: subscription, sizes: c.sizes}
	if client.credential, err = c.credential(principal, options); err != nil {
		return nil, reconcile.NeedsUser(authenticationFailed, "cannot sign in as %s: %w", principal.ClientID, err)
	}
	client.gate = c.gates.policy(principal, strings.ToLower(subscription), c.options.ReadsPerSecond)
	options.PerCallPolicies = []policy.Policy{client.gate}
	// Registering a resource provider is a write that nobody asked for.
	armOptions := &arm.ClientOptions{ClientOptions: options, DisableRPRegistration: true}
	var errs [4]error
	client.compute, errs[0] = armcompute.NewClientFactory(subscription, client.credential, armOptions)
	client.aks, errs[1] = armcontainerservice.NewClientFactory(subscription, client.credential, armOptions)
	client.network, errs[2] = armnetwork.NewClientFactory(subscription, client.credential, armOptions)
	client.resources, errs[3] = armresources.NewClientFactory(subscription, client.credential, armOptions)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	c.clients.Add(key, client)
	return client, nil
}

func (c *Connector) clientOptions(principal model.Principal) (policy.ClientOptions, error) {
	endpoints, known := clouds[infrav1.Environment(principal.Environment)]
	if !known {
		return policy.ClientOptions{}, reconcile.NeedsUser("UnknownCloud", "azureEnvironment %q is not supported", principal.Environment)
	}
	endpoints.ActiveDirectoryAuthorityHost = cmp.Or(c.options.AuthorityHost, endpoints.ActiveDirectoryAuthorityHost)
	endpoints.Services = maps.Clone(endpoints.Services)
	manager := endpoints.Services[cloud.ResourceManager]
	manager.Endpoint = cmp.Or(c.options.ResourceManager, manager.Endpoint)
	endpoints.Services[cloud.ResourceManager] = manager
	return policy.ClientOptions{
		Cloud: endpoints, Transport: c.transport, Telemetry: policy.TelemetryOptions{ApplicationID: "capz-machinepool"},
		// The SDK would sleep between tries, and hold up a worker. A pass is requeued instead.
		Retry: policy.RetryOptions{MaxRetries: -1, TryTimeout: time.Minute},
	}, nil
}

// credential never uses the SDK's default chain, which would try the node's identity when a spec's own fails.
func (c *Connector) credential(p model.Principal, options policy.ClientOptions) (credential azcore.TokenCredential, err error) {
	if known, found := c.credentials.Get(p); found {
		return known.(azcore.TokenCredential), nil
	}
	// Instance discovery asks the public cloud about the authority, which is either well known or the administrator's choice.
	switch {
	case p.Managed:
		credential, err = azidentity.NewManagedIdentityCredential(&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(p.ClientID)})
	case p.Secret != "":
		credential, err = azidentity.NewClientSecretCredential(p.TenantID, p.ClientID, p.Secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	default:
		credential, err = azidentity.NewWorkloadIdentityCredential(&azidentity.WorkloadIdentityCredentialOptions{
			ClientOptions: options, DisableInstanceDiscovery: true, TenantID: p.TenantID, ClientID: p.ClientID,
			TokenFilePath: cmp.Or(os.Getenv("AZURE_FEDERATED_TOKEN_FILE"), defaultTokenFile),
		})
	}
	if err == nil {
		c.credentials.Add(p, credential)
	}
	return credential, err
}

// AKSToken returns a token that the API servers of AKS clusters with Entra take, and its expiry.
func (c *Client) AKSToken(ctx context.Context) (string, time.Time, error) {
	var token azcore.AccessToken
	err := c.gate.check(c.gate.signIn())
	if err == nil {
		token, err = c.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{aksScope}})
		err = c.gate.heedEntra(err)
	}
	return token.Token, token.ExpiresOn, classify("getting a token for AKS", err)
}
