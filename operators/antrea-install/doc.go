// Package antreainstall is the root of the antrea-install module. The program is cmd/antrea-install; only api/ is public.
//
// For readers who know the controllers package of antrea-operator-for-kubernetes: AntreaInstallReconciler, New, Adaptor, AdaptorK8s,
// AdaptorOc and ResyncPeriod are in internal/controller. The rest has other forms:
//
//	Adaptor.Reconcile                          one pass serves both platforms, and asks Adaptor.Platform for what differs
//	Adaptor.SetupWithManager                   Adaptor.Sources
//	Adaptor.UpdateStatusManagerAndSharedInfo   Adaptor.Publish
//	PodReconciler                              the same pass, with WatchRollout of common/status
package antreainstall
