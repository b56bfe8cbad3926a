// Package plan decides what one reconcile of the AntreaInstall does. It does no I/O.
//
// Two planners run, once each, before the first write:
//
//  1. NextStep accepts the spec as the rollout's target, or refuses it and keeps the previous target. It then advances
//     the rollout as far as the workloads allow, composes the objects that should be in the cluster now, and
//     chooses the pods to delete.
//  2. Actions compares those objects with the live ones, and returns what to apply and what to prune.
//
// Between the two, the controller reads the objects that Suspects names from the API server. The cache cannot stand in
// for that read: it holds only labelled objects, and it can be behind.
//
// The controller stores the Step's state before it executes an action. The objects are a function of the stored state,
// so a process that dies after any write resumes the same step.
package plan
