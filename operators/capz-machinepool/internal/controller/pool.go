package controller

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capz"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/drain"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/scaleset"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremachinepools,verbs=get;list;watch;patch
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremachinepools/status,verbs=update

// AzureMachinePoolReconciler runs scale sets, and makes every call to Azure about their VMs.
type AzureMachinePoolReconciler struct {
	base
	memories memories[poolMemory]
	// watchAzureClusters is called once one has been read. CAPZ may be installed later, or never.
	watchAzureClusters func() error
}

type poolMemory struct {
	tracker.Resource[poolView]
	view   poolView
	drains drain.Tracker
	// troubled holds since when each machine has been marked for deletion, or its VM has been Failed.
	troubled map[string]time.Time
	// shortfall is how many fewer VMs than its capacity the scale set has listed since shortSince.
	shortfall  int
	shortSince time.Time
	// The list of sizes is not asked for again at once.
	sizesFailure error
	sizesFailed  time.Time
}

// poolView has no VMs for a scale set that is absent.
type poolView struct {
	set *model.ScaleSet
	vms []model.VM
}

func setupPools(mgr manager.Manager, b base) error {
	r, informers := &AzureMachinePoolReconciler{base: b}, mgr.GetCache()
	c, err := b.newController(mgr, "azuremachinepool",
		mapper.Watch(informers, mapper.Self[*infrav1.AzureMachinePool](), mapper.Edited[*infrav1.AzureMachinePool]()),
		mapper.Watch(informers, watch.AzureMachinePoolMachineMapper(b.Kinds),
			predicate.Or(mapper.Edited[*infrav1.AzureMachinePoolMachine](), watch.MachinePoolMachineHasStateOrVersionChange())),
		mapper.Watch(informers, watch.MachinePoolToInfrastructureMapFunc(b.Kinds.Pool), mapper.Edited[*clusterv1.MachinePool]()),
		mapper.Watch(informers, watch.MachineToAzureMachinePool(b.Client, b.Kinds), watch.MachineHasChanged()),
		mapper.Watch(informers, watch.ClusterToPools(b.Client, b.Kinds.Pool), watch.ClusterHasChanged()),
		mapper.Watch(informers, watch.AzureNetworkToAzureMachinePools(b.Client), mapper.Edited[*infrav1.AzureNetwork]()),
		mapper.Watch(informers, watch.AzureManagedControlPlaneToAzureMachinePoolsMapper(b.Client, b.Kinds), watch.ControlPlaneHasChanged()),
		mapper.Watch(informers, b.identityToPools(), mapper.Edited[*infrav1.AzureClusterIdentity]()),
		shared.WatchSecrets(informers, watch.BootstrapSecretToAzureMachinePools(b.Client, b.Kinds)),
		shared.WatchSecrets(informers, watch.SecretToNamesake(azureJSONSuffix)),
	).Build(r)
	r.watchAzureClusters = sync.OnceValue(func() error {
		return c.Watch(mapper.Watch(informers, watch.AzureClusterToAzureMachinePoolsMapper(b.Client, b.Kinds), mapper.Edited[*capz.AzureCluster]()))
	})
	return err
}

// poolPass is one look at a pool. Its steps fill it in, and the status is made from what they got to.
type poolPass struct {
	*AzureMachinePoolReconciler
	*poolMemory
	scaleset.Request
	cluster *clusterv1.Cluster
	access  *infrav1.Access
	// azureJSONCurrent says that this reconcile has brought the Secret POOL-azure-json up to date.
	azureJSONCurrent bool
	// passwordWithheld says that the Secret has no password, because this namespace may not have a copy.
	passwordWithheld bool

	// wanted is nil if the spec cannot be had.
	wanted *model.ScaleSet
	size   model.Size
	// listed says that set and members are Azure's present ones, and the pool's own.
	listed  bool
	set     *model.ScaleSet
	members []member
}

// Reconcile makes one pass.
func (r *AzureMachinePoolReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	pool, err := reconcile.Find[infrav1.AzureMachinePool](ctx, r.Client, request.NamespacedName)
	if pool == nil {
		r.memories.forget(request.NamespacedName)
		return ctrl.Result{}, err
	}
	p := &poolPass{AzureMachinePoolReconciler: r, poolMemory: r.memories.of(pool), Request: scaleset.Request{Pool: pool}}
	verdict := p.run(ctx)
	revokeErr := p.revokePassword(ctx)
	var wake time.Time
	if p.listed && capi.ReplicasManagedExternally(p.MachinePool) {
		wake = p.NextReconcile(r.Intervals.Autoscaled())
	} else if p.listed {
		wake = p.NextReconcile(r.Intervals.Sync)
	}
	return r.result(ctx, wake, verdict, revokeErr, p.report(ctx, verdict))
}

