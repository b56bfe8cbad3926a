package azure

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// CreateScaleSet fails if the scale set exists.
func (c *Client) CreateScaleSet(ctx context.Context, want model.ScaleSet, customData string) (model.Operation, error) {
	wire := newScaleSet(want)
	if err := applyModel(&wire, want, customData); err != nil {
		return nil, err
	}
	return c.putScaleSet(ctx, "creating the scale set ", want.Ref, wire, armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")})
}

// UpdateModel gives a scale set that is still at want.ETag the wanted shape and tags. It keeps the capacity, and what others have added,
// such as extensions and cloud-provider-azure's backend pools. No running VM changes.
func (c *Client) UpdateModel(ctx context.Context, want model.ScaleSet, customData string) (model.Operation, error) {
	const doing = "updating the model of the scale set "
	reply, err := c.compute.NewVirtualMachineScaleSetsClient().Get(ctx, want.Group, want.Name, nil)
	if err != nil {
		return nil, classify(doing+want.String(), err)
	}
	if of(reply.Etag) != want.ETag {
		return nil, changed(doing + want.String())
	}
	wire := reply.VirtualMachineScaleSet
	if err := applyModel(&wire, want, customData); err != nil {
		return nil, err
	}
	return c.putScaleSet(ctx, doing, want.Ref, wire, armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfMatch: given(want.ETag)})
}

func (c *Client) putScaleSet(ctx context.Context, doing string, ref model.Ref, wire armcompute.VirtualMachineScaleSet,
	options armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions,
) (model.Operation, error) {
	return begin(ctx, doing+ref.String(), func(ctx context.Context) (*runtime.Poller[armcompute.VirtualMachineScaleSetsClientCreateOrUpdateResponse], error) {
		return c.compute.NewVirtualMachineScaleSetsClient().BeginCreateOrUpdate(ctx, ref.Group, ref.Name, wire, &options)
	})
}

// Adjustment is a change to a scale set that replaces no VM.
type Adjustment struct {
	// Tags are all that it is to have.
	Tags model.Tags
	// Capacity and CustomData stay as they are if they are not set.
	Capacity   *int
	CustomData string
}

// AdjustScaleSet fails if the scale set has changed since it was read.
func (c *Client) AdjustScaleSet(ctx context.Context, set model.ScaleSet, change Adjustment) (model.Operation, error) {
	doing, patch := "updating the scale set ", armcompute.VirtualMachineScaleSetUpdate{Tags: wireMap(change.Tags)}
	if change.Capacity != nil {
		doing, patch.SKU = "setting the capacity of the scale set ", &armcompute.SKU{Name: &set.Shape.Size, Capacity: new(int64(*change.Capacity))}
	}
	if change.CustomData != "" {
		ensured(&ensured(&ensured(&patch.Properties).VirtualMachineProfile).OSProfile).CustomData = &change.CustomData
	}
	return begin(ctx, doing+set.String(), func(ctx context.Context) (*runtime.Poller[armcompute.VirtualMachineScaleSetsClientUpdateResponse], error) {
		return c.compute.NewVirtualMachineScaleSetsClient().BeginUpdate(ctx, set.Group, set.Name, patch,
			&armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions{IfMatch: given(set.ETag)})
	})
}

// DeleteScaleSet deletes its VMs too.
func (c *Client) DeleteScaleSet(ctx context.Context, ref model.Ref) (model.Operation, error) {
	return begin(ctx, "deleting the scale set "+ref.String(), func(ctx context.Context) (*runtime.Poller[armcompute.VirtualMachineScaleSetsClientDeleteResponse], error) {
		return c.compute.NewVirtualMachineScaleSetsClient().BeginDelete(ctx, ref.Group, ref.Name, nil)
	})
}
