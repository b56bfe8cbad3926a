package gce

import (
	"context"

	compute "google.golang.org/api/compute/v1"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const methodWait = "RegionOperations.Wait"

// RunningOperations returns the region's operations that have not ended.
func (r Region) RunningOperations(ctx context.Context) (map[string]model.Operation, error) {
	request := r.api.RegionOperations.List(r.project, r.region).Filter(`status != "DONE"`)
	return list(ctx, r.Client, "RegionOperations.List", request,
		func(page *compute.OperationList, items map[string]model.Operation) string {
			for _, item := range page.Items {
				items[item.Name] = toOperation(item)
			}
			return page.NextPageToken
		})
}

// AwaitOperation returns when the operation has ended, or sooner.
func (r Region) AwaitOperation(ctx context.Context, name string) (model.Operation, error) {
	return start(ctx, r.Client, methodWait, r.api.RegionOperations.Wait(r.project, r.region, name))
}

func toOperation(o *compute.Operation) model.Operation {
	operation := model.Operation{Name: o.Name, Done: o.Status == "DONE", Err: operationError(o)}
	for _, collection := range []model.Collection{model.Attachments, model.Rules, model.Addresses} {
		if target := ref(o.TargetLink, collection); target.Name != "" {
			operation.Target = target
		}
	}
	return operation
}
