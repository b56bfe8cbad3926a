package controller

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrl "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/aks"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/azure"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/capi"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/controller/shared"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/drain"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/owner"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/site"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/tracker"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/watch"
)

// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedcontrolplanes,verbs=get;list;watch;patch
// +kubebuilder:rbac:namespace=watched,groups=azure.microoperators.io,resources=azuremanagedcontrolplanes/status,verbs=update

// AzureManagedControlPlaneReconciler runs AKS clusters with their agent pools, because AKS takes one operation at a time on them all.
type AzureManagedControlPlaneReconciler struct {
	base
	memories memories[planeMemory]
}

type planeMemory struct {
	tracker.Resource[planeView]
	view        planeView
	credentials credentials
	// networkRead is the network that the view describes.
	networkRead model.Ref
	drains      drain.Tracker
}

type planeView struct {
	cluster *model.Cluster
	// group and network are read only while there is no cluster.
	group, network *azure.Holder
	// pools has those that carry an owner tag, by name.
	pools map[string]poolVMs
}

type poolVMs struct {
	providerIDs []string
	err         error
}

func setupControlPlanes(mgr manager.Manager, b base) error {
	informers := mgr.GetCache()
	return b.newController(mgr, "azuremanagedcontrolplane",
		mapper.Watch(informers, mapper.Self[*infrav1.AzureManagedControlPlane](), mapper.Edited[*infrav1.AzureManagedControlPlane]()),
		mapper.Watch(informers, watch.ClusterToControlPlane(b.Kinds), mapper.Edited[*clusterv1.Cluster]()),
		mapper.Watch(informers, watch.AzureManagedClusterToAzureManagedControlPlaneMapper(b.Client, b.Kinds), mapper.Edited[*infrav1.AzureManagedCluster]()),
		mapper.Watch(informers, watch.MachinePoolToAzureManagedControlPlaneMapFunc(b.Client, b.Kinds), mapper.Edited[*clusterv1.MachinePool]()),
		mapper.Watch(informers, watch.PoolToAzureManagedControlPlane[*infrav1.AzureManagedMachinePool](b.Client, b.Kinds), mapper.Edited[*infrav1.AzureManagedMachinePool]()),
		mapper.Watch(informers, watch.PoolToAzureManagedControlPlane[*infrav1.AzureMachinePool](b.Client, b.Kinds), mapper.Changed((*infrav1.AzureMachinePool).GetLabels)),
		shared.WatchSecrets(informers, mapper.Chain(b.Client, watch.SecretToNamesake("-kubeconfig", "-kubeconfig-user", "-ca"), watch.ClusterToControlPlane(b.Kinds))),
	).Complete(&AzureManagedControlPlaneReconciler{base: b})
}

// planePass is one look at a cluster. Its steps fill it in, and the statuses are made from what they got to.
type planePass struct {
	*AzureManagedControlPlaneReconciler
	*planeMemory
	aks.Request
	cluster *clusterv1.Cluster
	pools   []*agentPool
	// marks are the owner tags of all the Cluster's pool objects, paused ones too.
	marks []string

	// listed says that have is Azure's present cluster, and the control plane's own.
	listed bool
	have   *model.Cluster
	// reachable says that the kubeconfig Secret is as it should be.
	reachable bool
}

// Reconcile makes one pass.
func (r *AzureManagedControlPlaneReconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	plane, err := reconcile.Find[infrav1.AzureManagedControlPlane](ctx, r.Client, request.NamespacedName)
	if plane == nil {
		r.memories.forget(request.NamespacedName)
		return ctrl.Result{}, err
	}
	p := &planePass{AzureManagedControlPlaneReconciler: r, planeMemory: r.memories.of(plane), Request: aks.Request{ControlPlane: plane, ClusterName: capi.ClusterName(plane)}}
	verdict := p.run(ctx)
	errs, period := []error{verdict, p.report(ctx, verdict)}, r.Intervals.Sync
	for _, pool := range p.pools {
		errs = append(errs, p.reportPool(ctx, pool, verdict), pool.verdict)
		if pool.object.Spec.Scaling != nil || capi.ReplicasManagedExternally(pool.machinePool) {
			period = r.Intervals.Autoscaled()
		}
	}
	var wake time.Time
	if p.listed {
		wake = p.NextReconcile(period)
	}
	if p.reachable {
		wake = earliest(wake, p.credentials.renew)
	}
	return r.result(ctx, wake, errs...)
}

