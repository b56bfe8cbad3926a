package operator

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// Connection is the flags that choose a cluster.
// With none set it is $KUBECONFIG, ~/.kube/config, or the pod's service account.
type Connection struct{ Kubeconfig, Context string }

// BindFlags declares --kubeconfig and --context.
func (c *Connection) BindFlags(flags *flag.FlagSet) {
	flags.StringVar(
		&c.Kubeconfig,
		"kubeconfig",
		"",
		"Path of a kubeconfig. By default $KUBECONFIG, ~/.kube/config, or the pod's service account.",
	)
	flags.StringVar(&c.Context, "context", "", "The kubeconfig context to use.")
}

// Load returns the cluster's configuration for a program, and the namespace of the pod or the context.
func (c Connection) Load(program string) (*rest.Config, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.Kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(
		rules,
		&clientcmd.ConfigOverrides{CurrentContext: c.Context},
	)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", fmt.Errorf("no cluster to talk to: pass --kubeconfig, set KUBECONFIG, or run %s in a pod", program)
	} else if err != nil {
		return nil, "", fmt.Errorf("cannot load the kubeconfig: %w", err)
	}
	config.UserAgent = program + "/" + Version()
	// The API server's priority and fairness does the limiting.
	config.QPS = -1
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return freshLists{next} })
	namespace, _, err := loader.Namespace()
	return config, namespace, err
}

// freshLists makes a cache's first list a consistent read. That list would otherwise accept any revision.
// After a restart, a lagging API server could then show an old object as being deleted,
// and the operator would delete the cloud resources of the new object with that name.
type freshLists struct{ next http.RoundTripper }

func (t freshLists) RoundTrip(request *http.Request) (*http.Response, error) {
	if query := request.URL.Query(); query.Get("resourceVersion") == "0" && !query.Has("watch") &&
		!query.Has("resourceVersionMatch") {
		query.Del("resourceVersion")
		request = request.Clone(request.Context())
		request.URL.RawQuery = query.Encode()
	}
	return t.next.RoundTrip(request)
}

// checkKinds fails at once where a controller would retry silently for two minutes.
func (o Operator) checkKinds(config *rest.Config, scheme *runtime.Scheme) error {
	config = rest.CopyConfig(config)
	config.Timeout = 20 * time.Second
	api, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	for _, object := range o.Requires {
		kind, err := apiutil.GVKForObject(object, scheme)
		if err != nil {
			return err
		}
		served, err := api.ServerResourcesForGroupVersion(kind.GroupVersion().String())
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("cannot reach the API server; check the kubeconfig and the network: %w", err)
		}
		if err != nil ||
			!slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Kind == kind.Kind }) {
			resource, _ := meta.UnsafeGuessKindToResource(kind)
			return fmt.Errorf(
				"the cluster does not serve the CRD %s at %s: install or upgrade the %s chart with crds.enabled=true",
				resource.GroupResource(),
				kind.Version,
				o.Name,
			)
		}
	}
	return nil
}
