// Package antreainstall is the root of the antrea-install module. The program is cmd/antrea-install.
// Only api/ is public.
//
// The packages under internal/ follow one reconcile:
//
//	controller/antreainstall   observes, applies and reports, and stores the rollout's state
//	plan                       accepts or refuses the spec, and plans the writes, without I/O
//	rollout                    decides whether a change is safe, and which step of it comes next
//	render                     turns a spec and a release into Antrea's objects
//	release                    downloads and parses a release's manifest
//	config, workload           compare Antrea's config files, and the settings of its pods
//	platform                   reads and writes OpenShift's objects
//	offline                    is the command render, which needs no cluster
//
// A new field of the spec goes in api/ and render, or in rollout.Options and NewRevision if it changes no object.
// A new check of a spec goes in plan/accept.go, with its read in candidate.go and its result in plan.Candidate.
// A new write is an action in plan.Actions, which apply.go executes.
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
