package controller

import (
	"cmp"
	"context"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/common/reconcile"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
	"github.com/microoperators/microoperators/operators/antrea-install/internal/render"
)

// Adaptor is what differs between platforms.
type Adaptor interface {
	// Sources returns the watches that should start a pass for key.
	Sources(from cache.Cache, key client.ObjectKey) []source.Source
	// Platform reads what the cluster adds to a spec.
	Platform(context.Context) (render.Platform, error)
	// PublishNetwork tells the platform that the network is there. accepted is zero until a spec has been.
	PublishNetwork(ctx context.Context, accepted render.Platform, podMTU int) error
	// Publish tells it how the install is doing.
	Publish(context.Context, Report) error
}

// Report is that news. What is zero in it stays as it was.
type Report struct {
	Install    client.ObjectKey
	Conditions []metav1.Condition
	// Version is the one that was last rolled out, and RolledOut whether nothing has come after it.
	Version   string
	RolledOut bool
	Related   []*unstructured.Unstructured
}

func adaptorsFor(mgr manager.Manager) (map[string]Adaptor, error) {
	adaptors := map[string]Adaptor{v1.Kubernetes: &AdaptorK8s{}}
	for _, kind := range []schema.GroupKind{{Group: configv1.GroupName, Kind: "Network"}, {Group: configv1.GroupName, Kind: "ClusterOperator"}, {Group: operatorv1.GroupName, Kind: "Network"}} {
		if _, err := mgr.GetRESTMapper().RESTMapping(kind, "v1"); meta.IsNoMatchError(err) {
			return adaptors, nil
		} else if err != nil {
			return nil, err
		}
	}
	adaptors[v1.OpenShift] = &AdaptorOc{client: mgr.GetClient(), live: mgr.GetAPIReader()}
	return adaptors, nil
}

func (r *AntreaInstallReconciler) detectedAdaptor() Adaptor {
	return cmp.Or(r.adaptors[v1.OpenShift], r.adaptors[v1.Kubernetes])
}

func (r *AntreaInstallReconciler) adaptorFor(platform string) (Adaptor, error) {
	switch adaptor := r.adaptors[strings.ToLower(platform)]; {
	case adaptor != nil:
		return adaptor, nil
	case platform == "":
		return r.detectedAdaptor(), nil
	case strings.EqualFold(platform, v1.OpenShift):
		return nil, reconcile.NeedsUser(ReasonNoClusterConfig, "the cluster did not serve OpenShift's Network and ClusterOperator when the operator started; set antreaPlatform to %s, or restart it", v1.Kubernetes)
	default:
		return nil, reconcile.NeedsUser(render.ReasonInvalidSpec, "antreaPlatform must be %s or %s, not %q", v1.Kubernetes, v1.OpenShift, platform)
	}
}

// AdaptorK8s is plain Kubernetes, which adds nothing and asks for nothing.
type AdaptorK8s struct{}

// Sources implements Adaptor.
func (*AdaptorK8s) Sources(cache.Cache, client.ObjectKey) []source.Source { return nil }

// Platform implements Adaptor.
func (*AdaptorK8s) Platform(context.Context) (render.Platform, error) { return render.Kubernetes, nil }

// PublishNetwork implements Adaptor.
func (*AdaptorK8s) PublishNetwork(context.Context, render.Platform, int) error { return nil }

// Publish implements Adaptor.
func (*AdaptorK8s) Publish(context.Context, Report) error { return nil }
