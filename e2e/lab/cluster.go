package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// ClusterSpec describes a cluster to start.
type ClusterSpec struct {
	Name string
	// DualStack adds IPv6 to the cluster's Services and pods.
	DualStack bool
	// Nodes is the initial number of nodes. Zero means one.
	Nodes int
	// Nodeless starts the cluster without nodes. The caller creates them, and each pod must name its node.
	Nodeless bool
}

// Cluster is etcd, kube-apiserver, kube-controller-manager and a stand-in kubelet.
// Its pod and Service addresses are data, never dialled.
type Cluster struct {
	ClusterSpec
	// Client has administrator permissions and no cache.
	client.Client
	Config *rest.Config
	*Containers

	// lab holds what runs for this cluster alone.
	lab *Lab
	dir string
	// number is unique in the lab, and gives the cluster address ranges of its own.
	number int
	audit  auditLog
}

// controllers are those that kube-controller-manager runs. The node lifecycle controller is left out,
// because without a kubelet to report on nodes it would evict every pod.
const controllers = "deployment,replicaset,statefulset,daemonset,job,ttl-after-finished,endpointslice,namespace," +
	"garbagecollector,serviceaccount,clusterrole-aggregation,disruption"

// blockedEgress routes the API server's connections into the cluster, such as to webhooks and APIServices,
// to a socket that does not exist.
const blockedEgress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

// StartClusters starts clusters in parallel. Their clients use the scheme.
func (l *Lab) StartClusters(ctx context.Context, scheme *runtime.Scheme, specs ...ClusterSpec) ([]*Cluster, error) {
	paths, err := Programs(ctx, "etcd", "kube-apiserver", "kube-controller-manager")
	if err != nil {
		return nil, err
	}
	var clusters []*Cluster
	var group errgroup.Group
	for _, spec := range specs {
		c := &Cluster{
			ClusterSpec: spec,
			lab:         &Lab{Dir: l.Dir, released: l.released},
			dir:         filepath.Join(l.Dir, spec.Name),
			number:      len(l.clusters) + 1,
			audit:       auditLog{byUser: map[string][]Request{}},
		}
		c.Containers = &Containers{network: 100 + c.number, dualStack: spec.DualStack}
		l.OnStop(c.Stop)
		clusters = append(clusters, c)
		l.clusters = append(l.clusters, c)
		group.Go(func() error {
			if err := c.start(ctx, scheme, paths[0], paths[1], paths[2]); err != nil {
				return fmt.Errorf("starting %s: %w", c.Name, err)
			}
			return nil
		})
	}
	return clusters, group.Wait()
}

func (c *Cluster) start(ctx context.Context, scheme *runtime.Scheme, etcd, apiServer, controllerManager string) error {
	if err := c.startAPIServer(etcd, apiServer); err != nil {
		return err
	}
	var err error
	if c.Client, err = client.New(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	if err := writeKubeconfig(c.Kubeconfig(), "default", map[string]*rest.Config{c.Name: c.Config}); err != nil {
		return err
	}
	cmd := exec.Command(controllerManager,
		"--kubeconfig", c.Kubeconfig(),
		"--controllers", controllers,
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
		"--flex-volume-plugin-dir", filepath.Join(c.dir, "plugins"),
	)
	manager, err := c.lab.start(c.Name+"-kube-controller-manager", cmd)
	if err != nil {
		return err
	}
	if err := c.startKubelet(ctx); err != nil {
		return err
	}
	err = Await(ctx, 2*time.Minute, func() error {
		return c.Get(ctx, client.ObjectKey{Namespace: "default", Name: "default"}, &corev1.ServiceAccount{})
	})
	if err != nil {
		return fmt.Errorf("kube-controller-manager has not created the default service account: %w\n%s", err, manager.Log())
	}
	return nil
}

func (c *Cluster) startAPIServer(etcd, apiServer string) error {
	data := filepath.Join(c.dir, "etcd")
	certificates := filepath.Join(c.dir, "pki")
	for _, dir := range []string{data, certificates} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	if err := os.WriteFile(c.auditPolicyPath(), []byte(auditPolicy), 0o600); err != nil {
		return err
	}
	egress := filepath.Join(c.dir, "egress.yaml")
	egressConfig := fmt.Appendf(nil, blockedEgress, filepath.Join(c.dir, "nowhere"))
	if err := os.WriteFile(egress, egressConfig, 0o600); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.dir, "kube-apiserver.log"))
	if err != nil {
		return err
	}
	c.lab.OnStop(log.Close)

	// Left unset, UseExistingCluster would be taken from the environment.
	environment := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
		ControlPlaneStopTimeout:  time.Minute,
	}
	environment.ControlPlane.Etcd = &envtest.Etcd{Path: etcd, DataDir: data}
	server := environment.ControlPlane.GetAPIServer()
	server.Path = apiServer
	server.CertDir = certificates
	server.Out = log
	server.Err = log
	services := fmt.Sprintf("10.%d.0.0/16", 200+c.number)
	if c.DualStack {
		services += fmt.Sprintf(",fd00:%d::/112", 200+c.number)
	}
	server.Configure().
		Set("service-cluster-ip-range", services).
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("enable-admission-plugins", "OwnerReferencesPermissionEnforcement").
		Set("audit-policy-file", c.auditPolicyPath()).
		Set("audit-log-path", c.auditLogPath()).
		Set("audit-log-maxsize", "100000").
		Set("egress-selector-config-file", egress).
		Set("enable-priority-and-fairness", "false").
		Set("shutdown-watch-termination-grace-period", "1s")

	c.lab.OnStop(environment.Stop)
	if c.Config, err = environment.Start(); err != nil {
		output, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%w\n%s", err, output)
	}
	c.Config.WarningHandler = rest.NoWarnings{}
	return nil
}

// RunControllers runs controllers that stand in for some part of a real cluster, until the lab stops.
// They have administrator permissions.
func (c *Cluster) RunControllers(ctx context.Context, setup func(manager.Manager) error) error {
	mgr, err := manager.New(c.Config, manager.Options{
		Scheme:     c.Scheme(),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
	})
	if err != nil {
		return err
	}
	if err := setup(mgr); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	stopped := make(chan error)
	go func() { stopped <- mgr.Start(running) }()
	c.lab.OnStop(func() error {
		stop()
		return <-stopped
	})
	return nil
}

// Stop ends the cluster and its operators before the lab ends.
func (c *Cluster) Stop() error { return c.lab.stopAll() }

// Kubeconfig returns the path of an administrator's kubeconfig.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }
