// Package mcscloudmap is the root of the mcs-cloudmap module. The program is cmd/mcs-cloudmap; only api/ is public.
//
// These names in internal/ do the jobs of the controllers package of aws-cloud-map-mcs-controller-for-k8s:
//
//	ServiceExportReconciler            serviceexport.Reconciler
//	ServiceExportFinalizer             serviceexport.Finalizer
//	CloudMapReconciler                 serviceimport.Reconciler, whose Reconcile handles one service, not a whole round
//	CloudMapReconciler.Start           clusterset.Membership polls the index, and resync.Runner reads the rest
//	DerivedName                        derived.ServiceName
//	DerivedServiceAnnotation           derived.ServiceAnnotation
//	LabelServiceImportName             derived.ImportLabel
//	ServicePortToPort                  exportplan.ServicePortToPort
//	EndpointPortToPort                 exportplan's endpointPerPort
//	PortToServicePort                  importplan.PortToServicePort
//	PortToEndpointPort                 slicing.PortToEndpointPort
//	EndpointPortsAreEqualIgnoreOrder   slicing.Groups sorts ports, and slicing.Plan compares whole slices
//	EndpointSliceServiceLabel          LabelServiceName of k8s.io/api/discovery/v1
//	K8sVersionAttr                     record's attrController
package mcscloudmap
