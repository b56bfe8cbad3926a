package shared

import (
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const (
	// ConditionOutdated is true while the cloud cannot be read, so the rest of the status may be old.
	ConditionOutdated = "Outdated"
	// ReasonNeedsAttention means that a connection is accepted but may carry no traffic.
	ReasonNeedsAttention = "NeedsAttention"
	// ReasonOutdatedCRD means that the CRD lacks status fields that psc needs.
	ReasonOutdatedCRD = "OutdatedCRD"
	// EventLeftInCloud is the event for a cloud resource that outlives its object.
	EventLeftInCloud = "LeftInCloud"
)

// SetReady sets Ready from a reconcile's error. An outage of the cloud's API does not stop traffic, so after a failed
// read a ready object stays ready and gets the Outdated condition.
func SetReady(conditions *status.Conditions, err error, readyReason, readyMessage string) {
	if _, readFailed := errors.AsType[model.ReadError](err); readFailed && conditions.IsReady() {
		conditions.Warn(ConditionOutdated, metav1.ConditionTrue, reconcile.Classify(err).Reason, err.Error())
		return
	}
	conditions.Remove(ConditionOutdated)
	conditions.MarkResult(err, readyReason, readyMessage)
}

// OutdatedCRDError is the error for a status write from which the API server dropped a field.
func OutdatedCRDError(kind string) error {
	return reconcile.NeedsUser(ReasonOutdatedCRD,
		"the %s CRD drops status fields that psc needs; upgrade it to psc's version", kind)
}
