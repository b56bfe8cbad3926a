package standin

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/microoperators/microoperators/e2e/lab"
)

func (c controllers) setupMachines(mgr manager.Manager) error {
	machines := &clusterv1.MachineList{}
	b := builder.ControllerManagedBy(mgr).For(&clusterv1.Machine{}).
		Watches(&clusterv1.Cluster{}, inNamespace[client.Object](c.cache, machines)).
		WatchesRawSource(source.Kind(c.workload.GetCache(), &corev1.Node{}, inNamespace[*corev1.Node](c.cache, machines)))
	clusterName := func(machine *clusterv1.Machine) string { return machine.Spec.ClusterName }
	return c.watchProviders(b, &clusterv1.Machine{}).
		Complete(newReconciler(c, clusterv1.MachineFinalizer, clusterName, c.reconcileMachine))
}

func (c controllers) reconcileMachine(
	ctx context.Context, machine *clusterv1.Machine, cluster *clusterv1.Cluster,
) (reconcile.Result, error) {
	infraMachine, infraErr := c.claim(ctx, machine, cluster.Name, machine.Spec.InfrastructureRef)
	nodes, nodesErr := c.nodesByProviderID(ctx)
	if err := errors.Join(infraErr, nodesErr); err != nil {
		return reconcile.Result{}, err
	}
	state := stateOf(infraMachine)
	if state.Status.Initialization.Provisioned && !isDeleting(infraMachine) {
		machine.Spec.ProviderID = state.Spec.ProviderID
		machine.Status.Initialization.InfrastructureProvisioned = new(true)
	}
	node := nodes[machine.Spec.ProviderID]
	if node != nil {
		machine.Status.NodeRef.Name, machine.Status.NodeInfo = node.Name, &node.Status.NodeInfo
	}
	setMachineConditions(machine, state, node)
	if !isDeleting(machine) {
		setCondition(machine, clusterv1.MachineDeletingCondition, false)
		return reconcile.Result{}, nil
	}

	// A Machine that is deleted early still finds its Node.
	if node := nodes[state.Spec.ProviderID]; node != nil {
		machine.Status.NodeRef.Name = node.Name
	}
	reason, err := c.deleteMachine(ctx, machine, cluster, infraMachine)
	setReason(machine, clusterv1.MachineDeletingCondition, metav1.ConditionTrue, reason)
	if reason == clusterv1.MachineDeletingDrainingNodeReason {
		return retryLater, err
	}
	return reconcile.Result{}, err
}

func setMachineConditions(machine *clusterv1.Machine, infraMachine providerState, node *corev1.Node) {
	status, reason := metav1.ConditionUnknown, clusterv1.MachineNodeInspectionFailedReason
	switch {
	case node != nil:
		status = readiness(node)
		reason = map[metav1.ConditionStatus]string{
			metav1.ConditionTrue:    clusterv1.MachineNodeReadyReason,
			metav1.ConditionFalse:   clusterv1.MachineNodeNotReadyReason,
			metav1.ConditionUnknown: clusterv1.MachineNodeReadyUnknownReason,
		}[status]
	case machine.Status.NodeRef.IsDefined():
		status, reason = metav1.ConditionFalse, clusterv1.MachineNodeDeletedReason
	}
	setReason(machine, clusterv1.MachineNodeReadyCondition, status, reason)

	infraReady := infraMachine.Status.Initialization.Provisioned
	if ready := meta.FindStatusCondition(infraMachine.Status.Conditions, clusterv1.ReadyCondition); ready != nil {
		infraReady = ready.Status == metav1.ConditionTrue
	}
	ready := infraReady && status == metav1.ConditionTrue && !isDeleting(machine)
	for _, gate := range machine.Spec.ReadinessGates {
		ready = ready && meta.IsStatusConditionTrue(machine.Status.Conditions, gate.ConditionType)
	}
	setCondition(machine, clusterv1.MachineInfrastructureReadyCondition, infraReady)
	setCondition(machine, clusterv1.MachineReadyCondition, ready)
	setCondition(machine, clusterv1.MachineAvailableCondition, ready)
}

