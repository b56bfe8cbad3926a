package controller

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	mcs "sigs.k8s.io/mcs-api/pkg/apis/v1beta1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// read returns what the export offers, or why it is invalid.
func (r *ServiceExportReconciler) read(ctx context.Context, export *mcs.ServiceExport, cluster string) (wanted *model.Export, invalid, err error) {
	key := client.ObjectKeyFromObject(export)
	service, err := reconcile.Find[corev1.Service](ctx, r.client, key)
	switch {
	case err != nil:
		return nil, nil, err
	case service == nil:
		return nil, reconcile.NeedsUser(string(mcs.ServiceExportReasonNoService), "there is no Service %s: create it, or delete this export", key), nil
	case service.Spec.Type == corev1.ServiceTypeExternalName:
		return nil, reconcile.NeedsUser(string(mcs.ServiceExportReasonInvalidServiceType), "a Service of type ExternalName cannot be exported: delete this export"), nil
	}
	endpointSlices, err := slicesByService.Find(ctx, r.client, key.String())
	if err != nil {
		return nil, nil, err
	}
	if slices.ContainsFunc(endpointSlices, func(slice *discoveryv1.EndpointSlice) bool { return lags(slice, service) }) {
		return nil, nil, reconcile.Wait(time.Second, string(mcs.ServiceExportReasonPending), "waiting for the EndpointSlices to follow the Service's ports")
	}
	return &model.Export{
		Cluster: cluster, Created: export.CreationTimestamp.Time, Spec: specOf(export, service), Endpoints: endpointsOf(service, endpointSlices),
	}, nil, nil
}

// lags reports whether Kubernetes has yet to rename a slice's port. Going ahead would withdraw that port's endpoints for a moment.
func lags(slice *discoveryv1.EndpointSlice, service *corev1.Service) bool {
	managed := len(service.Spec.Selector) > 0 && slice.Labels[discoveryv1.LabelManagedBy] == "endpointslice-controller.k8s.io"
	return managed && len(slice.Endpoints) > 0 && slices.ContainsFunc(slice.Ports, func(port discoveryv1.EndpointPort) bool {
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
	return model.Port{Name: port.Name, Protocol: port.Protocol, Port: port.Port, AppProtocol: ptr.Deref(port.AppProtocol, "")}
}

// endpointsOf returns one endpoint for each address and port. Where two slices hold the same one, the ready copy counts.
func endpointsOf(service *corev1.Service, endpointSlices []*discoveryv1.EndpointSlice) []model.Endpoint {
	var endpoints []model.Endpoint
	for _, slice := range endpointSlices {
		for _, source := range slice.Endpoints {
			// Kubernetes gives no meaning to a second address.
			address, err := netip.ParseAddr(source.Addresses[0])
			if err != nil || !address.IsGlobalUnicast() {
				continue
			}
			ready := ptr.Deref(source.Conditions.Ready, true)
			e := model.Endpoint{
				Address: address.Unmap(), Ready: ready,
				Serving: ptr.Deref(source.Conditions.Serving, ready), Terminating: ptr.Deref(source.Conditions.Terminating, false),
				Hostname: ptr.Deref(source.Hostname, ""), Node: ptr.Deref(source.NodeName, ""), Zone: ptr.Deref(source.Zone, ""),
			}
			if len(service.Spec.Ports) == 0 {
				endpoints = append(endpoints, e)
			}
			for _, port := range slice.Ports {
				if served := servicePortFor(service, port); served != nil && ptr.Deref(port.Port, 0) > 0 {
					e.Serves, e.PortName, e.TargetPort, e.Port = ServicePortToPort(*served).Socket(), served.Name, served.TargetPort.String(), *port.Port
					endpoints = append(endpoints, e)
				}
			}
		}
	}
	slot := func(a, b model.Endpoint) int {
		return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.PortName, b.PortName), cmp.Compare(a.Port, b.Port))
	}
	slices.SortFunc(endpoints, func(a, b model.Endpoint) int {
		return cmp.Or(slot(a, b), trueFirst(a.Ready, b.Ready), trueFirst(a.Serving, b.Serving), trueFirst(b.Terminating, a.Terminating),
			cmp.Compare(a.Hostname, b.Hostname), cmp.Compare(a.Node, b.Node), cmp.Compare(a.Zone, b.Zone))
	})
	return slices.CompactFunc(endpoints, func(a, b model.Endpoint) bool { return slot(a, b) == 0 })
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
