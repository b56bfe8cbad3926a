package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Values are a chart's values.
type Values map[string]any

// Operator is an installed chart. The pod of its Deployment runs nothing; Start runs the binary in its place.
type Operator struct {
	Cluster *Cluster
	// Name is that of the operator, its chart and its release.
	Name      string
	Namespace string
	// Process is the one that Start started last.
	*Process

	binary         string
	serviceAccount string
	container      corev1.Container
}

// Helm returns a Helm command that keeps its files in dir, and knows of no cluster but what its arguments name.
func Helm(ctx context.Context, dir string, args ...string) (*exec.Cmd, error) {
	paths, err := Programs(ctx, "helm")
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, paths[0], args...)
	cmd.Env = []string{"HOME=" + dir}
	return cmd, nil
}

// Install installs or upgrades the chart of the operator that Build returned, with the real Helm.
func (c *Cluster) Install(ctx context.Context, binary string, values Values, helmFlags ...string) (*Operator, error) {
	name := filepath.Base(binary)
	o := &Operator{Cluster: c, Name: name, Namespace: name + "-system", binary: binary}
	return o, o.Upgrade(ctx, values, helmFlags...)
}

// Upgrade replaces the chart's values. They take effect at the next Start.
func (o *Operator) Upgrade(ctx context.Context, values Values, helmFlags ...string) error {
	c := o.Cluster
	encoded, err := json.Marshal(values)
	if err != nil {
		return err
	}
	helm, err := Helm(ctx, c.dir, "upgrade", "--install", o.Name, Path("charts", o.Name), "--kubeconfig", c.Kubeconfig(),
		"--namespace", o.Namespace, "--create-namespace", "--reset-values", "--values", "-", "--wait")
	if err != nil {
		return err
	}
	helm.Args, helm.Stdin = append(helm.Args, helmFlags...), strings.NewReader(string(encoded))
	if _, err := Run(helm); err != nil {
		return err
	}
	var deployment appsv1.Deployment
	if err := c.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: o.Name}, &deployment); err != nil {
		return err
	}
	o.serviceAccount, o.container = deployment.Spec.Template.Spec.ServiceAccountName, deployment.Spec.Template.Spec.Containers[0]

	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.serviceAccount}}
	token := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64((30 * 24 * time.Hour).Seconds()))}}
	if err := c.SubResource("token").Create(ctx, account, token); err != nil {
		return err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = token.Status.Token
	return writeKubeconfig(o.kubeconfig(), o.Namespace, map[string]*rest.Config{c.Name: config})
}

// Binary returns the path of the operator's binary.
func (o *Operator) Binary() string { return o.binary }

func (o *Operator) kubeconfig() string { return filepath.Join(o.Cluster.dir, o.Name+".kubeconfig") }

// Command returns the binary as kubectl exec would run it: with the pod's environment and service account, and nothing of the caller's.
func (o *Operator) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(o.binary, args...)
	cmd.Env = []string{"HOME=" + o.Cluster.dir, "KUBECONFIG=" + o.kubeconfig(), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	for _, variable := range o.container.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	return cmd
}

// Start kills the running process, if there is one, and starts another with the pod's arguments and then these.
// It serves probes and metrics only where they say to.
func (o *Operator) Start(ctx context.Context, args ...string) error {
	return o.StartWith(ctx, nil, args...)
}

// StartWith is Start with some variables added or replaced.
func (o *Operator) StartWith(ctx context.Context, environment []string, args ...string) (err error) {
	if o.Process != nil {
		if err := o.Kill(); err != nil {
			return err
		}
	}
	// Its holder is known to be dead, so there is no need to wait for it to expire.
	if err := o.Cluster.Delete(ctx, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: o.Name}}); client.IgnoreNotFound(err) != nil {
		return err
	}
	podArgs := slices.Clone(o.container.Args)
	for i, arg := range podArgs {
		podArgs[i] = strings.ReplaceAll(arg, "$$", "$")
	}
	cmd := o.Command(slices.Concat(podArgs, []string{"--health-probe-bind-address=0", "--metrics-bind-address=0"}, args)...)
	cmd.Env = append(cmd.Env, environment...)
	o.Process, err = o.Cluster.lab.start(fmt.Sprintf("%s-%s", o.Cluster.Name, o.Name), cmd)
	return err
}