func (p *planePass) run(ctx context.Context) (err error) {
	plane := p.ControlPlane
	if p.cluster, err = p.Related.Cluster(ctx, plane); err != nil {
		return err
	}
	switch {
	case capi.IsDeleting(plane) && capi.IsMoved(plane):
		return reconcile.RemoveFinalizer(ctx, p.Client, plane, infrav1.ControlPlaneFinalizer)
	case capi.IsDeleting(plane):
		return p.tearDown(ctx)
	case capi.IsPaused(plane, p.cluster):
		return errPaused
	case p.cluster == nil:
		return reconcile.Wait(0, capi.ReasonWaitingForOwner, "waiting for a Cluster to name this object in its controlPlaneRef")
	case !capi.RefersTo(p.cluster.Spec.ControlPlaneRef, p.Kinds.ControlPlane, plane):
		return capi.NotReferencedError("the Cluster "+p.cluster.Name, p.cluster.Spec.ControlPlaneRef, p.Kinds.ControlPlane)
	}
	p.ClusterNetwork = p.cluster.Spec.ClusterNetwork
	if err := cmp.Or(p.findPools(ctx), p.signIn(ctx)); err != nil {
		return err
	}
	want, specErr := p.Wanted()
	if err := p.observe(ctx, want, specErr); err != nil {
		// A token runs out whether or not ARM answers.
		return reconcile.MostSevere(err, p.writeKubeconfigs(ctx))
	}
	if err := p.storeAccess(ctx); err != nil {
		return err
	}
	if err := p.publish(ctx, want, specErr == nil); err != nil {
		return err
	}
	if err := p.recordProtections(ctx, want); err != nil {
		return err
	}
	p.planPools(ctx)
	if p.have == nil {
		p.credentials = credentials{}
		if specErr != nil {
			return specErr
		}
		return p.create(ctx, want)
	}
	accessErr := p.keepAccess(ctx)
	return reconcile.MostSevere(specErr, accessErr, p.steer(ctx, want, specErr == nil))
}

func (p *planePass) signIn(ctx context.Context) error {
	plane := p.ControlPlane
	access := infrav1.Access{IdentityRef: site.Qualified(plane.Spec.IdentityRef, p.Group, plane.Namespace), AzureEnvironment: plane.Spec.AzureEnvironment}
	_, err := shared.Connect(ctx, p.Deps, &p.Resource, plane, access, p.Ref().Subscription)
	return err
}

// publish stores the finalizer before anything is made, and the endpoint once there is one.
func (p *planePass) publish(ctx context.Context, want model.Cluster, usable bool) error {
	plane := p.ControlPlane
	return reconcile.Patch(ctx, p.Client, plane, func() {
		controllerutil.AddFinalizer(plane, infrav1.ControlPlaneFinalizer)
		if p.running() && p.have.Host != "" {
			plane.Spec.ControlPlaneEndpoint = clusterv1.APIEndpoint{Host: p.have.Host, Port: 443}
		}
		if !usable {
			return
		}
		applied, before := p.AppliedOf(want), owner.AppliedBy(plane)
		if p.have != nil {
			if steps, _ := aks.ClusterSteps(want, *p.have, before); len(steps) > 0 || p.have.State != model.Succeeded {
				applied = applied.And(before)
			}
		}
		applied.Record(&plane.ObjectMeta)
	})
}

// running reports whether the cluster has an API server. One whose creation failed has none, but one whose upgrade failed has.
func (p *planePass) running() bool {
	return p.have != nil && p.have.State != model.Creating && p.have.State != model.Deleting &&
		(p.have.State == model.Succeeded || p.ControlPlane.Spec.ControlPlaneEndpoint.IsValid())
}

func (p *planePass) report(ctx context.Context, verdict error) error {
	plane, s := p.ControlPlane, &p.ControlPlane.Status
	return p.conclude(ctx, plane, &s.Observed, verdict, "the AKS cluster is as the spec says", func(conditions *status.Conditions) {
		s.ExternalManagedControlPlane = true
		switch {
		case p.listed && p.running() && p.have.Stopped:
			conditions.Warn(infrav1.Available, metav1.ConditionFalse, "Stopped", "the AKS cluster has been stopped")
		case p.listed && p.running() && p.reachable:
			conditions.Set(infrav1.Available, metav1.ConditionTrue, infrav1.Available, "")
			s.Initialized, s.Initialization.ControlPlaneInitialized, s.NodeResourceGroupName = true, true, p.have.Fixed.NodeGroup
		case verdict != nil && (p.listed && !p.running() || !s.Initialized):
			conditions.Set(infrav1.Available, metav1.ConditionFalse, reconcile.Classify(verdict).Reason, "see the Ready condition")
		}
		s.Ready = meta.IsStatusConditionTrue(s.Conditions, infrav1.Available)
		if !p.listed || !p.running() {
			return
		}
		s.OIDCIssuerProfile.IssuerURL = p.have.IssuerURL
		// A ClusterClass starts on the pools as soon as the version shows.
		if s.Initialized && (p.have.State == model.Succeeded || s.Version == "") {
			s.Version, s.AutoUpgradeVersion = "v"+p.have.Version, ""
			s.Versions = []clusterv1.StatusVersion{{Version: s.Version}}
			if aks.Above(s.Version, plane.Spec.Version) {
				s.AutoUpgradeVersion = s.Version
			}
		}
	})
}
