package capzmachinepool

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/microoperators/microoperators/e2e/lab"
)

var (
	kubeadmControlPlane = schema.GroupVersionKind{
		Group:   "controlplane.cluster.x-k8s.io",
		Version: "v1beta1",
		Kind:    "KubeadmControlPlane",
	}
	kubeadmConfig = schema.GroupVersionKind{
		Group:   "bootstrap.cluster.x-k8s.io",
		Version: "v1beta1",
		Kind:    "KubeadmConfig",
	}
	kubeadmConfigTemplate = kubeadmConfig.GroupVersion().WithKind("KubeadmConfigTemplate")
	// otherCluster is the infrastructure of some provider that is neither this one nor CAPZ.
	otherCluster = schema.GroupVersionKind{
		Group:   "infrastructure.cluster.x-k8s.io",
		Version: "v1beta1",
		Kind:    "OtherCluster",
	}
)

// KubeadmCRDs returns stand-ins for the CRDs of the kubeadm providers, and of another infrastructure provider.
func KubeadmCRDs() []*apiextensionsv1.CustomResourceDefinition {
	kinds := []schema.GroupVersionKind{kubeadmControlPlane, kubeadmConfig, kubeadmConfigTemplate, otherCluster}
	return SchemalessCRDs([]string{"v1beta1", "v1beta2"}, kinds)
}

// SetupKubeadm adds the stand-in controllers for KubeadmCRDs to a manager.
func (f *Fixture) SetupKubeadm(mgr manager.Manager) error {
	alwaysReady := func(context.Context, *unstructured.Unstructured, string) (string, error) {
		return `{"ready":true}`, nil
	}
	return errors.Join(
		f.addProvider(mgr, kubeadmControlPlane, f.provideControlPlane),
		f.addProvider(mgr, kubeadmConfig, f.provideBootstrapData),
		f.addProvider(mgr, otherCluster, alwaysReady),
	)
}

// provideControlPlane reports the control plane as externally managed. Cluster API drains no Node of a cluster that has
// neither such a control plane nor a control plane Machine.
func (f *Fixture) provideControlPlane(
	ctx context.Context, plane *unstructured.Unstructured, clusterName string,
) (string, error) {
	server, err := url.Parse(f.WorkloadURL)
	if err != nil {
		return "", err
	}
	err = f.AddKubeconfig(ctx, plane.GetNamespace(), clusterName)
	if err != nil {
		return "", err
	}
	endpoint := fmt.Sprintf(`{"spec":{"controlPlaneEndpoint":{"host":%q,"port":%s}}}`, server.Hostname(), server.Port())
	err = f.Client.Patch(ctx, plane, lab.MergePatch(endpoint))
	version, _, _ := unstructured.NestedString(plane.Object, "spec", "version")
	return fmt.Sprintf(`{"ready":true,"initialized":true,"externalManagedControlPlane":true,"version":%q}`, version), err
}

// provideBootstrapData waits, as the real provider does, for the Secrets that the files come from.
func (f *Fixture) provideBootstrapData(
	ctx context.Context, config *unstructured.Unstructured, clusterName string,
) (string, error) {
	data := []byte("#cloud-config\n")
	files, _, _ := unstructured.NestedSlice(config.Object, "spec", "files")
	for _, file := range files {
		source, found, _ := unstructured.NestedStringMap(file.(map[string]any), "contentFrom", "secret")
		if !found {
			continue
		}
		var secret corev1.Secret
		if err := f.Client.Get(
			ctx, client.ObjectKey{Namespace: config.GetNamespace(), Name: source["name"]}, &secret,
		); err != nil {
			return "", err
		}
		if len(secret.Data[source["key"]]) == 0 {
			return "", fmt.Errorf("the Secret %s has no key %s", secret.Name, source["key"])
		}
		data = fmt.Appendf(data, "# %q\n", secret.Data[source["key"]])
	}
	err := f.SetBootstrapData(ctx, config.GetNamespace(), clusterName, config.GetName(), string(data))
	return fmt.Sprintf(`{"ready":true,"dataSecretName":%q}`, config.GetName()), err
}

// AddKubeconfig creates the Secret through which Cluster API reaches a Cluster.
func (f *Fixture) AddKubeconfig(ctx context.Context, namespace, clusterName string) error {
	return f.setSecret(ctx, namespace, clusterName, clusterName+"-kubeconfig", f.WorkloadKubeconfig)
}

// SetBootstrapData makes or rotates a bootstrap Secret.
func (f *Fixture) SetBootstrapData(ctx context.Context, namespace, clusterName, name, data string) error {
	return f.setSecret(ctx, namespace, clusterName, name, []byte(data))
}

func (f *Fixture) setSecret(ctx context.Context, namespace, clusterName, name string, value []byte) error {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace,
			Name:      name,
			Labels:    map[string]string{clusterv1.ClusterNameLabel: clusterName},
		},
		Type: clusterv1.ClusterSecretType,
		Data: map[string][]byte{"value": value},
	}
	err := f.Client.Create(ctx, secret)
	if err != nil && client.IgnoreAlreadyExists(err) == nil {
		return f.Client.Patch(ctx, secret, client.Merge)
	}
	return err
}
