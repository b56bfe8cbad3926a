package site

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// +kubebuilder:rbac:groups=config.openshift.io,resources=infrastructures,resourceNames=cluster,verbs=get
// +kubebuilder:rbac:groups="",resources=configmaps,resourceNames=cloud-provider-config,verbs=get

// AddToScheme registers the type that Find reads on OpenShift.
func AddToScheme(scheme *runtime.Scheme) error { return configv1.Install(scheme) }

// fromOpenShift returns no settings on any other cluster.
// The network is in the gce.conf that the Infrastructure points to.
func fromOpenShift(ctx context.Context, cluster client.Reader) (Settings, error) {
	var infrastructure configv1.Infrastructure
	err := cluster.Get(ctx, client.ObjectKey{Name: "cluster"}, &infrastructure)
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return Settings{}, nil
	}
	if err != nil {
		return Settings{}, fmt.Errorf("reading OpenShift's Infrastructure: %w", err)
	}
	platform := infrastructure.Status.PlatformStatus
	if platform == nil || platform.GCP == nil {
		return Settings{}, nil
	}
	settings := Settings{Project: platform.GCP.ProjectID, Region: platform.GCP.Region}

	reference := infrastructure.Spec.CloudConfig
	if reference.Name == "" {
		return settings, nil
	}
	key := client.ObjectKey{Namespace: "openshift-config", Name: reference.Name}
	var config corev1.ConfigMap
	if err := cluster.Get(ctx, key, &config); err != nil {
		return Settings{}, fmt.Errorf("reading OpenShift's cloud configuration %s: %w", key, err)
	}
	file, err := ParseConfig([]byte(config.Data[reference.Key]))
	if err != nil {
		return Settings{}, fmt.Errorf("OpenShift's cloud configuration %s: %w", key, err)
	}
	return settings.or(file), nil
}
