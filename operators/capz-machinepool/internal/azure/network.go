package azure

import (
	"context"
	"net/http"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/network/armnetwork/v8"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/resources/armresources/v3"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// Holder is a resource group or a virtual network.
type Holder struct {
	Tags  model.Tags
	State model.State
	// Subnets names a network's.
	Subnets []string
}

// Group returns nil if there is none.
func (c *Client) Group(ctx context.Context, name string) (*Holder, error) {
	reply, err := c.resources.NewResourceGroupsClient().Get(ctx, name, nil)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, classify("reading the resource group "+name, err)
	}
	return &Holder{Tags: plainMap(reply.Tags), State: state(of(reply.Properties).ProvisioningState)}, nil
}

// CreateGroup would retag a group that exists, so read it first.
func (c *Client) CreateGroup(ctx context.Context, name, location string, tags model.Tags) error {
	_, err := c.resources.NewResourceGroupsClient().CreateOrUpdate(ctx, name, armresources.ResourceGroup{Location: &location, Tags: wireMap(tags)}, nil)
	return classify("creating the resource group "+name, err)
}

// Contents returns the IDs of the resources in a group.
func (c *Client) Contents(ctx context.Context, group string) ([]string, error) {
	ids, err := all(ctx, c.resources.NewClient().NewListByResourceGroupPager(group, nil), func(page armresources.ClientListByResourceGroupResponse) (ids []string) {
		for _, resource := range page.Value {
			ids = append(ids, of(resource.ID))
		}
		return ids
	})
	return ids, classify("listing the resource group "+group, err)
}

// DeleteGroup deletes all that is in it.
func (c *Client) DeleteGroup(ctx context.Context, name string) (model.Operation, error) {
	return begin(ctx, "deleting the resource group "+name, func(ctx context.Context) (*runtime.Poller[armresources.ResourceGroupsClientDeleteResponse], error) {
		return c.resources.NewResourceGroupsClient().BeginDelete(ctx, name, nil)
	})
}

// Network returns nil if there is none.
func (c *Client) Network(ctx context.Context, ref model.Ref) (*Holder, error) {
	reply, err := c.network.NewVirtualNetworksClient().Get(ctx, ref.Group, ref.Name, nil)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, classify("reading the network "+ref.String(), err)
	}
	network := &Holder{Tags: plainMap(reply.Tags), State: model.State(text(of(reply.Properties).ProvisioningState))}
	for _, subnet := range of(reply.Properties).Subnets {
		network.Subnets = append(network.Subnets, of(subnet.Name))
	}
	return network, nil
}

// CreateNetwork makes a network and its subnet. It fails if the network exists, whose other subnets it would remove.
func (c *Client) CreateNetwork(ctx context.Context, want model.Network, location string, tags model.Tags) (model.Operation, error) {
	wire := armnetwork.VirtualNetwork{Location: &location, Tags: wireMap(tags), Properties: &armnetwork.VirtualNetworkPropertiesFormat{
		AddressSpace: &armnetwork.AddressSpace{AddressPrefixes: []*string{&want.CIDR}}, Subnets: []*armnetwork.Subnet{new(subnetOf(want))},
	}}
	return begin(ctx, "creating the network "+want.String(), func(ctx context.Context) (*runtime.Poller[armnetwork.VirtualNetworksClientCreateOrUpdateResponse], error) {
		return c.network.NewVirtualNetworksClient().BeginCreateOrUpdate(onlyIfAbsent(ctx), want.Group, want.Name, wire, nil)
	})
}

// CreateSubnet adds the subnet to a network that lacks it.
func (c *Client) CreateSubnet(ctx context.Context, want model.Network) (model.Operation, error) {
	return begin(ctx, "creating the subnet "+want.Subnet+" of "+want.String(), func(ctx context.Context) (*runtime.Poller[armnetwork.SubnetsClientCreateOrUpdateResponse], error) {
		return c.network.NewSubnetsClient().BeginCreateOrUpdate(onlyIfAbsent(ctx), want.Group, want.Name, want.Subnet, subnetOf(want), nil)
	})
}

func subnetOf(want model.Network) armnetwork.Subnet {
	return armnetwork.Subnet{Name: &want.Subnet, Properties: &armnetwork.SubnetPropertiesFormat{AddressPrefix: &want.SubnetCIDR}}
}

func onlyIfAbsent(ctx context.Context) context.Context {
	return policy.WithHTTPHeader(ctx, http.Header{"If-None-Match": {"*"}})
}

// DeleteNetwork fails with model.ErrInUse while anything is attached to it.
func (c *Client) DeleteNetwork(ctx context.Context, ref model.Ref) (model.Operation, error) {
	return begin(ctx, "deleting the network "+ref.String(), func(ctx context.Context) (*runtime.Poller[armnetwork.VirtualNetworksClientDeleteResponse], error) {
		return c.network.NewVirtualNetworksClient().BeginDelete(ctx, ref.Group, ref.Name, nil)
	})
}
