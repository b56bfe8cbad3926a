package capzmachinepool

import (
	"context"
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
)

const otherClientID, otherSecret = "00000000-0000-0000-0000-000000000004", "other-secret"

// SDK reads and changes Azure as a person or another controller would. Fixture.Calls leaves its calls out, but injected
// faults apply to them too.
type SDK struct {
	Sets       *armcompute.VirtualMachineScaleSetsClient
	Clusters   *armcontainerservice.ManagedClustersClient
	AgentPools *armcontainerservice.AgentPoolsClient
	Networks   *armnetwork.VirtualNetworksClient
	Subnets    *armnetwork.SubnetsClient
	Groups     *armresources.ResourceGroupsClient
}

func newSDK(endpoint string, transport http.RoundTripper) (sdk SDK, err error) {
	options := &arm.ClientOptions{DisableRPRegistration: true, ClientOptions: policy.ClientOptions{
		Cloud: cloud.Configuration{
			ActiveDirectoryAuthorityHost: endpoint,
			Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
				cloud.ResourceManager: {Endpoint: endpoint, Audience: "https://management.core.windows.net/"},
			},
		},
		Transport: &http.Client{Transport: transport},
		Retry:     policy.RetryOptions{MaxRetries: -1},
	}}
	credential, err := azidentity.NewClientSecretCredential(Tenant, otherClientID, otherSecret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options.ClientOptions, DisableInstanceDiscovery: true})
	if err != nil {
		return sdk, err
	}
	var errs [6]error
	sdk.Sets, errs[0] = armcompute.NewVirtualMachineScaleSetsClient(Subscription, credential, options)
	sdk.Clusters, errs[1] = armcontainerservice.NewManagedClustersClient(Subscription, credential, options)
	sdk.AgentPools, errs[2] = armcontainerservice.NewAgentPoolsClient(Subscription, credential, options)
	sdk.Networks, errs[3] = armnetwork.NewVirtualNetworksClient(Subscription, credential, options)
	sdk.Subnets, errs[4] = armnetwork.NewSubnetsClient(Subscription, credential, options)
	sdk.Groups, errs[5] = armresources.NewResourceGroupsClient(Subscription, credential, options)
	return sdk, errors.Join(errs[:]...)
}

// AwaitOperation waits for the operation that one of SDK's Begin methods has returned, and returns its result.
func AwaitOperation[T any](poller *runtime.Poller[T], err error) (result T, _ error) {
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