// deleteMachine takes the next steps of a deletion, and returns the reason of the Deleting condition.
func (c controllers) deleteMachine(
	ctx context.Context,
	machine *clusterv1.Machine,
	cluster *clusterv1.Cluster,
	infraMachine *unstructured.Unstructured,
) (string, error) {
	plane, err := c.getProvider(ctx, cluster.Namespace, cluster.Spec.ControlPlaneRef)
	if err != nil {
		return clusterv1.MachineDeletingInternalErrorReason, err
	}
	// No Cluster here has control plane Machines, so Nodes are touched only under an externally managed control plane.
	managesNode := machine.Status.NodeRef.IsDefined() && !isDeleting(cluster) &&
		stateOf(plane).Status.ExternalManagedControlPlane && !isDeleting(plane)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Status.NodeRef.Name}}

	if managesNode && hasPreDrainHook(machine) {
		return clusterv1.MachineDeletingWaitingForPreDrainHookReason, nil
	}
	if managesNode && infraMachine != nil && !isDeleting(infraMachine) {
		done, err := c.drain(ctx, machine, node)
		if !done {
			return clusterv1.MachineDeletingDrainingNodeReason, err
		}
	}
	if infraMachine != nil {
		return clusterv1.MachineDeletingWaitingForInfrastructureDeletionReason, c.deleteOnce(ctx, infraMachine)
	}
	if managesNode {
		err := c.workload.GetClient().Delete(ctx, node)
		if client.IgnoreNotFound(err) != nil {
			return clusterv1.MachineDeletingDeletingNodeReason, err
		}
	}
	controllerutil.RemoveFinalizer(machine, clusterv1.MachineFinalizer)
	return clusterv1.MachineDeletingDeletionCompletedReason, nil
}

func hasPreDrainHook(machine *clusterv1.Machine) bool {
	for key := range machine.Annotations {
		if strings.HasPrefix(key, clusterv1.PreDrainDeleteHookAnnotationPrefix) {
			return true
		}
	}
	return false
}

// drain reports whether the drain has finished, timed out or been excluded.
func (c controllers) drain(ctx context.Context, machine *clusterv1.Machine, node *corev1.Node) (bool, error) {
	if machine.Status.Deletion == nil {
		machine.Status.Deletion = &clusterv1.MachineDeletionStatus{}
	}
	deletion := machine.Status.Deletion
	timeout := time.Duration(ptr.Deref(machine.Spec.Deletion.NodeDrainTimeoutSeconds, 0)) * time.Second
	started := !deletion.NodeDrainStartTime.IsZero()
	timedOut := started && timeout > 0 && time.Since(deletion.NodeDrainStartTime.Time) >= timeout
	if !timedOut && !metav1.HasAnnotation(machine.ObjectMeta, clusterv1.ExcludeNodeDrainingAnnotation) {
		if !started {
			deletion.NodeDrainStartTime = metav1.Now()
		}
		empty, err := c.evictPods(ctx, node)
		if !empty {
			return false, err
		}
	}
	if deletion.WaitForNodeVolumeDetachStartTime.IsZero() {
		deletion.WaitForNodeVolumeDetachStartTime = metav1.Now()
	}
	return true, nil
}

// evictPods cordons a Node and reports whether it had no pods left.
func (c controllers) evictPods(ctx context.Context, node *corev1.Node) (bool, error) {
	workload := c.workload.GetClient()
	err := workload.Patch(ctx, node, lab.MergePatch(`{"spec":{"unschedulable":true}}`))
	if err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	var pods corev1.PodList
	err = c.workload.GetAPIReader().List(ctx, &pods, client.MatchingFields{"spec.nodeName": node.Name})
	if err != nil {
		return false, err
	}
	for i := range pods.Items {
		err := workload.SubResource("eviction").Create(ctx, &pods.Items[i], &policyv1.Eviction{})
		if client.IgnoreNotFound(err) != nil && !apierrors.IsTooManyRequests(err) {
			return false, err
		}
	}
	return len(pods.Items) == 0, nil
}
