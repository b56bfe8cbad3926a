// Package identity finds this cluster's id and that of its clusterset.
package identity

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/reconcile"
	aboutv1alpha1 "github.com/microoperators/microoperators/operators/mcs-cloudmap/api/about/v1alpha1"
	aboutv1beta1 "github.com/microoperators/microoperators/operators/mcs-cloudmap/api/about/v1beta1"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// The ClusterProperty objects that KEP-2149 reserves for the two ids.
const (
	clusterProperty    = "cluster.clusterset.k8s.io"
	clusterSetProperty = "clusterset.k8s.io"

	reasonNoClusterID = "NoClusterID"
)

// +kubebuilder:rbac:groups=about.k8s.io,resources=clusterproperties,resourceNames=cluster.clusterset.k8s.io;clusterset.k8s.io,verbs=get

// Identify completes the given ids from ClusterProperty objects. The reader should be uncached, since their CRD is
// optional.
func Identify(ctx context.Context, reader client.Reader, given model.Identity) (record.Member, error) {
	member := record.Member{Identity: given}
	var err error
	if member.Cluster == "" {
		member.Cluster, err = readProperty(ctx, reader, clusterProperty)
		if err != nil {
			return member, err
		}
	}
	if member.ClusterSet == "" {
		member.ClusterSet, err = readProperty(ctx, reader, clusterSetProperty)
		if err != nil {
			return member, err
		}
	}
	const remedy = "set the chart value %s (flag --%s), or create the ClusterProperty %s"
	switch {
	case member.Cluster == "" && member.ClusterSet == "":
		return member, reconcile.NeedsUser(reasonNoClusterID,
			"no cluster id and no clusterset id: set the chart values clusterID and clusterSetID "+
				"(flags --cluster-id and --clusterset-id), or create the ClusterProperty objects %s and %s",
			clusterProperty, clusterSetProperty)
	case member.Cluster == "":
		return member, reconcile.NeedsUser(reasonNoClusterID,
			"no cluster id: "+remedy, "clusterID", "cluster-id", clusterProperty)
	case member.ClusterSet == "":
		return member, reconcile.NeedsUser(reasonNoClusterID,
			"no clusterset id: "+remedy, "clusterSetID", "clusterset-id", clusterSetProperty)
	}
	if err := cmp.Or(model.ValidateCluster(member.Cluster), model.ValidateClusterSet(member.ClusterSet)); err != nil {
		return member, reconcile.NeedsUser(reasonNoClusterID, "%w", err)
	}
	member.UID, err = ClusterUID(ctx, reader)
	return member, err
}

// ClusterUID returns what tells this cluster from another that was given the same id.
func ClusterUID(ctx context.Context, reader client.Reader) (string, error) {
	var system corev1.Namespace
	if err := reader.Get(ctx, model.Key{Name: metav1.NamespaceSystem}, &system); err != nil {
		return "", fmt.Errorf("reading the namespace kube-system: %w", err)
	}
	return string(system.UID), nil
}

// readProperty returns "" for a property that is absent. The AWS controller's CRD serves only v1alpha1.
func readProperty(ctx context.Context, reader client.Reader, name string) (string, error) {
	var beta aboutv1beta1.ClusterProperty
	var alpha aboutv1alpha1.ClusterProperty
	err := reader.Get(ctx, model.Key{Name: name}, &beta)
	if meta.IsNoMatchError(err) {
		err = reader.Get(ctx, model.Key{Name: name}, &alpha)
	}
	if client.IgnoreNotFound(err) != nil && !meta.IsNoMatchError(err) {
		return "", fmt.Errorf("reading the ClusterProperty %s: %w", name, err)
	}
	return cmp.Or(beta.Spec.Value, alpha.Spec.Value), nil
}
