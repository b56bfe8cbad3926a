package platform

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
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// The reasons for problems with OpenShift's objects, as the replaced operator spelled them.
const (
	ReasonNoClusterConfig      = "NoClusterConfig"
	ReasonInvalidClusterConfig = "InvalidClusterConfig"
	ReasonNoOperatorConfig     = "NoClusterNetworkOperatorConfig"
	ReasonNetworkStatus        = "UpdateNetworkStatusError"
)

const clusterOperatorName = "antrea"

var (
	clusterKey          = client.ObjectKey{Name: "cluster"}
	publishedConditions = []string{status.Available, status.Progressing, status.Degraded, ConditionUpgradeable}
)

// AdaptorOc is the adaptor for OpenShift. It writes the ClusterOperator antrea and four fields of the Network's status.
// The other fields belong to the Cluster Network Operator.
type AdaptorOc struct {
	client client.Client
	live   client.Reader
}

// Watches implements Adaptor.
func (*AdaptorOc) Watches() []client.Object {
	return []client.Object{&configv1.Network{}, &operatorv1.Network{}, &configv1.ClusterOperator{}}
}

// Platform implements Adaptor.
func (oc *AdaptorOc) Platform(ctx context.Context) (render.Platform, error) {
	var network configv1.Network
	if err := oc.client.Get(ctx, clusterKey, &network); err != nil {
		return render.Platform{}, reconcile.NeedsUser(ReasonNoClusterConfig,
			"reading networks.config.openshift.io: %w", err)
	}
	var settings operatorv1.Network
	if err := oc.client.Get(ctx, clusterKey, &settings); err != nil {
		return render.Platform{}, reconcile.NeedsUser(ReasonNoOperatorConfig,
			"reading networks.operator.openshift.io, which the Cluster Network Operator creates: %w", err)
	}
	var infrastructure configv1.Infrastructure
	if !ptr.Deref(settings.Spec.DeployKubeProxy, true) {
		err := oc.live.Get(ctx, clusterKey, &infrastructure)
		if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
			return render.Platform{}, fmt.Errorf("reading the Infrastructure: %w", err)
		}
	}
	platform, err := render.OpenShift(&network, &settings, infrastructure.Status.APIServerInternalURL)
	if err != nil {
		return render.Platform{}, reconcile.NeedsUser(ReasonInvalidClusterConfig,
			"networks.config.openshift.io/cluster: %w", err)
	}

	running, err := oc.networkVersion(ctx)
	if err != nil {
		return render.Platform{}, err
	}
	hasMultus := !ptr.Deref(settings.Spec.DisableMultiNetwork, false)
	platform.Needs.RefusesOlderCNI = hasMultus && running != nil && running.AtLeast(strictMultus)
	architectures, err := oc.otherArchitectures(ctx)
	platform.Needs.MultiArch = len(architectures) > 0
	return platform, err
}

// PublishNetwork implements Adaptor. It writes the ranges that were accepted, which a refused spec does not change.
func (oc *AdaptorOc) PublishNetwork(ctx context.Context, accepted render.Platform, podMTU int) error {
	var network configv1.Network
	err := oc.client.Get(ctx, clusterKey, &network)
	if err != nil || accepted.Name != v1.OpenShift {
		return client.IgnoreNotFound(err)
	}
	// A Network has no status subresource.
	err = reconcile.Patch(ctx, oc.client, &network, func() {
		network.Status.ClusterNetwork = accepted.ClusterNetwork
		network.Status.ServiceNetwork = accepted.ServiceNetwork
		network.Status.NetworkType = accepted.NetworkType
		network.Status.ClusterNetworkMTU = podMTU
	})
	// After a conflict, the event of the newer Network starts another reconcile.
	if err != nil && !reconcile.IsStale(err) {
		return reconcile.Transient(ReasonNetworkStatus, "writing the Network's status: %w", err)
	}
	return nil
}

// Publish implements Adaptor.
func (oc *AdaptorOc) Publish(ctx context.Context, report Report) error {
	clusterOperator := &configv1.ClusterOperator{ObjectMeta: metav1.ObjectMeta{Name: clusterOperatorName}}
	err := oc.client.Get(ctx, client.ObjectKeyFromObject(clusterOperator), clusterOperator)
	if apierrors.IsNotFound(err) {
		err = oc.client.Create(ctx, clusterOperator)
	}
	if err != nil {
		return fmt.Errorf("reading or creating the ClusterOperator %s: %w", clusterOperatorName, err)
	}
	return reconcile.WriteStatus(ctx, oc.client, clusterOperator, func() { applyReport(&clusterOperator.Status, report) })
}

func applyReport(published *configv1.ClusterOperatorStatus, report Report) {
	for _, condition := range report.Conditions {
		if slices.Contains(publishedConditions, condition.Type) {
			published.Conditions = withCondition(published.Conditions, condition)
		}
	}
	if report.RolledOut {
		published.Versions = []configv1.OperandVersion{
			{Name: "operator", Version: operator.Version()},
			{Name: "antrea", Version: report.Version},
		}
	}
	if len(report.Related) > 0 {
		published.RelatedObjects = relatedObjects(report)
	}
}

func withCondition(
	list []configv1.ClusterOperatorStatusCondition, condition metav1.Condition,
) []configv1.ClusterOperatorStatusCondition {
	updated := configv1.ClusterOperatorStatusCondition{
		Type:               configv1.ClusterStatusConditionType(condition.Type),
		Status:             configv1.ConditionStatus(condition.Status),
		Reason:             condition.Reason,
		Message:            condition.Message,
		LastTransitionTime: metav1.Now().Rfc3339Copy(),
	}
	for i, old := range list {
		if old.Type != updated.Type {
			continue
		}
		if old.Status == updated.Status {
			updated.LastTransitionTime = cmp.Or(old.LastTransitionTime, updated.LastTransitionTime)
		}
		list[i] = updated
		return list
	}
	return append(list, updated)
}

// relatedObjects lists what must-gather collects. Nothing is pruned by this list.
func relatedObjects(report Report) []configv1.ObjectReference {
	install := report.Install
	related := []configv1.ObjectReference{
		{Resource: "namespaces", Name: install.Namespace},
		{Group: v1.GroupVersion.Group, Resource: "antreainstalls", Namespace: install.Namespace, Name: install.Name},
	}
	for _, object := range report.Related {
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		related = append(related, configv1.ObjectReference{
			Group:     resource.Group,
			Resource:  resource.Resource,
			Namespace: object.GetNamespace(),
			Name:      object.GetName(),
		})
	}
	return related
}
