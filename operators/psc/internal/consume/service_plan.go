package consume

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/mapper"
	"github.com/microoperators/microoperators/common/reconcile"
	pscv1 "github.com/microoperators/microoperators/operators/psc/api/psc/v1"
)

const (
	// EndpointLabel names the PrivateEndpoint that a Service or an EndpointSlice belongs to.
	// It survives a restore, which may drop owner references.
	EndpointLabel = "psc.microoperators.io/private-endpoint"
	// SliceManager is the managed-by label of psc's EndpointSlices.
	SliceManager = "psc.microoperators.io"
	// fieldManager proves that psc created an object that has lost both its label and its owner reference.
	fieldManager = "psc"

	// ReasonServiceConflict means that someone else's Service or EndpointSlice has the endpoint's name.
	ReasonServiceConflict = "ServiceConflict"
)

var endpointKind = pscv1.GroupVersion.WithKind("PrivateEndpoint")

// Children are the objects that have the names of an endpoint's Service and EndpointSlice, whoever owns them.
type Children struct {
	// Service and Slice are nil if they do not exist.
	Service *corev1.Service
	Slice   *discoveryv1.EndpointSlice
	// Err is set if they could not be read.
	Err error
}

// ServicePlan is the next step for an endpoint's Service and EndpointSlice.
type ServicePlan struct {
	// Actions are applied in order.
	Actions []ServiceAction
	// Err says what blocks the rest.
	Err error
}

// ServiceAction is one write to Kubernetes. It creates Desired if Current is nil, deletes Current if Desired is nil,
// and otherwise patches the one into the other.
type ServiceAction struct {
	Description string
	Current     client.Object
	Desired     client.Object
}

// SliceKey returns the key of an endpoint's EndpointSlice. Its Service has the endpoint's own key.
func SliceKey(endpoint *pscv1.PrivateEndpoint) client.ObjectKey {
	return client.ObjectKey{Namespace: endpoint.Namespace, Name: endpoint.Name + "-psc"}
}

// IsChild reports whether a Service or an EndpointSlice is the endpoint's.
// It compares names and not UIDs, so that a restored endpoint keeps its restored Service.
func IsChild(endpoint *pscv1.PrivateEndpoint, object client.Object) bool {
	if controller := metav1.GetControllerOf(object); controller != nil {
		return isEndpoint(*controller) && controller.Name == endpoint.Name
	}
	writtenByPSC := func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == fieldManager }
	return object.GetLabels()[EndpointLabel] == endpoint.Name ||
		slices.ContainsFunc(object.GetManagedFields(), writtenByPSC)
}

// NewServicePlan plans the Service and the EndpointSlice that lead to the address in the given status.
func NewServicePlan(endpoint *pscv1.PrivateEndpoint, current Children, status pscv1.PrivateEndpointStatus) ServicePlan {
	spec, service := endpoint.Spec.Service, current.Service
	switch {
	case current.Err != nil:
		return ServicePlan{Err: current.Err}
	case spec == nil:
		return planDeleteChildren(current, func(child client.Object) bool { return IsChild(endpoint, child) })
	case service != nil && !IsChild(endpoint, service):
		return ServicePlan{Err: conflictError("Service", service)}
	case service != nil && isHeadless(*spec) != (service.Spec.ClusterIP == corev1.ClusterIPNone):
		// The cluster IP is immutable, so the next reconcile creates the Service again.
		return ServicePlan{Actions: deleteChild("Service", service), Err: reconcile.ErrRequeue}
	}

	plan := ServicePlan{Actions: writeChild("Service", service, desiredService(endpoint, service))}
	if current.Slice != nil && !IsChild(endpoint, current.Slice) {
		plan.Err = conflictError("EndpointSlice", current.Slice)
		return plan
	}
	slice := desiredSlice(endpoint, current.Slice, status)
	plan.Actions = append(plan.Actions, writeChild("EndpointSlice", current.Slice, slice)...)
	return plan
}

// NewServiceDeletePlan plans the removal of a deleted endpoint's children, unless the user asked to orphan them.
// The garbage collector would be too late, because a released address may be given to anyone.
func NewServiceDeletePlan(endpoint *pscv1.PrivateEndpoint, current Children) ServicePlan {
	switch {
	case slices.Contains(endpoint.Finalizers, metav1.FinalizerOrphanDependents):
		return ServicePlan{}
	case current.Err != nil:
		return ServicePlan{Err: current.Err}
	default:
		return planDeleteChildren(current, func(child client.Object) bool {
			return metav1.IsControlledBy(child, endpoint)
		})
	}
}

func planDeleteChildren(current Children, isOwned func(client.Object) bool) ServicePlan {
	var plan ServicePlan
	if current.Slice != nil && isOwned(current.Slice) {
		plan.Actions = deleteChild("EndpointSlice", current.Slice)
	}
	if current.Service != nil && isOwned(current.Service) {
		plan.Actions = append(plan.Actions, deleteChild("Service", current.Service)...)
	}
	return plan
}

// writeChild returns the action that turns current, which may be nil, into desired. It returns none if they are equal.
func writeChild[T any, P mapper.Pointer[T]](kind string, current, desired P) []ServiceAction {
	name := kind + " " + desired.GetName()
	switch {
	case current == nil:
		return []ServiceAction{{Description: "creating " + name, Desired: desired}}
	case equality.Semantic.DeepEqual(current, desired):
		return nil
	default:
		return []ServiceAction{{Description: "updating " + name, Current: current, Desired: desired}}
	}
}

func deleteChild(kind string, current client.Object) []ServiceAction {
	if current.GetDeletionTimestamp() != nil {
		return nil
	}
	return []ServiceAction{{Description: "deleting " + kind + " " + current.GetName(), Current: current}}
}

func desiredService(endpoint *pscv1.PrivateEndpoint, current *corev1.Service) *corev1.Service {
	service := current.DeepCopy()
	if service == nil {
		service = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: endpoint.Namespace, Name: endpoint.Name}}
	}
	setParent(service, endpoint)
	setServiceSpec(service, *endpoint.Spec.Service)
	return service
}

func desiredSlice(
	endpoint *pscv1.PrivateEndpoint, current *discoveryv1.EndpointSlice, status pscv1.PrivateEndpointStatus,
) *discoveryv1.EndpointSlice {
	slice := current.DeepCopy()
	if slice == nil {
		key := SliceKey(endpoint)
		slice = &discoveryv1.EndpointSlice{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	}
	setParent(slice, endpoint)
	slice.Labels[discoveryv1.LabelServiceName] = endpoint.Name
	slice.Labels[discoveryv1.LabelManagedBy] = SliceManager
	setSliceEndpoints(slice, *endpoint.Spec.Service, status)
	return slice
}

func setParent(child client.Object, endpoint *pscv1.PrivateEndpoint) {
	others := slices.DeleteFunc(child.GetOwnerReferences(), isEndpoint)
	child.SetOwnerReferences(append(others, metav1.OwnerReference{
		APIVersion: pscv1.GroupVersion.String(),
		Kind:       endpointKind.Kind,
		Name:       endpoint.Name,
		UID:        endpoint.UID,
		Controller: new(true),
	}))
	child.SetLabels(labels.Merge(child.GetLabels(), labels.Set{EndpointLabel: endpoint.Name}))
}

func isEndpoint(owner metav1.OwnerReference) bool {
	return mapper.IsKind(owner, endpointKind.GroupKind())
}

func conflictError(kind string, object client.Object) error {
	return reconcile.NeedsUser(ReasonServiceConflict,
		"%s %s exists and is not this endpoint's; delete it, or remove spec.service", kind, object.GetName())
}
