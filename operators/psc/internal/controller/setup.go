// Package controller holds the reconcilers of ServiceAttachment and PrivateEndpoint.
package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/gce"
	"github.com/microoperators/microoperators/operators/psc/internal/owner"
	"github.com/microoperators/microoperators/operators/psc/internal/site"
)

// +kubebuilder:rbac:groups="",resources=namespaces,resourceNames=kube-system,verbs=get
// +kubebuilder:rbac:namespace=watched,groups=events.k8s.io,resources=events,verbs=create;patch

// WatchFilterLabel divides objects among shards.
const WatchFilterLabel = "microoperators.io/watch-filter"

// Options are the administrator's choices.
type Options struct {
	Site site.Site
	// Cluster needs no UID; Setup reads it.
	Cluster owner.Cluster
	// Period is how often the cloud is listed, and a write that needs the user is retried.
	Period time.Duration
	// RuleNamespaces may use spec.forwardingRule.
	RuleNamespaces []string
}

// base is what both reconcilers work with.
type base struct {
	Options
	client client.Client
	// live has no cache.
	live     client.Reader
	recorder events.EventRecorder
	regions  *regions
}

// Setup adds both controllers to the manager. ctx ends what they run in the background.
func Setup(ctx context.Context, mgr manager.Manager, cloud *gce.Client, options Options) error {
	var system corev1.Namespace
	if err := mgr.GetAPIReader().Get(ctx, types.NamespacedName{Name: "kube-system"}, &system); err != nil {
		return fmt.Errorf("reading the namespace kube-system, whose UID stands for the cluster: %w", err)
	}
	options.Cluster.UID = system.UID
	shared := base{
		Options: options, client: mgr.GetClient(), live: mgr.GetAPIReader(), recorder: mgr.GetEventRecorder("psc"),
		regions: &regions{lifetime: ctx, cloud: cloud, options: options, byName: map[string]*region{}},
	}
	return errors.Join(setupAttachments(ctx, mgr, shared), setupEndpoints(mgr, shared), registerMetrics(mgr.GetCache()))
}

func (b base) controllerOptions() controller.Options {
	return controller.Options{MaxConcurrentReconciles: 16, RateLimiter: reconcile.Backoff(b.Period)}
}

// recently is the age beyond which a list is not trusted: two have failed since.
func (b base) recently() time.Time { return time.Now().Add(-5 * b.Period / 2) }
