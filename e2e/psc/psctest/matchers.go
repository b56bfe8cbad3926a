package psctest

import (
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HaveCondition matches conditions that include this one, with each given part in its message.
func HaveCondition(
	conditionType string, status metav1.ConditionStatus, reason string, parts ...string,
) types.GomegaMatcher {
	fields := []types.GomegaMatcher{
		HaveField("Type", conditionType), HaveField("Status", status), HaveField("Reason", reason),
	}
	for _, part := range parts {
		fields = append(fields, HaveField("Message", ContainSubstring(part)))
	}
	return ContainElement(And(fields...))
}

// LackCondition matches conditions that have none of this type.
func LackCondition(conditionType string) types.GomegaMatcher {
	return Not(ContainElement(HaveField("Type", conditionType)))
}

// BeReady matches the conditions of an object that works.
func BeReady() types.GomegaMatcher {
	ready := And(HaveField("Type", "Ready"), HaveField("Status", metav1.ConditionTrue))
	return And(ContainElement(ready), LackCondition("Stalled"), LackCondition("Reconciling"))
}

// BeStalled matches the conditions of an object that needs the user.
func BeStalled(reason string, parts ...string) types.GomegaMatcher {
	return And(
		HaveCondition("Ready", metav1.ConditionFalse, reason, parts...),
		HaveCondition("Stalled", metav1.ConditionTrue, reason),
	)
}

// BeWaiting matches the conditions of an object that is not ready and does not need the user.
func BeWaiting(reason string, parts ...string) types.GomegaMatcher {
	return And(
		HaveCondition("Ready", metav1.ConditionFalse, reason, parts...),
		HaveCondition("Reconciling", metav1.ConditionTrue, reason),
	)
}

// HaveNotAllowed matches conditions that name these endpoints as connected against the spec.
func HaveNotAllowed(paths ...string) types.GomegaMatcher {
	return HaveCondition("ConsumersNotAllowed", metav1.ConditionTrue, "StillConnected", paths...)
}

// HaveConnection matches an attachment in the cloud that has this endpoint in this state.
func HaveConnection(path, status string) types.GomegaMatcher {
	return HaveField("Connections", HaveKeyWithValue(path, status))
}

// BeNotFound matches the error for an object that does not exist.
func BeNotFound() types.GomegaMatcher { return MatchError(apierrors.IsNotFound, "not found") }
