// Package antreainstall sets up clusters in the lab, for antrea-install's suites and demo.
// Their pods run nothing, so no packet ever passes through Antrea.
package antreainstall

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operatorv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/lab"
	v1 "github.com/microoperators/microoperators/operators/antrea-install/api/v1"
)

// The names of the operator, and of Antrea's parts.
const (
	Name       = "antrea-install"
	System     = "kube-system"
	Agent      = "antrea-agent"
	Controller = "antrea-controller"
)

// Key names the AntreaInstall.
var Key = client.ObjectKey{Namespace: v1.DefaultNamespace, Name: v1.InstallName}

// Scheme returns Kubernetes' own types, OpenShift's and AntreaInstall.
func Scheme() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(
		clientgoscheme.AddToScheme(scheme),
		apiextensionsv1.AddToScheme(scheme),
		v1.AddToScheme(scheme),
		configv1.Install(scheme),
		operatorv1.Install(scheme)))
	return scheme
}

// StartCluster starts a cluster in which stand-ins play Antrea's programs.
func StartCluster(ctx context.Context, l *lab.Lab, name string, nodes int) (*lab.Cluster, error) {
	clusters, err := l.StartClusters(ctx, Scheme(), lab.ClusterSpec{Name: name, Nodes: nodes})
	if err != nil {
		return nil, err
	}
	cluster := clusters[0]
	for i := range nodes {
		if err := setTaints(ctx, cluster, fmt.Sprint("node-", i+1), "null"); err != nil {
			return nil, err
		}
	}
	antrea := &Antrea{Client: cluster}
	cluster.RunInPods(antrea.Start)
	return cluster, cluster.RunControllers(ctx, func(mgr manager.Manager) error {
		if err := playCAWriter(mgr, cluster); err != nil {
			return err
		}
		return playAgentInfo(ctx, mgr, antrea)
	})
}

// Install installs the chart in the namespace of the AntreaInstall, and does not start the operator.
func Install(ctx context.Context, cluster *lab.Cluster, binary string) (*lab.Operator, error) {
	o := cluster.Release(binary, Name)
	o.Namespace = Key.Namespace
	err := o.Upgrade(ctx, nil)
	return o, err
}

// Networks is what openshift-install and the Cluster Network Operator leave for a third party's network.
const Networks = `
apiVersion: config.openshift.io/v1
kind: Network
metadata: {name: cluster}
spec:
  networkType: antrea
  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]
  serviceNetwork: [172.30.0.0/16]
---
apiVersion: operator.openshift.io/v1
kind: Network
metadata: {name: cluster}
spec: {disableMultiNetwork: false, deployKubeProxy: true}
`

// MakeOpenShift gives a cluster Networks, and the CRDs that the operator uses from OpenShift's own Go module.
// None of OpenShift's controllers runs.
func MakeOpenShift(ctx context.Context, cluster *lab.Cluster) error {
	list := lab.Go(ctx, "list", "-m", "-f", "{{.Dir}}", "github.com/openshift/api")
	list.Dir = lab.Path()
	dir, err := list.Output()
	if err != nil {
		return fmt.Errorf("finding github.com/openshift/api: %w", err)
	}
	patternsByGroup := map[string][]string{
		"config":   {"*_clusteroperators", "*_networks", "*_infrastructures-Default"},
		"operator": {"*_networks-Default"},
	}
	for group, patterns := range patternsByGroup {
		for _, pattern := range patterns {
			paths, _ := filepath.Glob(filepath.Join(
				strings.TrimSpace(string(dir)),
				group,
				"v1",
				"zz_generated.crd-manifests",
				pattern+".crd.yaml"))
			if len(paths) != 1 {
				return fmt.Errorf("OpenShift's module has %d CRDs that match %s", len(paths), pattern)
			}
			if err := lab.ApplyFile(ctx, cluster, paths[0]); err != nil {
				return err
			}
		}
	}
	return lab.Await(ctx, time.Minute, func() error { return lab.Apply(ctx, cluster, Networks) })
}

// Example returns the path of one of the operator's examples.
func Example(name string) string { return lab.Path("operators", Name, "examples", name) }

// Pods returns those of Agent or Controller, in any namespace.
func Pods(ctx context.Context, cluster client.Reader, component string) ([]corev1.Pod, error) {
	var list corev1.PodList
	err := cluster.List(ctx, &list, client.MatchingLabels{"component": component})
	return list.Items, err
}

// IsReady is false for a pod that is being deleted.
func IsReady(pod corev1.Pod) bool {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
		}
	}
	return false
}

// Files returns the contents of antrea-config in System.
func Files(ctx context.Context, cluster client.Reader) (map[string]string, error) {
	var files corev1.ConfigMap
	err := cluster.Get(ctx, client.ObjectKey{Namespace: System, Name: "antrea-config"}, &files)
	return files.Data, err
}
