// Package capzmachinepool is the root of the operator. Its API is in api/v1beta1, and its binary in cmd/capz-machinepool.
//
// The reconcilers of CAPZ's exp/controllers keep their names in internal/controller, its mappers and predicates in internal/watch,
// and AgentPoolVMSSNotFoundError in internal/model. What does the job of the other names:
//
//	New...Reconciler, NewAzureMachinePoolMachineController, SetupWithManager   controller.Setup
//	AzureClusterToAzureMachinePoolsFunc                                        watch.AzureClusterToAzureMachinePoolsMapper
//	Annotation, AnnotationJSON                                                 owner.AppliedBy
//	IsAgentPoolVMSSNotFoundError, and the error's Is                           errors.AsType
//	NodeLister                                                                 azure.Client's ScaleSets and VMs
package capzmachinepool