func (p *poolPass) run(ctx context.Context) (err error) {
	if p.MachinePool, err = p.Related.MachinePool(ctx, p.Pool); err != nil {
		return err
	}
	if p.cluster, err = p.Related.Cluster(ctx, p.Pool); err != nil {
		return err
	}
	switch {
	case capi.IsDeleting(p.Pool) && capi.IsMoved(p.Pool):
		return reconcile.RemoveFinalizer(ctx, p.Client, p.Pool, infrav1.MachinePoolFinalizer)
	case capi.IsDeleting(p.Pool):
		return p.tearDown(ctx)
	case capi.IsPaused(p.Pool, p.cluster):
		return errPaused
	}
	if err := capi.CheckOwners(p.Pool, p.Kinds.Pool, p.MachinePool, p.cluster); err != nil {
		return err
	}
	// Their Machines may be deleted before this object is, and what becomes of the VMs is the deletion policy's to say.
	if capi.IsDeleting(p.MachinePool) || capi.IsDeleting(p.cluster) {
		return reconcile.Wait(0, "Deleting", "waiting for Cluster API to delete this object")
	}
	if !ptr.Deref(p.cluster.Status.Initialization.InfrastructureProvisioned, false) {
		return reconcile.Wait(0, "WaitingForCluster", "waiting for the infrastructure of the Cluster %s", p.cluster.Name)
	}
	principal, err := p.signIn(ctx)
	if err != nil {
		return err
	}
	// Neither a bad spec nor a missing Secret keeps the VMs that exist from being looked after.
	jsonErr, specErr := p.writeAzureJSON(ctx, principal), p.want(ctx)
	if err := p.observe(ctx, specErr); err != nil {
		return err
	}
	if err := p.storeAccess(ctx); err != nil {
		return err
	}
	if err := p.recordProtections(ctx); err != nil {
		return err
	}
	if err := p.recordIdentities(ctx); err != nil {
		return err
	}
	p.keepOtherIdentities()
	if err := p.checkProtections(); err != nil {
		// As with any spec that cannot be used, the VMs that exist are still looked after.
		p.wanted, specErr = nil, err
	}
	if err := p.mirror(ctx); err != nil {
		return err
	}
	if p.set == nil {
		return reconcile.MostSevere(specErr, jsonErr, p.create(ctx))
	}
	return reconcile.MostSevere(specErr, jsonErr, p.steer(ctx))
}

func (p *poolPass) signIn(ctx context.Context) (principal model.Principal, err error) {
	if p.Site, err = p.Sites.ForPool(ctx, p.Pool, p.cluster); err != nil {
		return principal, err
	}
	if p.Pool.Spec.NetworkRef == nil && site.IsCAPZ(p.cluster) {
		if err := p.watchAzureClusters(); err != nil {
			return principal, err
		}
	}
	if was, known := model.ScaleSetOf(p.Pool.Spec.ProviderID); known && !was.Is(p.Ref()) {
		return principal, reconcile.NeedsUser("CannotMove", "the pool's scale set is %s, and its network now asks for %s: put the network's subscription and group back, or make another pool",
			was.ScaleSetID(), p.Ref().ScaleSetID())
	}
	p.access = &infrav1.Access{IdentityRef: p.Site.IdentityRef, AzureEnvironment: p.Site.AzureEnvironment}
	if p.access.Identity, err = p.Sites.RecordIdentity(ctx, p.Site.IdentityRef, p.Pool.Namespace); err != nil {
		return principal, err
	}
	return shared.Connect(ctx, p.Deps, &p.Resource, p.Pool, *p.access, p.Ref().Subscription)
}

// storeAccess records how the scale set is reached before the pool gets its finalizer. The pool can then always be
// deleted, even if its network is deleted before the first status is written.
func (p *poolPass) storeAccess(ctx context.Context) error {
	if p.Pool.Status.Access != nil {
		return nil
	}
	return reconcile.WriteStatus(ctx, p.Client, p.Pool, func() { p.Pool.Status.Access = p.access })
}

func (p *poolPass) want(ctx context.Context) error {
	region, name := model.Region(string(p.Pool.Spec.Location)), p.Pool.Spec.Template.VMSize
	if p.sizesFailure != nil && time.Since(p.sizesFailed) < p.Intervals.Poll {
		return p.sizesFailure
	}
	size, offered, err := p.Cloud.Size(ctx, region, name)
	if p.sizesFailure, p.sizesFailed = err, time.Now(); err != nil {
		return err
	}
	if !offered {
		return reconcile.NeedsUser(scaleset.SizeUnavailable, "Azure offers no size %q in %s: see az vm list-skus --location %s", name, region, region)
	}
	wanted, err := p.Wanted(size)
	if err == nil {
		p.wanted, p.size = &wanted, size
	}
	return err
}

func (p *poolPass) bootstrap(ctx context.Context) (scaleset.Bootstrap, error) {
	name := ptr.Deref(p.MachinePool.Spec.Template.Spec.Bootstrap.DataSecretName, "")
	if name == "" {
		return scaleset.Bootstrap{}, reconcile.Wait(0, "WaitingForBootstrapData", "waiting for the MachinePool's bootstrap data")
	}
	secret, err := p.Secrets.Get(ctx, client.ObjectKey{Namespace: p.Pool.Namespace, Name: name})
	if client.IgnoreNotFound(err) != nil {
		return scaleset.Bootstrap{}, fmt.Errorf("reading the bootstrap Secret %s: %w", name, err)
	}
	if err != nil || len(secret.Data["value"]) == 0 {
		return scaleset.Bootstrap{}, reconcile.Wait(0, "WaitingForBootstrapData", "waiting for the Secret %s to have the key value", name)
	}
	return scaleset.NewBootstrap(secret.Data["value"])
}

func (p *poolPass) replicas() int { return int(ptr.Deref(p.MachinePool.Spec.Replicas, 1)) }

// identityToPools lets a pool react at once when its namespace loses the identity.
func (b base) identityToPools() mapper.Mapper[*infrav1.AzureClusterIdentity] {
	return func(ctx context.Context, identity *infrav1.AzureClusterIdentity) (keys []client.ObjectKey, err error) {
		var pools infrav1.AzureMachinePoolList
		err = b.Client.List(ctx, &pools, client.UnsafeDisableDeepCopy)
		for _, pool := range pools.Items {
			if shared.OwnIdentityKey(b.Group, shared.LastIdentity(&pool)) == client.ObjectKeyFromObject(identity) {
				keys = append(keys, client.ObjectKeyFromObject(&pool))
			}
		}
		return keys, err
	}
}
