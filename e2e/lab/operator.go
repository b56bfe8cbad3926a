package lab

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Operator is an installed chart. The pod of its Deployment runs nothing; Start runs the binary in its place.
type Operator struct {
	Cluster *Cluster
	// Name is the name of the release and its Deployment.
	Name      string
	Namespace string
	// Process is the most recently started process.
	*Process

	binary         string
	values         Values
	serviceAccount string
	token          string
	container      corev1.Container
	// kubeconfigSuffix gives each copy from Intercepted a kubeconfig file of its own.
	kubeconfigSuffix string
}

// Binary returns the path of the operator's binary.
func (o *Operator) Binary() string { return o.binary }

func (o *Operator) kubeconfig() string {
	return filepath.Join(o.Cluster.dir, o.Name+o.kubeconfigSuffix+".kubeconfig")
}

// Command returns a command that runs the binary as kubectl exec would: with the pod's environment and service
// account, and without the caller's environment.
func (o *Operator) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(o.binary, args...)
	cmd.Env = []string{"HOME=" + o.Cluster.dir, "KUBECONFIG=" + o.kubeconfig(), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	for _, variable := range o.container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	return cmd
}

// Start kills the running process, if there is one, and starts another with the pod's arguments followed by args.
// Probes and metrics are off unless args give them an address, and metrics use plain HTTP.
func (o *Operator) Start(ctx context.Context, args ...string) error {
	return o.StartWith(ctx, nil, args...)
}

// StartWith is Start with some variables added or replaced.
func (o *Operator) StartWith(ctx context.Context, environment []string, args ...string) error {
	if o.Process != nil {
		if err := o.Kill(); err != nil {
			return err
		}
	}
	// The lease's holder is known to be dead, so the new process need not wait for the lease to expire.
	if err := o.Cluster.DeleteAllOf(ctx, &coordinationv1.Lease{}, client.InNamespace(o.Namespace)); err != nil {
		return err
	}
	cmd := o.PodCommand(args...)
	cmd.Env = append(cmd.Env, environment...)
	return o.Launch(cmd)
}

// PodCommand returns the command that Start runs. Launching it beside a running process adds a replica.
func (o *Operator) PodCommand(args ...string) *exec.Cmd {
	podArgs := slices.Clone(o.container.Args)
	for i, arg := range podArgs {
		podArgs[i] = strings.ReplaceAll(arg, "$$", "$")
	}
	noListeners := []string{"--health-probe-bind-address=0", "--metrics-bind-address=0", "--metrics-secure=false"}
	return o.Command(slices.Concat(podArgs, noListeners, args)...)
}

// Launch starts a command from Command or PodCommand as it is, and leaves any running process alone.
func (o *Operator) Launch(cmd *exec.Cmd) (err error) {
	o.Process, err = o.Cluster.lab.start(fmt.Sprintf("%s-%s", o.Cluster.Name, o.Name), cmd)
	return err
}
