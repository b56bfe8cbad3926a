package azure

import (
	"context"
	"maps"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/containerservice/armcontainerservice/v6"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

func newAgentPool(want model.AgentPool) *armcontainerservice.ManagedClusterAgentPoolProfileProperties {
	fixed := want.Fixed
	p := &armcontainerservice.ManagedClusterAgentPoolProfileProperties{
		Type: new(armcontainerservice.AgentPoolTypeVirtualMachineScaleSets), VMSize: &fixed.Size, OrchestratorVersion: given(want.Version), Count: &want.Settings.Count,
		OSType: given(armcontainerservice.OSType(fixed.OSType)), OSDiskType: given(armcontainerservice.OSDiskType(fixed.DiskType)),
		OSDiskSizeGB: given(fixed.DiskSizeGB), MaxPods: given(fixed.MaxPods), VnetSubnetID: given(fixed.SubnetID),
	}
	if len(fixed.Zones) > 0 {
		p.AvailabilityZones = pointers(fixed.Zones)
	}
	if fixed.Priority == string(armcontainerservice.ScaleSetPrioritySpot) {
		p.ScaleSetPriority, p.SpotMaxPrice = new(armcontainerservice.ScaleSetPrioritySpot), given(fixed.SpotMaxPrice)
	}
	applyPoolSettings(p, want)
	return p
}

func applyPoolSettings(p *armcontainerservice.ManagedClusterAgentPoolProfileProperties, want model.AgentPool) {
	settings := want.Settings
	p.Tags, p.NodeLabels, p.NodeTaints = wireMap(want.Tags), wireMap(settings.Labels), pointers(settings.Taints)
	p.Mode = new(armcontainerservice.AgentPoolModeUser)
	if settings.System {
		p.Mode = new(armcontainerservice.AgentPoolModeSystem)
	}
	p.EnableAutoScaling, p.MinCount, p.MaxCount = new(settings.Scaling != nil), nil, nil
	if scaling := settings.Scaling; scaling != nil {
		// The count is the autoscaler's, as it was a moment ago.
		p.MinCount, p.MaxCount, p.Count = &scaling.Min, &scaling.Max, new(min(max(of(p.Count), scaling.Min), scaling.Max))
	} else {
		p.Count = &settings.Count
	}
}

// CreateAgentPool fails if the pool exists.
func (c *Client) CreateAgentPool(ctx context.Context, cluster model.Ref, want model.AgentPool) (model.Operation, error) {
	return c.putAgentPool(ctx, "creating", cluster, want.Name, newAgentPool(want), armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
}

// UpdateAgentPool gives a pool the wanted settings and tags, and the version unless that is "". It fails if the pool's tags are no longer those that were read.
func (c *Client) UpdateAgentPool(ctx context.Context, cluster model.Ref, read, want model.AgentPool) (model.Operation, error) {
	reply, err := c.aks.NewAgentPoolsClient().Get(ctx, cluster.Group, cluster.Name, want.Name, nil)
	if err != nil {
		return nil, classify(aboutPool("updating", cluster, want.Name), err)
	}
	p := ensured(&reply.Properties)
	if !maps.Equal(plainMap(p.Tags), read.Tags) {
		return nil, changed(aboutPool("updating", cluster, want.Name))
	}
	applyPoolSettings(p, want)
	if want.Version != "" {
		p.OrchestratorVersion = &want.Version
	}
	return c.putAgentPool(ctx, "updating", cluster, want.Name, p, armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions{IfMatch: p.ETag})
}

func (c *Client) putAgentPool(ctx context.Context, verb string, cluster model.Ref, name string, p *armcontainerservice.ManagedClusterAgentPoolProfileProperties,
	options armcontainerservice.AgentPoolsClientBeginCreateOrUpdateOptions,
) (model.Operation, error) {
	return begin(ctx, aboutPool(verb, cluster, name), func(ctx context.Context) (*runtime.Poller[armcontainerservice.AgentPoolsClientCreateOrUpdateResponse], error) {
		return c.aks.NewAgentPoolsClient().BeginCreateOrUpdate(ctx, cluster.Group, cluster.Name, name, armcontainerservice.AgentPool{Properties: p}, &options)
	})
}

// DeleteAgentPool has AKS drain and delete a pool.
func (c *Client) DeleteAgentPool(ctx context.Context, cluster model.Ref, name string) (model.Operation, error) {
	return begin(ctx, aboutPool("deleting", cluster, name), func(ctx context.Context) (*runtime.Poller[armcontainerservice.AgentPoolsClientDeleteResponse], error) {
		return c.aks.NewAgentPoolsClient().BeginDelete(ctx, cluster.Group, cluster.Name, name, nil)
	})
}

func aboutPool(verb string, cluster model.Ref, name string) string {
	return verb + " the agent pool " + name + " of " + cluster.String()
}
