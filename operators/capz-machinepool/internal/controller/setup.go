// Package controller holds the reconcilers. Two of them call Azure: a pool's for its scale set, and a control plane's for its AKS cluster
// and all of its agent pools. So each resource has one writer, and one read serves every object that reports on it.
package controller

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/azure"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azureclusteridentity"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremanagedcluster"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremanagedcontrolplane"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/azuremanagedmachinepool"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/identitysecret"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/secrets"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=events.k8s.io,resources=events,verbs=create;patch
// +kubebuilder:rbac:namespace=watched,groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:namespace=watched,groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch;patch

// Options are the administrator's choices.
type Options = shared.Options

// base is what the reconcilers that have no package of their own work with.
type base struct{ shared.Deps }

// Sharded holds an object of each kind that --watch-filter divides. Pool machines follow their pool.
func Sharded() []client.Object {
	return []client.Object{&infrav1.AzureMachinePool{}, &infrav1.AzureManagedCluster{}, &infrav1.AzureManagedControlPlane{}, &infrav1.AzureManagedMachinePool{}}
}

// NarrowCache keeps only the Machines of MachinePools, and nothing of a Secret but its name.
func NarrowCache(options *manager.Options) {
	secrets.NarrowCache(options)
	inPool, err := labels.Parse(clusterv1.MachinePoolNameLabel)
	utilruntime.Must(err)
	options.Cache.ByObject[&clusterv1.Machine{}] = cache.ByObject{Label: inPool}
}

// Setup adds the controllers to the manager.
func Setup(ctx context.Context, mgr manager.Manager, connector *azure.Connector, options Options) error {
	deps := shared.NewDeps(mgr.GetClient(), mgr.GetAPIReader(), mgr.GetEventRecorder("capz-machinepool"), connector, options)
	b := base{deps}
	return errors.Join(
		watch.Register(ctx, mgr.GetFieldIndexer()),
		registerMetrics(mgr.GetCache(), deps.Kinds),

		// Scale sets.
		setupPools(mgr, b),
		setupMachines(mgr, b),
		setupHooks(mgr, b),
		setupCounts(mgr, b),
		setupMachinePoolNodes(mgr, b),

		// AKS and identities.
		azuremanagedcluster.Setup(mgr, deps),
		azuremanagedcontrolplane.Setup(mgr, deps),
		azuremanagedmachinepool.Setup(mgr, deps),
		azureclusteridentity.Setup(mgr, deps),
		identitysecret.Setup(mgr, deps),
	)
}

// newController returns a builder that has the sources.
func (b base) newController(mgr manager.Manager, name string, sources ...source.Source) *builder.Builder {
	build := builder.ControllerManagedBy(mgr).Named(name).WithOptions(controller.Options{MaxConcurrentReconciles: 10, RateLimiter: reconcile.Backoff(b.Intervals.Pending())})
	for _, s := range sources {
		build = build.WatchesRawSource(s)
	}
	return build
}

func registerMetrics(reader client.Reader, kinds watch.Kinds) error {
	return errors.Join(
		operator.ExportConditions(reader, kinds.Pool.Kind, &infrav1.AzureMachinePoolList{},
			func(pool *infrav1.AzureMachinePool) []metav1.Condition { return pool.Status.Conditions }),
	)
}
