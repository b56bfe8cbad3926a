// Package capzmachinepool sets up Cluster API and a simulated Azure in the lab, for capz-machinepool's suites, benchmarks and demo.
//
//	world, err := NewEnvironment(ctx, l, Options{Azure: QuickAzure()})
//	operator, err := world.Install(ctx, nil)
//	err = operator.Start(ctx)
//	cluster, err := world.AddCluster(ctx, "shop") // with a namespace and a resource group of that name
//	pool := cluster.NewPool("web", 3)
//	err = pool.Create(ctx)
//	err = lab.Await(ctx, time.Minute, func() error { return pool.Settled(ctx) })
//
// For AKS, AddNamespace and then Apply what Variables.Render makes of Template("aks"). Cluster API first tries to reach such a cluster
// before it exists, and then waits 30 s: until then its MachinePools get no provider IDs, and the Cluster is not Available.
package capzmachinepool

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/microoperators/microoperators/e2e/lab"
	"github.com/microoperators/microoperators/e2e/sim/azure"
	"github.com/microoperators/microoperators/e2e/sim/azure/nodes"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// Name is the operator's.
const Name = "capz-machinepool"

// Options describe an Environment.
type Options struct {
	Azure azure.Settings
	// Group is the operator's API group, if not the default.
	Group string
	// PaceCore keeps Cluster API's limit of one pass a second for each object. That slows a test down, and spares the CPU under many Machines.
	PaceCore bool
}

// Environment is a management cluster with the real Cluster API manager, and one simulated Azure.
type Environment struct {
	// Management also has stand-ins for the kubeadm providers. Its client knows the operator's kinds in Group.
	Management *lab.Cluster
	Group      string
	// Core is Cluster API's manager, under its own RBAC and with its webhooks.
	Core *lab.Operator
	// Workload is the API server of every Cluster, AKS or not. Its only Nodes are those that Nodes makes of the simulator's VMs.
	Workload *lab.Cluster
	Nodes    *nodes.Joiner

	Simulator *azure.Simulator
	// Endpoint is the URL of both ARM and Entra, and CAFile holds its certificate.
	Endpoint, CAFile string
	// Hand is somebody else who may do anything in Subscription.
	Hand Hand
	// Interceptor is before the simulator.
	Interceptor lab.Interceptor
	Binary      string

	dir    string
	serial atomic.Uint32
	// playsCAPZ is set once InstallCAPZ has started its controller.
	playsCAPZ atomic.Bool
}

// Scheme returns Kubernetes' own types, Cluster API's, and the operator's in a group.
func Scheme(group string) *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), clusterv1.AddToScheme(scheme), infrav1.AddToSchemeAs(scheme, group)))
	return scheme
}

// NewEnvironment builds the operator, and starts everything else.
func NewEnvironment(ctx context.Context, l *lab.Lab, options Options) (*Environment, error) {
	w := &Environment{Group: cmp.Or(options.Group, infrav1.GroupVersion.Group), dir: filepath.Join(l.Dir, "azure")}
	var core Core
	var build, prepare errgroup.Group
	build.Go(func() (err error) {
		w.Binary, err = l.Build(ctx, Name)
		return err
	})
	prepare.Go(func() (err error) {
		core, err = LoadCore(ctx)
		return err
	})
	clusters, err := l.StartClusters(ctx, Scheme(w.Group), lab.ClusterSpec{Name: "management"}, lab.ClusterSpec{Name: "workload", Nodeless: true})
	if err = errors.Join(err, prepare.Wait(), os.MkdirAll(w.dir, 0o700)); err == nil {
		w.Management, w.Workload = clusters[0], clusters[1]
		if err = errors.Join(w.startAzure(ctx, l, options.Azure), w.playKubeadm(ctx)); err == nil {
			w.Core, err = core.start(ctx, w.Management, w.dir, options.PaceCore)
		}
	}
	return w, errors.Join(err, build.Wait())
}

// Install installs the chart in Management, with some of its Values replaced. It returns the operator, not yet started.
func (w *Environment) Install(ctx context.Context, replaced lab.Values, helmFlags ...string) (*lab.Operator, error) {
	return w.Management.Install(ctx, w.Binary, w.Values(replaced), helmFlags...)
}

// Values returns the chart's values, with short periods, with no pacing unless the simulator throttles, and with some of them replaced.
// They hold all that keeps the operator on this machine, so give further flags to Start, and not in extraArgs.
func (w *Environment) Values(replaced lab.Values) lab.Values {
	args := []string{"--azure-authority-host=" + w.Endpoint, "--azure-resource-manager-endpoint=" + w.Endpoint, "--azure-ca-file=" + w.CAFile}
	if !w.Simulator.Settings().Throttle {
		args = append(args, "--azure-qps=1000")
	}
	values := lab.Values{
		"apiGroup": w.Group, "syncPeriod": "2s", "pollPeriod": "200ms", "extraArgs": args,
		"extraEnv": []corev1.EnvVar{
			{Name: "AZURE_FEDERATED_TOKEN_FILE", Value: w.tokenFile()},
			// Without these, the SDK would ask the instance metadata address for a managed identity's token.
			{Name: "IDENTITY_ENDPOINT", Value: w.Endpoint + "/_sim/azure/msi"}, {Name: "IDENTITY_HEADER", Value: "lab"},
		},
	}
	maps.Copy(values, replaced)
	return values
}
