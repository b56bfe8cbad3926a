// Package solokubeclients sets up a cluster in the lab, for the suite, benchmarks and demo of solo-kube-clients.
package solokubeclients

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Name is that of the binary and the chart.
const Name = "solo-kube-clients"

// Environment is one cluster and the binary.
type Environment struct {
	Cluster *lab.Cluster
	Binary  string
}

// NewEnvironment builds the binary and starts the cluster. It installs nothing.
func NewEnvironment(ctx context.Context, l *lab.Lab) (*Environment, error) {
	binary, err := l.Build(ctx, Name)
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)))
	clusters, err := l.StartClusters(ctx, scheme, lab.ClusterSpec{Name: "solo"})
	if err != nil {
		return nil, err
	}
	return &Environment{Cluster: clusters[0], Binary: binary}, nil
}

// Command returns the binary as the cluster's administrator would run it.
func (e *Environment) Command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, e.Binary, args...)
	cmd.Env = []string{"KUBECONFIG=" + e.Cluster.Kubeconfig(), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	return cmd
}

// Result is how a command ended. Code is -1 if it did not start, or was killed.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Capture runs a command to its end.
func Capture(cmd *exec.Cmd, stdin string) Result {
	var stdout, stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Code: -1, Stderr: err.Error()}
	}
	return Result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// Example returns the path of one of the examples.
func Example(elements ...string) string {
	return lab.Path(append([]string{"operators", Name, "examples"}, elements...)...)
}
