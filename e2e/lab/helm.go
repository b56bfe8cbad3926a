package lab

import (
	"bytes"
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Values are a chart's values.
type Values map[string]any

// Helm returns a Helm command that keeps its files in dir, and knows of no cluster but what its arguments name.
func Helm(ctx context.Context, dir string, args ...string) (*exec.Cmd, error) {
	return isolatedCommand(ctx, dir, "helm", args...)
}

// KubectlCommand returns the real kubectl, as the cluster's administrator.
func (c *Cluster) KubectlCommand(ctx context.Context, args ...string) (*exec.Cmd, error) {
	return isolatedCommand(ctx, c.dir, "kubectl", append([]string{"--kubeconfig", c.Kubeconfig()}, args...)...)
}

// Kubectl runs kubectl as the cluster's administrator, and returns its output.
func (c *Cluster) Kubectl(ctx context.Context, stdin string, args ...string) (string, error) {
	cmd, err := c.KubectlCommand(ctx, args...)
	if err != nil {
		return "", err
	}
	cmd.Stdin = strings.NewReader(stdin)
	return Run(cmd)
}

func isolatedCommand(ctx context.Context, home, program string, args ...string) (*exec.Cmd, error) {
	paths, err := Programs(ctx, program)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, paths[0], args...)
	cmd.Env = []string{"HOME=" + home}
	return cmd, nil
}

// Release returns a Helm release of an operator's chart, without installing it.
// The binary comes from Build, and the name must contain the operator's name.
func (c *Cluster) Release(binary, name string) *Operator {
	return &Operator{Cluster: c, Name: name, Namespace: name + "-system", binary: binary}
}

// Install installs or upgrades the release that has the operator's own name.
func (c *Cluster) Install(ctx context.Context, binary string, values Values, helmFlags ...string) (*Operator, error) {
	o := c.Release(binary, filepath.Base(binary))
	return o, o.Upgrade(ctx, values, helmFlags...)
}

// Upgrade installs the release with the real Helm, or replaces its values. They take effect at the next Start.
func (o *Operator) Upgrade(ctx context.Context, values Values, helmFlags ...string) error {
	o.values = values
	flags := []string{
		"--install", "--kubeconfig", o.Cluster.Kubeconfig(), "--create-namespace", "--reset-values", "--wait",
	}
	if _, err := o.helm(ctx, "upgrade", values, append(flags, helmFlags...)...); err != nil {
		return err
	}
	return o.ReadDeployment(ctx)
}

// ApplyTemplate installs the release with helm template and kubectl apply, so the chart cannot look up objects.
func (o *Operator) ApplyTemplate(ctx context.Context, values Values) error {
	manifests, err := o.helm(ctx, "template", values)
	if err != nil {
		return err
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}
	if err := o.Cluster.Create(ctx, namespace); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if _, err := o.Cluster.Kubectl(ctx, manifests, "apply", "-f", "-"); err != nil {
		return err
	}
	return o.ReadDeployment(ctx)
}

func (o *Operator) helm(ctx context.Context, verb string, values Values, flags ...string) (string, error) {
	encoded, err := json.Marshal(values)
	if err != nil {
		return "", err
	}
	chart := o.Cluster.lab.chartOf(o.binary)
	helm, err := Helm(ctx, o.Cluster.dir, verb, o.Name, chart, "--namespace", o.Namespace, "--values", "-")
	if err != nil {
		return "", err
	}
	helm.Args = append(helm.Args, flags...)
	helm.Stdin = bytes.NewReader(encoded)
	return Output(helm)
}

// ReadDeployment reads what Start needs from an installed release: the container and a service account token.
func (o *Operator) ReadDeployment(ctx context.Context) error {
	c := o.Cluster
	var deployment appsv1.Deployment
	if err := c.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: o.Name}, &deployment); err != nil {
		return err
	}
	o.serviceAccount = deployment.Spec.Template.Spec.ServiceAccountName
	o.container = deployment.Spec.Template.Spec.Containers[0]

	var err error
	if o.token, err = c.Token(ctx, o.Namespace, o.serviceAccount, 30*24*time.Hour); err != nil {
		return err
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = o.token
	return writeKubeconfig(o.kubeconfig(), o.Namespace, map[string]*rest.Config{c.Name: config})
}

// Token returns a new token of a service account. The API server gives none for less than ten minutes.
func (c *Cluster) Token(ctx context.Context, namespace, serviceAccount string, lifetime time.Duration) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: serviceAccount}}
	token := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(lifetime.Seconds()))},
	}
	err := c.SubResource("token").Create(ctx, account, token)
	return token.Status.Token, err
}
