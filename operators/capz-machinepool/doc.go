// Package capzmachinepool is the root of the operator. Its API is in api/v1beta1, and its binary in
// cmd/capz-machinepool.
//
// The mappers and predicates of CAPZ's exp/controllers keep their names in internal/watch, and
// AgentPoolVMSSNotFoundError keeps its name in internal/model. This is what does the job of the other names:
//
//	AzureMachinePoolReconciler                   azuremachinepool.Reconciler
//	AzureMachinePoolMachineController            azuremachinepoolmachine.Reconciler
//	AzureManagedClusterReconciler                azuremanagedcluster.Reconciler
//	AzureManagedControlPlaneReconciler           azuremanagedcontrolplane.Reconciler
//	AzureManagedMachinePoolReconciler            azuremanagedmachinepool.Reconciler, with the control plane's
//	NewAzureMachinePoolReconciler                azuremachinepool.Setup
//	NewAzureMachinePoolMachineController         azuremachinepoolmachine.Setup
//	NewAzureManagedMachinePoolReconciler         azuremanagedmachinepool.Setup
//	SetupWithManager                             each kind's Setup; controller.Setup calls them all
//	AzureClusterToAzureMachinePoolsFunc          watch.AzureClusterToAzureMachinePoolsMapper
//	Annotation, AnnotationJSON                   owner.AppliedBy
//	IsAgentPoolVMSSNotFoundError, its Is       errors.AsType
//	NodeLister                                   azure.Client's ScaleSets and VMs
//
// Each kind's package is in internal/controller.
package capzmachinepool
