// Package azureclusteridentity keeps a deleted identity until no pool or control plane needs it.
// kubectl delete -f, and the deletion of a namespace, delete them all at once.
package azureclusteridentity

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/controller"
	"github.com/microoperators/microoperators/common/mapper"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identityusers"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
)

type (
	clusterIdentity = infrav1.AzureClusterIdentity
	identityScope   = controller.Scope[*clusterIdentity]
)

// Reconciler reconciles AzureClusterIdentities.
type Reconciler struct {
	deps shared.Deps
}

// Setup adds the controller to the manager.
func Setup(mgr manager.Manager, deps shared.Deps) error {
	loop := shared.NewLoop(deps, "azureclusteridentity", &Reconciler{deps: deps})
	loop.Finalizer = infrav1.InUseFinalizer

	informers := mgr.GetCache()
	_, err := loop.Register(mgr,
		mapper.Watch(informers, mapper.Self[*clusterIdentity]()),
		mapper.Watch(informers, identityusers.PoolToIdentity(deps.Group), identityusers.PoolChanged()),
		mapper.Watch(informers, identityusers.ControlPlaneToIdentity(deps.Group),
			mapper.Edited[*infrav1.AzureManagedControlPlane]()),
	)
	return err
}

// Reconcile has nothing to do. An identity gets its finalizer when a pool or a control plane signs in with it.
func (r *Reconciler) Reconcile(context.Context, *identityScope) error { return nil }
