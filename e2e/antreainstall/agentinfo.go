package antreainstall

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/microoperators/microoperators/e2e/lab"
)

const (
	// AgentInfoCRDName names the CRD of the objects in which agents report their health.
	AgentInfoCRDName = "antreaagentinfos.crd.antrea.io"
	// AgentInfoAnnotation on a Node is StaleInfo, or the type of a condition that its agent reports as false.
	AgentInfoAnnotation = "lab.microoperators.io/agent-info"
	// StaleInfo stops a node's agent from writing its AntreaAgentInfo.
	StaleInfo = "stale"

	heartbeatPeriod = time.Minute
)

var agentConditions = []string{"AgentHealthy", "ControllerConnectionUp", "OVSDBConnectionUp", "OpenflowConnectionUp"}

// AgentInfo returns an object that names a node's AntreaAgentInfo.
func AgentInfo(node string) *unstructured.Unstructured {
	info := &unstructured.Unstructured{}
	info.SetAPIVersion("crd.antrea.io/v1beta1")
	info.SetKind("AntreaAgentInfo")
	info.SetName(node)
	return info
}

// NodeView is what decides one node's AntreaAgentInfo.
type NodeView struct {
	Name string
	// Node is nil if it has been deleted.
	Node *corev1.Node
	// Pods are the node's pods.
	Pods []corev1.Pod
	// CRD is the UID of the objects' CRD, or "" if they are not served.
	CRD types.UID
	// ControllerRuns is true if a pod of antrea-controller is ready.
	ControllerRuns bool
}

// ServedCRD returns the value of NodeView.CRD.
func ServedCRD(crd *apiextensionsv1.CustomResourceDefinition) types.UID {
	isEstablished := slices.ContainsFunc(crd.Status.Conditions,
		func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
			return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
		})
	if !isEstablished || crd.DeletionTimestamp != nil {
		return ""
	}
	return crd.UID
}

// report is what was last written to an AntreaAgentInfo.
type report struct {
	crd, pod       types.UID
	falseCondition string
	at             time.Time
}

// SyncAgentInfo does what Antrea does to a node's AntreaAgentInfo. The controller creates an empty one for each node,
// and deletes it with the node. The agent fills it in as it starts, and writes it again every minute.
// SyncAgentInfo returns the time until that next write, or 0. It must not be called concurrently.
func (a *Antrea) SyncAgentInfo(ctx context.Context, view NodeView) (time.Duration, error) {
	if a.reports == nil {
		a.reports = map[string]report{}
	}
	exists := view.CRD != "" && a.reports[view.Name].crd == view.CRD
	switch {
	case view.CRD == "":
		return 0, nil
	case view.ControllerRuns && view.Node == nil:
		delete(a.reports, view.Name)
		err := a.Client.Delete(ctx, AgentInfo(view.Name))
		return 0, client.IgnoreNotFound(err)
	case view.ControllerRuns && !exists:
		err := a.Client.Create(ctx, AgentInfo(view.Name), client.FieldOwner(Controller))
		if client.IgnoreAlreadyExists(err) != nil {
			return 0, err
		}
		a.reports[view.Name] = report{crd: view.CRD}
	case view.Node == nil || !exists:
		return 0, nil
	}
	return a.syncReport(ctx, view)
}

func (a *Antrea) syncReport(ctx context.Context, view NodeView) (time.Duration, error) {
	i := slices.IndexFunc(view.Pods, isRunningAgent)
	mode := view.Node.Annotations[AgentInfoAnnotation]
	if i < 0 || mode == StaleInfo || lab.NodeReadiness(view.Node) == corev1.ConditionUnknown {
		return 0, nil
	}
	pod, last := &view.Pods[i], a.reports[view.Name]
	next := report{crd: view.CRD, pod: pod.UID, falseCondition: mode, at: last.at}
	if isDisconnected, _ := a.disconnected.Load(pod.UID); isDisconnected == true {
		next.falseCondition = "OpenflowConnectionUp"
	}
	if left := heartbeatPeriod - time.Since(last.at); next == last && left > 0 {
		return left, nil
	}

	next.at = time.Now()
	err := a.Client.Patch(ctx, next.object(pod), client.Merge, client.FieldOwner(Agent))
	// The agent does not create an object that somebody has deleted.
	if err != nil && !apierrors.IsNotFound(err) {
		return 0, err
	}
	a.reports[view.Name] = next
	return heartbeatPeriod, nil
}

