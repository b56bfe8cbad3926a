// Package mcscloudmap is the root of the mcs-cloudmap module. The program is cmd/mcs-cloudmap; only api/ is public.
//
// For readers who know the controllers package of aws-cloud-map-mcs-controller-for-k8s: its constants, DerivedName,
// ServicePortToPort, PortToServicePort, ServiceExportReconciler and CloudMapReconciler are in internal/controller,
// and PortToEndpointPort is in internal/slicing. The rest has other forms:
//
//	CloudMapReconciler.Start           clusterset.Membership polls the index, and controller's resync reads the rest;
//	                                   CloudMapReconciler.Reconcile handles one service, not a whole round
//	EndpointPortToPort                 controller's endpointsOf
//	EndpointPortsAreEqualIgnoreOrder   slicing.Groups sorts ports, and slicing.Plan compares whole slices
//	EndpointSliceServiceLabel          LabelServiceName of k8s.io/api/discovery/v1
//	K8sVersionAttr                     record's attrController
package mcscloudmap
