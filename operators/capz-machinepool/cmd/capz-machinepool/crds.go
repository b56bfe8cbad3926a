package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/operator"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get

var errCRDMissing = errors.New("the cluster does not serve the CRD")

// ownResources are the CRDs that the controllers watch.
var ownResources = []string{
	"azuremachinepools", "azuremachinepoolmachines", "azuremanagedclusters", "azuremanagedcontrolplanes",
	"azuremanagedmachinepools", "azureclusteridentities", "azurenetworks",
}

// checkCRDs returns nil if Cluster API is installed, and the group's CRDs are this provider's and not CAPZ's.
func checkCRDs(ctx context.Context, c client.Client, group string) error {
	_, err := c.RESTMapper().RESTMapping(watch.MachinePoolKind, clusterv1.GroupVersion.Version)
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster does not serve MachinePool at %s: install Cluster API v1.11 or later first",
			clusterv1.GroupVersion)
	}
	if err != nil {
		return fmt.Errorf("cannot reach the API server; check the kubeconfig and the network: %w", err)
	}
	for _, plural := range ownResources {
		if err := checkCRD(ctx, c, plural+"."+group, group); err != nil {
			return err
		}
	}
	return nil
}

// checkCRD reads the whole CRD, and not only its labels as operator.CRD's Check does, because it needs the schema.
func checkCRD(ctx context.Context, c client.Reader, name, group string) error {
	var crd apiextensionsv1.CustomResourceDefinition
	err := c.Get(ctx, client.ObjectKey{Name: name}, &crd)
	expected := operator.CRD{Name: name, Operator: operatorName}
	switch {
	case apierrors.IsNotFound(err):
		return fmt.Errorf("%w %s: install or upgrade the capz-machinepool chart with crds.enabled=true and apiGroup=%s",
			errCRDMissing, name, group)
	case err != nil:
		return fmt.Errorf("reading the CRD %s: %w", name, err)
	case !expected.IsOwn(&crd) || lacksContract(&crd):
		return fmt.Errorf("the CRD %s is another controller's, and is left alone: "+
			"use the default apiGroup to run beside CAPZ; or remove CAPZ, "+
			"and upgrade the chart with crds.takeOver=true and Helm's --take-ownership --force-conflicts", name)
	default:
		return nil
	}
}

// lacksContract finds a CRD that has the label but CAPZ's schema, as after clusterctl has installed CAPZ over it.
func lacksContract(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return slices.ContainsFunc(crd.Spec.Versions, func(version apiextensionsv1.CustomResourceDefinitionVersion) bool {
		if version.Name != infrav1.GroupVersion.Version || version.Schema == nil {
			return false
		}
		reported := version.Schema.OpenAPIV3Schema.Properties["status"].Properties
		_, hasReady := reported["ready"]
		_, hasInitialization := reported["initialization"]
		return hasReady && !hasInitialization
	})
}
