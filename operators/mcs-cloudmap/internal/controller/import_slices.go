package controller

import (
	"context"
	"fmt"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/slicing"
)

// applySlices makes the import their owner, so that they outlive a derived Service that has to be made again.
func (r *CloudMapReconciler) applySlices(ctx context.Context, imported *mcs.ServiceImport, service string, spec model.Spec, exports []model.Export, cluster string) error {
	existing, err := slicesByImport.Find(ctx, r.client, client.ObjectKeyFromObject(imported).String())
	if err != nil {
		return err
	}
	template := metav1.ObjectMeta{Namespace: imported.Namespace, Name: service, OwnerReferences: ownedBy(imported), Labels: map[string]string{
		discoveryv1.LabelServiceName: service, discoveryv1.LabelManagedBy: SliceManager, LabelServiceImportName: imported.Name,
	}}
	changes := slicing.Plan(template, slicing.Groups(spec, exports, cluster), existing)
	for _, slice := range changes.Create {
		if err := r.client.Create(ctx, slice); err != nil {
			return fmt.Errorf("creating EndpointSlice %s: %w", slice.Name, err)
		}
	}
	for _, slice := range changes.Update {
		if err := r.client.Update(ctx, slice); err != nil {
			return fmt.Errorf("updating EndpointSlice %s: %w", slice.Name, err)
		}
	}
	return deleteAll(ctx, r.client, changes.Delete)
}
