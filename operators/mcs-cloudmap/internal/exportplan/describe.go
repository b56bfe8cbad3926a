package exportplan

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// Describe returns what a cluster offers through an export. The service is nil if there is none.
//
// An error that needs the user says why the export is invalid.
// An error of class Wait means that the slices are out of date, and that nothing should be written yet.
func Describe(
	cluster string, export *mcs.ServiceExport, service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice,
) (*model.Export, error) {
	switch {
	case service == nil:
		return nil, reconcile.NeedsUser(string(mcs.ServiceExportReasonNoService),
			"there is no Service %s/%s: create it, or delete this export", export.Namespace, export.Name)
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, reconcile.NeedsUser(string(mcs.ServiceExportReasonInvalidServiceType),
			"a Service of type ExternalName cannot be exported: delete this export")
	}
	for _, slice := range endpointSlices {
		if hasOutdatedPort(slice, service) {
			return nil, reconcile.Wait(time.Second, string(mcs.ServiceExportReasonPending),
				"waiting for the EndpointSlices to follow the Service's ports")
		}
	}
	return &model.Export{
		Cluster:   cluster,
		Created:   export.CreationTimestamp.Time,
		Spec:      specOf(export, service),
		Endpoints: endpointsOf(service, endpointSlices),
	}, nil
}

// hasOutdatedPort reports whether Kubernetes has yet to rename a slice's port.
// Exporting such a slice would withdraw that port's endpoints for a moment.
func hasOutdatedPort(slice *discoveryv1.EndpointSlice, service *corev1.Service) bool {
	managed := slice.Labels[discoveryv1.LabelManagedBy] == "endpointslice-controller.k8s.io"
	if !managed || len(service.Spec.Selector) == 0 || len(slice.Endpoints) == 0 {
		return false
	}
	return slices.ContainsFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
		return servicePortFor(service, port) == nil
	})
}

func servicePortFor(service *corev1.Service, port discoveryv1.EndpointPort) *corev1.ServicePort {
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool {
		return p.Name == ptr.Deref(port.Name, "") && p.Protocol == ptr.Deref(port.Protocol, corev1.ProtocolTCP)
	})
	if i < 0 {
		return nil
	}
	return &service.Spec.Ports[i]
}

func specOf(export *mcs.ServiceExport, service *corev1.Service) model.Spec {
	spec := model.Spec{
		Type:                  mcs.ClusterSetIP,
		IPFamilies:            service.Spec.IPFamilies,
		SessionAffinity:       service.Spec.SessionAffinity,
		InternalTrafficPolicy: ptr.Deref(service.Spec.InternalTrafficPolicy, ""),
		TrafficDistribution:   ptr.Deref(service.Spec.TrafficDistribution, ""),
		Labels:                export.Spec.ExportedLabels,
		Annotations:           export.Spec.ExportedAnnotations,
	}
	if service.Spec.ClusterIP == corev1.ClusterIPNone {
		spec.Type = mcs.Headless
	}
	if config := service.Spec.SessionAffinityConfig; config != nil && config.ClientIP != nil {
		spec.AffinitySeconds = ptr.Deref(config.ClientIP.TimeoutSeconds, 0)
	}
	for _, port := range service.Spec.Ports {
		spec.Ports = append(spec.Ports, ServicePortToPort(port))
	}
	return spec
}

// ServicePortToPort returns the part of a Service's port that is exported.
func ServicePortToPort(port corev1.ServicePort) model.Port {
	return model.Port{
		Name:        port.Name,
		Protocol:    port.Protocol,
		Port:        port.Port,
		AppProtocol: ptr.Deref(port.AppProtocol, ""),
	}
}

// endpointsOf returns one endpoint for each address and port. Where two slices hold the same one, the ready copy wins.
func endpointsOf(service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) []model.Endpoint {
	var endpoints []model.Endpoint
	for _, slice := range endpointSlices {
		for _, source := range slice.Endpoints {
			endpoints = append(endpoints, endpointPerPort(service, source, slice.Ports)...)
		}
	}
	slices.SortFunc(endpoints, func(a, b model.Endpoint) int {
		return cmp.Or(
			compareTargets(a, b),
			trueFirst(a.Ready, b.Ready), trueFirst(a.Serving, b.Serving), trueFirst(b.Terminating, a.Terminating),
			cmp.Compare(a.Hostname, b.Hostname), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Zone, b.Zone),
		)
	})
	return slices.CompactFunc(endpoints, func(a, b model.Endpoint) bool { return compareTargets(a, b) == 0 })
}

// endpointPerPort returns nothing for an address that no other cluster could dial.
func endpointPerPort(
	service *corev1.Service, source discoveryv1.Endpoint, ports []discoveryv1.EndpointPort,
) []model.Endpoint {
	// Kubernetes gives no meaning to a second address.
	address, err := netip.ParseAddr(source.Addresses[0])
	if err != nil || !address.IsGlobalUnicast() {
		return nil
	}
	ready := ptr.Deref(source.Conditions.Ready, true)
	endpoint := model.Endpoint{
		Address:     address.Unmap(),
		Ready:       ready,
		Serving:     ptr.Deref(source.Conditions.Serving, ready),
		Terminating: ptr.Deref(source.Conditions.Terminating, false),
		Hostname:    ptr.Deref(source.Hostname, ""),
		Node:        ptr.Deref(source.NodeName, ""),
		Zone:        ptr.Deref(source.Zone, ""),
	}
	if len(service.Spec.Ports) == 0 {
		return []model.Endpoint{endpoint}
	}
	var endpoints []model.Endpoint
	for _, port := range ports {
		served := servicePortFor(service, port)
		if served == nil || ptr.Deref(port.Port, 0) <= 0 {
			continue
		}
		endpoint.Serves = ServicePortToPort(*served).Socket()
		endpoint.PortName = served.Name
		endpoint.TargetPort = served.TargetPort.String()
		endpoint.Port = *port.Port
		endpoints = append(endpoints, endpoint)
	}
	return endpoints
}

func compareTargets(a, b model.Endpoint) int {
	return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.PortName, b.PortName), cmp.Compare(a.Port, b.Port))
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
