// Package psc is the root of the psc module. The program is cmd/psc; only api/ is public.
//
// For readers who know the psc package of ingress-gce: Controller, SvcAttachmentKeyFunc, SvcAttachmentGCError and
// ServiceAttachmentFinalizerKey are in internal/controller. The rest has other forms:
//
//	NewController, Controller.Run   controller.Setup adds the controller to a manager, which runs it
//	ServiceAttachmentGCPeriod       none: a deletion starts on its event
//	ServiceNotFoundError            the reason publish.ReasonServiceNotFound
//	MismatchedILBIPError            the reason publish.ReasonRuleNotFound, from publish.Query.Pick
package psc
