package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// +kubebuilder:rbac:groups=config.openshift.io,resources=networks,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=operator.openshift.io,resources=networks,verbs=get;list;watch
// +kubebuilder:rbac:groups=config.openshift.io,resources=infrastructures,resourceNames=cluster,verbs=get
// +kubebuilder:rbac:groups=config.openshift.io,resources=clusteroperators,verbs=list;watch;create
// +kubebuilder:rbac:groups=config.openshift.io,resources=clusteroperators/status,resourceNames=antrea,verbs=update

// The reasons that are about OpenShift's objects, as the replaced operator spelled them.
const (
	ReasonNoClusterConfig      = "NoClusterConfig"
	ReasonInvalidClusterConfig = "InvalidClusterConfig"
	ReasonNoOperatorConfig     = "NoClusterNetworkOperatorConfig"
	ReasonNetworkStatus        = "UpdateNetworkStatusError"
)

var clusterKey = client.ObjectKey{Name: "cluster"}

// AdaptorOc is OpenShift. It writes four fields of the Network's status and the ClusterOperator antrea; the rest is the Cluster Network Operator's.
type AdaptorOc struct {
	client client.Client
	live   client.Reader
}

// Sources implements Adaptor.
func (*AdaptorOc) Sources(from cache.Cache, key client.ObjectKey) []source.Source {
	return []source.Source{watch(from, &configv1.Network{}, key), watch(from, &operatorv1.Network{}, key), watch(from, &configv1.ClusterOperator{}, key)}
}

// Platform implements Adaptor.
func (oc *AdaptorOc) Platform(ctx context.Context) (render.Platform, error) {
	var network configv1.Network
	var settings operatorv1.Network
	var infrastructure configv1.Infrastructure
	if err := oc.client.Get(ctx, clusterKey, &network); err != nil {
		return render.Platform{}, reconcile.NeedsUser(ReasonNoClusterConfig, "reading networks.config.openshift.io: %w", err)
	}
	if err := oc.client.Get(ctx, clusterKey, &settings); err != nil {
		return render.Platform{}, reconcile.NeedsUser(ReasonNoOperatorConfig, "reading networks.operator.openshift.io, which the Cluster Network Operator makes: %w", err)
	}
	if !ptr.Deref(settings.Spec.DeployKubeProxy, true) {
		if err := oc.live.Get(ctx, clusterKey, &infrastructure); client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return render.Platform{}, fmt.Errorf("reading the Infrastructure: %w", err)
		}
	}
	platform, err := render.OpenShift(&network, &settings, infrastructure.Status.APIServerInternalURL)
	if err != nil {
		return render.Platform{}, reconcile.NeedsUser(ReasonInvalidClusterConfig, "networks.config.openshift.io/cluster: %w", err)
	}
	return platform, nil
}

// PublishNetwork implements Adaptor. It gives the ranges that were accepted, which a spec that is refused does not change.
func (oc *AdaptorOc) PublishNetwork(ctx context.Context, accepted render.Platform, podMTU int) error {
	var network configv1.Network
	err := oc.client.Get(ctx, clusterKey, &network)
	if err != nil || accepted.Name != v1.OpenShift {
		return client.IgnoreNotFound(err)
	}
	// A Network has no status subresource.
	if err = reconcile.Patch(ctx, oc.client, &network, func() {
		s := &network.Status
		s.ClusterNetwork, s.ServiceNetwork, s.NetworkType, s.ClusterNetworkMTU = accepted.ClusterNetwork, accepted.ServiceNetwork, accepted.NetworkType, podMTU
	}); err != nil && !reconcile.IsStale(err) {
		return reconcile.Transient(ReasonNetworkStatus, "writing the Network's status: %w", err)
	}
	return nil
}

// Publish implements Adaptor.
func (oc *AdaptorOc) Publish(ctx context.Context, report Report) error {
	own := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: "antrea"}}
	err := oc.client.Get(ctx, client.ObjectKeyFromObject(own), own)
	if apierrors.IsNotFound(err) {
		err = oc.client.Create(ctx, own)
	}
	if err != nil {
		return fmt.Errorf("the ClusterOperator: %w", err)
	}
	return reconcile.WriteStatus(ctx, oc.client, own, func() {
		for _, condition := range report.Conditions {
			if slices.Contains([]string{status.Available, status.Progressing, status.Degraded, ConditionUpgradeable}, condition.Type) {
				setCondition(&own.Status.Conditions, condition)
			}
		}
		if report.RolledOut {
			own.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: operator.Version()}, {Name: "antrea", Version: report.Version}}
		}
		if len(report.Related) > 0 {
			own.Status.RelatedObjects = relatedObjects(report)
		}
	})
}

func setCondition(list *[]configv1.ClusterOperatorStatusCondition, c metav1.Condition) {
	now := configv1.ClusterOperatorStatusCondition{
		Type: configv1.ClusterStatusConditionType(c.Type), Status: configv1.ConditionStatus(c.Status), Reason: c.Reason, Message: c.Message, LastTransitionTime: metav1.Now().Rfc3339Copy(),
	}
	i := slices.IndexFunc(*list, func(old configv1.ClusterOperatorStatusCondition) bool { return old.Type == now.Type })
	if i < 0 {
		*list = append(*list, now)
		return
	}
	if old := (*list)[i]; old.Status == now.Status {
		now.LastTransitionTime = cmp.Or(old.LastTransitionTime, now.LastTransitionTime)
	}
	(*list)[i] = now
}

// relatedObjects is for must-gather. Nothing is pruned by it.
func relatedObjects(report Report) []configv1.ObjectReference {
	related := []configv1.ObjectReference{
		{Resource: "namespaces", Name: report.Install.Namespace},
		{Group: v1.GroupVersion.Group, Resource: "antreainstalls", Namespace: report.Install.Namespace, Name: report.Install.Name},
	}
	for _, object := range report.Related {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		related = append(related, configv1.ObjectReference{Group: resource.Group, Resource: resource.Resource, Namespace: object.GetNamespace(), Name: object.GetName()})
	}
	return related
}
