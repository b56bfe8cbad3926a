// Package antreainstall is the root of the antrea-install module. The program is cmd/antrea-install.
// Only api/ is public.
//
// The packages under internal/ follow one reconcile:
//
//	controller/antreainstall   observes, applies and reports, and stores the rollout's state
//	plan                       accepts or refuses the spec, and plans the writes, without I/O
//	rollout                    decides whether a change is safe, and which step of it comes next
//	fleet                      decides which agents to replace, node by node
//	render                     turns a spec and a release into Antrea's objects
//	release                    downloads and parses a release's manifest
//	config, workload           compare Antrea's config files, and the settings of its pods
//	patch                      applies the spec's strategic merge patches
//	platform                   reads and writes OpenShift's objects, and reviews the install for its platform
//
// The commands have a package each:
//
//	offline                    is render, which needs no cluster
//	importer                   is import, which describes a running install as an AntreaInstall
//	forecast                   runs the planners to the end of a rollout, for plan. Its reads are in the controller's
//	                           preview.go, and the command itself is common/preview
//
// A new field of the spec goes in api/ and render, or in rollout.Options and NewRevision if it changes no object.
// A new check of a spec goes in plan/accept.go, with its read in candidate.go and its result in plan.Candidate.
// A new write is an action in plan.Actions, which apply.go executes and forecast describes.
// A new read also goes in examples/plan-reader.yaml, because plan makes it too.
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
