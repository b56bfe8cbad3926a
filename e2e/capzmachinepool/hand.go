package capzmachinepool

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
)

const handClientID = "00000000-0000-0000-0000-000000000004"

// Hand reads and changes Azure as a person or another controller would, through the SDK. Its calls are not among Environment.Calls, but faults strike them too.
type Hand struct {
	Sets       *armcompute.VirtualMachineScaleSetsClient
	Clusters   *armcontainerservice.ManagedClustersClient
	AgentPools *armcontainerservice.AgentPoolsClient
	Networks   *armnetwork.VirtualNetworksClient
	Subnets    *armnetwork.SubnetsClient
	Groups     *armresources.ResourceGroupsClient
}

func (w *Environment) newHand(authority []byte) (h Hand, err error) {
	w.Simulator.AddPrincipal(azure.Principal{TenantID: Tenant, ClientID: handClientID, Secret: "hand", Subscriptions: []string{Subscription}})
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(authority)
	options := &arm.ClientOptions{DisableRPRegistration: true, ClientOptions: policy.ClientOptions{
		Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: w.Endpoint, Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: w.Endpoint, Audience: "https://management.core.windows.net/"},
		}},
		Transport: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}}, Retry: policy.RetryOptions{MaxRetries: -1},
	}}
	credential, err := azidentity.NewClientSecretCredential(Tenant, handClientID, "hand",
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options.ClientOptions, DisableInstanceDiscovery: true})
	if err != nil {
		return h, err
	}
	var errs [6]error
	h.Sets, errs[0] = armcompute.NewVirtualMachineScaleSetsClient(Subscription, credential, options)
	h.Clusters, errs[1] = armcontainerservice.NewManagedClustersClient(Subscription, credential, options)
	h.AgentPools, errs[2] = armcontainerservice.NewAgentPoolsClient(Subscription, credential, options)
	h.Networks, errs[3] = armnetwork.NewVirtualNetworksClient(Subscription, credential, options)
	h.Subnets, errs[4] = armnetwork.NewSubnetsClient(Subscription, credential, options)
	h.Groups, errs[5] = armresources.NewResourceGroupsClient(Subscription, credential, options)
	return h, errors.Join(errs[:]...)
}

// Finish waits for the operation that one of Hand's Begin methods has returned, and returns its result.
func Finish[T any](poller *runtime.Poller[T], err error) (result T, _ error) {
	ctx := context.Background()
	if err == nil {
		// The SDK's own loop polls no more than once a second.
		err = lab.Await(ctx, time.Minute, func() error {
			if _, err := poller.Poll(ctx); !poller.Done() { //nolint:bodyclose // The poller has read and closed it.
				return errors.Join(errors.New("the operation has not ended"), err)
			}
			return nil
		})
	}
	if err != nil {
		return result, err
	}
	return poller.Result(ctx)
}
