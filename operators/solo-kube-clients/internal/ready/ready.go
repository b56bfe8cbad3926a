// Package ready says whether an object works: by kstatus, but for the kinds that kstatus calls ready too soon.
package ready

import (
	"cmp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
)

// State is an object's health.
type State int

// The states, from best to worst.
const (
	Ready State = iota
	Pending
	// Failed is a state that waiting does not change.
	Failed
)

// Of returns an object's state, and the reason unless it is Ready.
func Of(object *unstructured.Unstructured) (State, string) {
	result, err := status.Compute(object)
	if err != nil {
		return Pending, "its status cannot be read: " + err.Error()
	}
	switch kind := object.GroupVersionKind().GroupKind().String(); {
	case kind == "Job.batch":
		// A failure comes first, because a Job with a TTL is deleted soon after. FailureTarget precedes Failed.
		for _, conditionType := range []string{"Failed", "FailureTarget"} {
			if failed, why := condition(object, conditionType); failed {
				return Failed, cmp.Or(why, "it has failed")
			}
		}
		if result.Status != status.TerminatingStatus {
			return await(object, "Complete")
		}
	case result.Status == status.TerminatingStatus:
	case kind == "APIService.apiregistration.k8s.io":
		return await(object, "Available")
	case kind == "Pod":
		if phase, _, _ := unstructured.NestedString(object.Object, "status", "phase"); phase == "Failed" {
			return Failed, "its phase is Failed"
		}
	}
	switch result.Status {
	case status.CurrentStatus:
		return Ready, ""
	case status.FailedStatus:
		return Failed, result.Message
	default:
		return Pending, cmp.Or(result.Message, "not yet Ready")
	}
}

func await(object *unstructured.Unstructured, conditionType string) (State, string) {
	if holds, why := condition(object, conditionType); !holds {
		return Pending, strings.TrimSuffix("not yet "+conditionType+": "+why, ": ")
	}
	return Ready, ""
}

func condition(object *unstructured.Unstructured, conditionType string) (holds bool, why string) {
	// Compute has read the same conditions.
	read, _ := status.GetObjectWithConditions(object.Object)
	for _, c := range read.Status.Conditions {
		if c.Type == conditionType {
			return c.Status == "True", strings.TrimSuffix(c.Reason+": "+c.Message, ": ")
		}
	}
	return false, ""
}
