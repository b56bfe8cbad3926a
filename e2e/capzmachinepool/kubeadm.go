package capzmachinepool

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/lab"
)

var (
	kubeadmControlPlane   = schema.GroupVersionKind{Group: "controlplane.cluster.x-k8s.io", Version: "v1beta1", Kind: "KubeadmControlPlane"}
	kubeadmConfig         = schema.GroupVersionKind{Group: "bootstrap.cluster.x-k8s.io", Version: "v1beta1", Kind: "KubeadmConfig"}
	kubeadmConfigTemplate = kubeadmConfig.GroupVersion().WithKind("KubeadmConfigTemplate")
	// otherCluster is the infrastructure of some provider that is neither this one nor CAPZ.
	otherCluster = schema.GroupVersionKind{Group: "infrastructure.cluster.x-k8s.io", Version: "v1beta1", Kind: "OtherCluster"}
)

// playKubeadm stands in for the kubeadm control plane and bootstrap providers, and for that of otherCluster.
func (w *Environment) playKubeadm(ctx context.Context) error {
	if err := installStandIns(ctx, w.Management, []string{"v1beta1", "v1beta2"}, kubeadmControlPlane, kubeadmConfig, kubeadmConfigTemplate, otherCluster); err != nil {
		return err
	}
	return w.Management.RunControllers(ctx, func(mgr manager.Manager) error {
		return errors.Join(w.play(mgr, kubeadmControlPlane, w.provideControlPlane), w.play(mgr, kubeadmConfig, w.provideBootstrapData),
			w.play(mgr, otherCluster, func(context.Context, *unstructured.Unstructured, string) (string, error) {
				return `{"ready":true}`, nil
			}))
	})
}

// provideControlPlane calls it externally managed, because Cluster API drains no node of a cluster that has neither that nor a control plane Machine.
func (w *Environment) provideControlPlane(ctx context.Context, plane *unstructured.Unstructured, clusterName string) (string, error) {
	server, err := url.Parse(w.Workload.Config.Host)
	if err != nil {
		return "", err
	}
	version, _, _ := unstructured.NestedString(plane.Object, "spec", "version")
	return fmt.Sprintf(`{"ready":true,"initialized":true,"externalManagedControlPlane":true,"version":%q}`, version), errors.Join(
		w.AddKubeconfig(ctx, plane.GetNamespace(), clusterName),
		w.Management.Patch(ctx, plane, lab.MergePatch(fmt.Sprintf(`{"spec":{"controlPlaneEndpoint":{"host":%q,"port":%s}}}`, server.Hostname(), server.Port()))))
}

// provideBootstrapData waits, as the real provider does, for the Secrets that the files come from.
func (w *Environment) provideBootstrapData(ctx context.Context, config *unstructured.Unstructured, clusterName string) (string, error) {
	data := []byte("#cloud-config\n")
	files, _, _ := unstructured.NestedSlice(config.Object, "spec", "files")
	for _, file := range files {
		source, found, _ := unstructured.NestedStringMap(file.(map[string]any), "contentFrom", "secret")
		if !found {
			continue
		}
		var secret corev1.Secret
		if err := w.Management.Get(ctx, client.ObjectKey{Namespace: config.GetNamespace(), Name: source["name"]}, &secret); err != nil {
			return "", err
		}
		if len(secret.Data[source["key"]]) == 0 {
			return "", fmt.Errorf("the Secret %s has no key %s", secret.Name, source["key"])
		}
		data = fmt.Appendf(data, "# %q\n", secret.Data[source["key"]])
	}
	return fmt.Sprintf(`{"ready":true,"dataSecretName":%q}`, config.GetName()), w.SetBootstrapData(ctx, config.GetNamespace(), clusterName, config.GetName(), string(data))
}

// AddKubeconfig makes the Secret through which Cluster API reaches a Cluster: an administrator's kubeconfig of Workload.
func (w *Environment) AddKubeconfig(ctx context.Context, namespace, clusterName string) error {
	kubeconfig, err := os.ReadFile(w.Workload.Kubeconfig())
	if err != nil {
		return err
	}
	return w.setSecret(ctx, namespace, clusterName, clusterName+"-kubeconfig", kubeconfig)
}

// SetBootstrapData makes or rotates a bootstrap Secret.
func (w *Environment) SetBootstrapData(ctx context.Context, namespace, clusterName, name, data string) error {
	return w.setSecret(ctx, namespace, clusterName, name, []byte(data))
}

func (w *Environment) setSecret(ctx context.Context, namespace, clusterName, name string, value []byte) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: clusterName}},
		Type:       clusterv1.ClusterSecretType, Data: map[string][]byte{"value": value},
	}
	err := w.Management.Create(ctx, secret)
	if err != nil && client.IgnoreAlreadyExists(err) == nil {
		return w.Management.Patch(ctx, secret, client.Merge)
	}
	return err
}
