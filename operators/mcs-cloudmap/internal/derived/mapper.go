package derived

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// ImportsOfService maps a Service to the import that owns it or, if none does, to the exported key that needs its name.
func ImportsOfService(exportedKeys func() []model.Key) mapper.Mapper[*corev1.Service] {
	return func(_ context.Context, service *corev1.Service) ([]model.Key, error) {
		return importsOf(service, service.Name, exportedKeys), nil
	}
}

// ImportsOfSlice is ImportsOfService for an EndpointSlice.
func ImportsOfSlice(exportedKeys func() []model.Key) mapper.Mapper[*discoveryv1.EndpointSlice] {
	return func(_ context.Context, slice *discoveryv1.EndpointSlice) ([]model.Key, error) {
		return importsOf(slice, serviceNameOfSlice(slice), exportedKeys), nil
	}
}

func importsOf(child client.Object, serviceName string, exportedKeys func() []model.Key) []model.Key {
	if owner := OwningImport(child); owner != "" {
		return []model.Key{{Namespace: child.GetNamespace(), Name: owner}}
	}
	if !strings.HasPrefix(serviceName, namePrefix) {
		return nil
	}
	return slices.DeleteFunc(exportedKeys(), func(key model.Key) bool {
		return key.Namespace != child.GetNamespace() || ServiceName(key.Namespace, key.Name) != serviceName
	})
}
