package azure

import (
	"context"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// CreateScaleSet creates a scale set. It fails if the scale set exists.
func (c *Client) CreateScaleSet(ctx context.Context, want model.ScaleSet, customData string) (model.Operation, error) {
	wire := newScaleSet(want)
	if err := applyModel(&wire, want, customData); err != nil {
		return nil, err
	}
	options := armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfNoneMatch: new("*")}
	return c.putScaleSet(ctx, "creating the scale set ", want.Ref, wire, options)
}

// UpdateModel gives a scale set that is still at want.ETag the wanted shape and tags. It keeps the capacity, and what
// others have added, such as extensions and cloud-provider-azure's backend pools. No running VM changes.
func (c *Client) UpdateModel(ctx context.Context, want model.ScaleSet, customData string) (model.Operation, error) {
	const action = "updating the model of the scale set "
	reply, err := c.compute.NewVirtualMachineScaleSetsClient().Get(ctx, want.Group, want.Name, nil)
	if err != nil {
		return nil, classify(action+want.String(), err)
	}
	if deref(reply.Etag) != want.ETag {
		return nil, errChanged(action + want.String())
	}
	wire := reply.VirtualMachineScaleSet
	if err := applyModel(&wire, want, customData); err != nil {
		return nil, err
	}
	options := armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions{IfMatch: nilIfZero(want.ETag)}
	return c.putScaleSet(ctx, action, want.Ref, wire, options)
}

func (c *Client) putScaleSet(ctx context.Context, action string, ref model.Ref, wire armcompute.VirtualMachineScaleSet,
	options armcompute.VirtualMachineScaleSetsClientBeginCreateOrUpdateOptions,
) (model.Operation, error) {
	ctx, w := newWrite(ctx, action+ref.String())
	client := c.compute.NewVirtualMachineScaleSetsClient()
	poller, err := client.BeginCreateOrUpdate(ctx, ref.Group, ref.Name, wire, &options)
	return track(ctx, w, poller, err)
}

// Adjustment is a change to a scale set that replaces no VM.
type Adjustment struct {
	// Tags replaces all of the scale set's tags.
	Tags model.Tags
	// Capacity and CustomData stay as they are if they are not set.
	Capacity   *int
	CustomData string
}

// AdjustScaleSet patches a scale set. It fails if the scale set has changed since it was read.
func (c *Client) AdjustScaleSet(ctx context.Context, set model.ScaleSet, change Adjustment) (model.Operation, error) {
	action, patch := "updating the scale set ", armcompute.VirtualMachineScaleSetUpdate{Tags: wireMap(change.Tags)}
	if change.Capacity != nil {
		action = "setting the capacity of the scale set "
		patch.SKU = &armcompute.SKU{Name: &set.Shape.Size, Capacity: new(int64(*change.Capacity))}
	}
	if change.CustomData != "" {
		ensure(&ensure(&ensure(&patch.Properties).VirtualMachineProfile).OSProfile).CustomData = &change.CustomData
	}
	ctx, w := newWrite(ctx, action+set.String())
	poller, err := c.compute.NewVirtualMachineScaleSetsClient().BeginUpdate(ctx, set.Group, set.Name, patch,
		&armcompute.VirtualMachineScaleSetsClientBeginUpdateOptions{IfMatch: nilIfZero(set.ETag)})
	return track(ctx, w, poller, err)
}

// DeleteScaleSet deletes a scale set with its VMs.
func (c *Client) DeleteScaleSet(ctx context.Context, ref model.Ref) (model.Operation, error) {
	ctx, w := newWrite(ctx, "deleting the scale set "+ref.String())
	poller, err := c.compute.NewVirtualMachineScaleSetsClient().BeginDelete(ctx, ref.Group, ref.Name, nil)
	return track(ctx, w, poller, err)
}
