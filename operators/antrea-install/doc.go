// Package antreainstall is the root of the antrea-install module. The program is cmd/antrea-install.
// Only api/ is public.
//
// For readers who know the controllers package of antrea-operator-for-kubernetes: Adaptor, AdaptorK8s and AdaptorOc
// are in internal/platform, and ResyncPeriod is in internal/controller. The other names have these counterparts:
//
//	AntreaInstallReconciler                    Reconciler in internal/controller/antreainstall
//	New, SetupWithManager                      Setup in the same package
//	Adaptor.Reconcile                          Reconciler.Reconcile, which asks Adaptor.Platform for what differs
//	Adaptor.SetupWithManager                   Adaptor.Watches
//	Adaptor.UpdateStatusManagerAndSharedInfo   Adaptor.PublishNetwork and Adaptor.Publish
//	PodReconciler                              Reconciler.Reconcile, with WatchRollout of common/status
package antreainstall
