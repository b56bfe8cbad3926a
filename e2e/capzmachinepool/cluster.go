package capzmachinepool

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/e2e/lab"
	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
)

// The names of what AddNamespace and AddCluster make in a namespace.
const (
	Identity        = "azure"
	BootstrapSecret = "bootstrap"
)

// TemplateVariables returns those that the operator's templates and CAPZ's need for a Cluster. Its namespace and its
// resource group have its name too.
func TemplateVariables(clusterName string) Variables {
	return Variables{
		"CLUSTER_NAME":                           clusterName,
		"NAMESPACE":                              clusterName,
		"KUBERNETES_VERSION":                     Version,
		"CLUSTER_IDENTITY_NAME":                  Identity,
		"AZURE_LOCATION":                         Location,
		"AZURE_SUBSCRIPTION_ID":                  Subscription,
		"AZURE_TENANT_ID":                        Tenant,
		"AZURE_CLIENT_ID":                        ClientID,
		"AZURE_CLIENT_ID_USER_ASSIGNED_IDENTITY": ClientID,
		"AZURE_NODE_MACHINE_TYPE":                Size,
		"AZURE_CONTROL_PLANE_MACHINE_TYPE":       Size,
		"AZURE_VNET_NAME":                        Network,
		"AZURE_SUBNET_NAME":                      Subnet,
	}
}

// AddNamespace makes one in Management, with a workload identity named Identity that any namespace may use.
func (f *Fixture) AddNamespace(ctx context.Context, name string) error {
	err := f.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	return client.IgnoreAlreadyExists(f.Client.Create(ctx, &infrav1.AzureClusterIdentity{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: Identity},
		Spec: infrav1.AzureClusterIdentitySpec{
			Type:              infrav1.WorkloadIdentity,
			TenantID:          Tenant,
			ClientID:          ClientID,
			AllowedNamespaces: &infrav1.AllowedNamespaces{},
		},
	}))
}

// Cluster is a self-managed one. Its namespace and its resource group have its name.
type Cluster struct {
	*clusterv1.Cluster
	fixture *Fixture
}

// AddCluster makes a Cluster that Cluster API has reached, and all that its pools need: AddNamespace, AddNetwork, an
// AzureNetwork named Network, and BootstrapSecret.
func (f *Fixture) AddCluster(ctx context.Context, name string) (Cluster, error) {
	f.AddNetwork(name)
	namespaceErr := f.AddNamespace(ctx, name)
	bootstrapErr := f.SetBootstrapData(ctx, name, name, BootstrapSecret, "#cloud-config\n")
	networkErr := f.AddAzureNetwork(ctx, name)
	if err := errors.Join(namespaceErr, bootstrapErr, networkErr); err != nil {
		return Cluster{}, err
	}
	cluster, err := f.AddBareCluster(ctx, name, name)
	return Cluster{cluster, f}, err
}

// AddAzureNetwork describes what AddNetwork makes, in the namespace that has the resource group's name.
func (f *Fixture) AddAzureNetwork(ctx context.Context, name string) error {
	return f.Client.Create(ctx, &infrav1.AzureNetwork{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: Network},
		Spec: infrav1.AzureNetworkSpec{
			SubscriptionID: Subscription,
			ResourceGroup:  infrav1.ResourceName(name),
			IdentityRef:    infrav1.IdentityReference{Name: Identity},
			NetworkSpec: infrav1.NetworkSpec{
				VNet:    infrav1.VNet{Name: Network},
				Subnets: []infrav1.Subnet{{Name: Subnet, Role: "node"}},
			},
		},
	})
}

// AddBareCluster makes only the Cluster, its stand-in infrastructure and control plane, and its kubeconfig, in a
// namespace that exists. It waits until the Cluster is Available.
func (f *Fixture) AddBareCluster(ctx context.Context, namespace, name string) (*clusterv1.Cluster, error) {
	plane := Object(kubeadmControlPlane, namespace, name)
	plane.Object["spec"] = map[string]any{"version": Version}
	cluster := &clusterv1.Cluster{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: clusterv1.ClusterSpec{
			ControlPlaneRef: reference(kubeadmControlPlane, name), InfrastructureRef: reference(otherCluster, name),
		},
	}
	// The kubeconfig comes first, because Cluster API waits 30 s after it has failed to connect.
	err := f.AddKubeconfig(ctx, namespace, name)
	if err != nil {
		return nil, err
	}
	for _, object := range []client.Object{plane, Object(otherCluster, namespace, name), cluster} {
		err := f.Client.Create(ctx, object)
		if err != nil {
			return nil, err
		}
	}
	return cluster, lab.Await(ctx, 2*time.Minute, func() error {
		if err := f.Client.Get(ctx, client.ObjectKeyFromObject(cluster), cluster); err != nil {
			return err
		}
		for _, wanted := range []string{clusterv1.ClusterControlPlaneInitializedCondition,
			clusterv1.ClusterAvailableCondition} {
			if !meta.IsStatusConditionTrue(cluster.Status.Conditions, wanted) {
				return fmt.Errorf("the Cluster %s lacks %s: %v", name, wanted, cluster.Status.Conditions)
			}
		}
		return nil
	})
}
