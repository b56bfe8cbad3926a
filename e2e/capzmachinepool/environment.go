// Package capzmachinepool sets up Cluster API and a simulated Azure for capz-machinepool's tests, benchmarks and demo.
//
//	env, err := NewEnvironment(ctx, l, Options{Azure: QuickAzure()})
//	operator, err := env.Install(ctx, nil)
//	err = operator.Start(ctx)
//	cluster, err := env.AddCluster(ctx, "shop") // with a namespace and a resource group of that name
//	pool := cluster.NewPool("web", 3)
//	err = pool.Create(ctx)
//	err = lab.Await(ctx, time.Minute, func() error { return pool.Settled(ctx) })
//
// For AKS, AddNamespace and then Apply what Variables.Render makes of Template("aks"). Cluster API first tries to reach
// such a cluster before it exists, and then waits 30 s: until then its MachinePools get no provider IDs, and the
// Cluster is not Available.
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
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// Name is the operator's name.
const Name = "capz-machinepool"

// Options describe an Environment.
type Options struct {
	Azure azure.Settings
	// Group is the operator's API group, if not the default.
	Group string
	// PaceCore keeps Cluster API's limit of one reconcile a second for each object. That slows a test down, and spares
	// the CPU under many Machines.
	PaceCore bool
}

// Environment is a management cluster with the real Cluster API manager, a workload cluster and one simulated Azure.
type Environment struct {
	*Fixture
	// Management also has stand-ins for the kubeadm providers. Workload has only the Nodes of the simulator's VMs.
	Management, Workload *lab.Cluster
	// Core is Cluster API's manager, under its own RBAC and with its webhooks.
	Core *lab.Operator

	// Endpoint is the URL of both ARM and Entra, and CAFile holds its certificate.
	Endpoint, CAFile string
	// Interceptor sees each request before the simulator does.
	Interceptor lab.Interceptor
	Binary      string

	dir string
	// capzStarted is set once InstallCAPZ has started its controller.
	capzStarted atomic.Bool
}

// Scheme returns Kubernetes' own types, Cluster API's, and the operator's in a group.
func Scheme(group string) *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(
		errors.Join(
			clientgoscheme.AddToScheme(scheme),
			apiextensionsv1.AddToScheme(scheme),
			clusterv1.AddToScheme(scheme),
			infrav1.AddToSchemeAs(scheme, group),
		),
	)
	return scheme
}

// NewEnvironment builds the operator, and starts everything else.
func NewEnvironment(ctx context.Context, l *lab.Lab, options Options) (*Environment, error) {
	e := &Environment{dir: filepath.Join(l.Dir, "azure")}
	var build errgroup.Group
	build.Go(func() (err error) {
		e.Binary, err = l.Build(ctx, Name)
		return err
	})
	startErr := e.start(ctx, l, options)
	buildErr := build.Wait()
	return e, errors.Join(startErr, buildErr)
}

func (e *Environment) start(ctx context.Context, l *lab.Lab, options Options) error {
	var core Core
	var load errgroup.Group
	load.Go(func() (err error) {
		core, err = LoadCore(ctx)
		return err
	})
	group := cmp.Or(options.Group, infrav1.GroupVersion.Group)
	clusters, startErr := l.StartClusters(ctx, Scheme(group),
		lab.ClusterSpec{Name: "management"}, lab.ClusterSpec{Name: "workload", Nodeless: true})
	loadErr := load.Wait()
	dirErr := os.MkdirAll(e.dir, 0o700)
	err := errors.Join(startErr, loadErr, dirErr)
	if err != nil {
		return err
	}
	e.Management, e.Workload = clusters[0], clusters[1]
	err = e.startAzure(ctx, l, options.Azure, group)
	if err != nil {
		return err
	}
	err = installCRDs(ctx, e.Management, KubeadmCRDs())
	if err != nil {
		return err
	}
	err = e.Management.RunControllers(ctx, e.SetupKubeadm)
	if err != nil {
		return err
	}
	e.Core, err = core.start(ctx, e.Management, e.dir, options.PaceCore)
	return err
}

// Install installs the chart in Management, with some of its Values replaced. It returns the operator, not yet started.
func (e *Environment) Install(ctx context.Context, replaced lab.Values, helmFlags ...string) (*lab.Operator, error) {
	return e.Management.Install(ctx, e.Binary, e.Values(replaced), helmFlags...)
}

// Values returns the chart's values, with short periods, with no pacing unless the simulator throttles, and with some
// of them replaced. They hold all that keeps the operator on this machine, so give further flags to Start, and not in
// extraArgs.
func (e *Environment) Values(replaced lab.Values) lab.Values {
	args := []string{
		"--azure-authority-host=" + e.Endpoint,
		"--azure-resource-manager-endpoint=" + e.Endpoint,
		"--azure-ca-file=" + e.CAFile,
	}
	if !e.Simulator.Settings().Throttle {
		args = append(args, "--azure-qps=1000")
	}
	values := lab.Values{
		"apiGroup": e.Group, "syncPeriod": "2s", "pollPeriod": "200ms", "extraArgs": args,
		"extraEnv": []corev1.EnvVar{
			{Name: "AZURE_FEDERATED_TOKEN_FILE", Value: e.tokenFile()},
			// Without these, the SDK would ask the instance metadata address for a managed identity's token.
			{Name: "IDENTITY_ENDPOINT", Value: e.Endpoint + "/_sim/azure/msi"}, {Name: "IDENTITY_HEADER", Value: "lab"},
		},
	}
	maps.Copy(values, replaced)
	return values
}