func isRunningAgent(pod corev1.Pod) bool {
	statuses := pod.Status.ContainerStatuses
	isRunning := len(statuses) > 0 && statuses[0].State.Running != nil
	return pod.Labels["component"] == Agent && pod.DeletionTimestamp == nil && isRunning
}

func (r report) object(pod *corev1.Pod) *unstructured.Unstructured {
	var conditions []any
	for _, conditionType := range agentConditions {
		status := metav1.ConditionTrue
		if conditionType == r.falseCondition {
			status = metav1.ConditionFalse
		}
		conditions = append(conditions, map[string]any{
			"type": conditionType, "status": string(status), "lastHeartbeatTime": r.at.UTC().Format(time.RFC3339),
		})
	}
	info := AgentInfo(pod.Spec.NodeName)
	info.Object["version"] = ImageTag(pod)
	info.Object["agentConditions"] = conditions
	// Antrea gives no UID in these references.
	info.Object["podRef"] = map[string]any{"kind": "Pod", "namespace": pod.Namespace, "name": pod.Name}
	info.Object["nodeRef"] = map[string]any{"kind": "Node", "name": pod.Spec.NodeName}
	return info
}

// agentInfoWriter calls SyncAgentInfo in a lab cluster. Its requests name nodes.
type agentInfoWriter struct {
	cache  client.Reader
	antrea *Antrea
}

const componentField = "component"

func playAgentInfo(ctx context.Context, mgr manager.Manager, antrea *Antrea) error {
	if err := lab.IndexPodsByNode(ctx, mgr); err != nil {
		return err
	}
	err := mgr.GetFieldIndexer().IndexField(ctx, &corev1.Pod{}, componentField, func(pod client.Object) []string {
		return []string{pod.GetLabels()["component"]}
	})
	if err != nil {
		return err
	}
	w := &agentInfoWriter{cache: mgr.GetCache(), antrea: antrea}
	return builder.ControllerManagedBy(mgr).
		For(&corev1.Node{}).
		Watches(&corev1.Pod{}, handler.EnqueueRequestsFromMapFunc(w.nodesAffectedBy)).
		Watches(&apiextensionsv1.CustomResourceDefinition{}, handler.EnqueueRequestsFromMapFunc(w.nodesAffectedBy)).
		Complete(w)
}

func (w *agentInfoWriter) nodesAffectedBy(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	component := object.GetLabels()["component"]
	if pod, isPod := object.(*corev1.Pod); isPod && component == Agent {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: pod.Spec.NodeName}}}
	}
	if component != Controller && object.GetName() != AgentInfoCRDName {
		return nil
	}
	var nodes corev1.NodeList
	// The cache fails only while the manager stops.
	_ = w.cache.List(ctx, &nodes)
	for _, node := range nodes.Items {
		requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Name: node.Name}})
	}
	return requests
}

func (w *agentInfoWriter) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := w.cache.Get(ctx, client.ObjectKey{Name: AgentInfoCRDName}, &crd); err != nil || request.Name == "" {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	var pods, controllers corev1.PodList
	if err := w.cache.List(ctx, &pods, client.MatchingFields{lab.NodeNameField: request.Name}); err != nil {
		return reconcile.Result{}, err
	}
	if err := w.cache.List(ctx, &controllers, client.MatchingFields{componentField: Controller}); err != nil {
		return reconcile.Result{}, err
	}
	view := NodeView{
		Name:           request.Name,
		Node:           &corev1.Node{},
		Pods:           pods.Items,
		CRD:            ServedCRD(&crd),
		ControllerRuns: slices.ContainsFunc(controllers.Items, IsReady),
	}
	if err := w.cache.Get(ctx, request.NamespacedName, view.Node); apierrors.IsNotFound(err) {
		view.Node = nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	after, err := w.antrea.SyncAgentInfo(ctx, view)
	return reconcile.Result{RequeueAfter: after}, err
}
