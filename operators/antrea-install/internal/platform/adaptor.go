// Package platform holds what differs between plain Kubernetes and OpenShift.
package platform

import (
	"context"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// Adaptor is the operator's view of one platform.
type Adaptor interface {
	// Watches returns an object of each kind whose events call for a reconcile.
	Watches() []client.Object
	// Platform reads what the cluster adds to a spec.
	Platform(context.Context) (render.Platform, error)
	// Review checks the install that is in force against the cluster. Its result holds even if there is an error.
	Review(context.Context, Observed) (Review, error)
	// PublishNetwork tells the platform of the pod network. accepted is zero until a spec has been accepted.
	PublishNetwork(ctx context.Context, accepted render.Platform, podMTU int) error
	// Publish gives the platform the install's status.
	Publish(context.Context, Report) error
}

// Report is the install's status as a platform needs it. Publish leaves alone what is zero in it.
type Report struct {
	Install    client.ObjectKey
	Conditions []metav1.Condition
	// Version is the last version that was rolled out in full. It is published only while RolledOut is true.
	Version   string
	RolledOut bool
	Related   []*unstructured.Unstructured
}

// Adaptors holds the platforms that a cluster can be treated as.
type Adaptors struct {
	kubernetes Adaptor
	// openShift is nil if the cluster does not serve OpenShift's API.
	openShift Adaptor
}

// Discover finds out whether a cluster is OpenShift. c may read from a cache, and live must not.
func Discover(c client.Client, live client.Reader) (Adaptors, error) {
	adaptors := Adaptors{kubernetes: &AdaptorK8s{client: c, live: live}}
	for _, kind := range []schema.GroupKind{
		{Group: configv1.GroupName, Kind: "Network"},
		{Group: configv1.GroupName, Kind: "ClusterOperator"},
		{Group: operatorv1.GroupName, Kind: "Network"},
	} {
		_, err := c.RESTMapper().RESTMapping(kind, "v1")
		if meta.IsNoMatchError(err) {
			return adaptors, nil
		}
		if err != nil {
			return Adaptors{}, err
		}
	}
	adaptors.openShift = &AdaptorOc{client: c, live: live}
	return adaptors, nil
}

// Detected returns OpenShift's adaptor if the cluster serves its API, and Kubernetes' otherwise.
func (a Adaptors) Detected() Adaptor {
	if a.openShift != nil {
		return a.openShift
	}
	return a.kubernetes
}

// For returns the adaptor for a value of spec.antreaPlatform.
func (a Adaptors) For(name string) (Adaptor, error) {
	switch strings.ToLower(name) {
	case "":
		return a.Detected(), nil
	case v1.Kubernetes:
		return a.kubernetes, nil
	case v1.OpenShift:
		if a.openShift == nil {
			return nil, reconcile.NeedsUser(ReasonNoClusterConfig,
				"the cluster did not serve OpenShift's Network and ClusterOperator when the operator started; "+
					"set antreaPlatform to %s, or restart the operator", v1.Kubernetes)
		}
		return a.openShift, nil
	default:
		return nil, reconcile.NeedsUser(render.ReasonInvalidSpec,
			"antreaPlatform must be %s or %s, not %q", v1.Kubernetes, v1.OpenShift, name)
	}
}

// AdaptorK8s is the adaptor for plain Kubernetes, which adds nothing to a spec and needs no report.
type AdaptorK8s struct {
	client, live client.Reader
}

// Watches implements Adaptor.
func (*AdaptorK8s) Watches() []client.Object { return nil }

// Platform implements Adaptor.
func (*AdaptorK8s) Platform(context.Context) (render.Platform, error) { return render.Kubernetes, nil }

// PublishNetwork implements Adaptor.
func (*AdaptorK8s) PublishNetwork(context.Context, render.Platform, int) error { return nil }

// Publish implements Adaptor.
func (*AdaptorK8s) Publish(context.Context, Report) error { return nil }
