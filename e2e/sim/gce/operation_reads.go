package gce

import (
	"context"
	"net/http"
	"strings"
	"time"
)

const maxWait = 2 * time.Minute

type operationWire struct {
	resourceWire
	OperationType       string              `json:"operationType"`
	ClientOperationID   string              `json:"clientOperationId,omitempty"`
	User                string              `json:"user"`
	TargetLink          string              `json:"targetLink"`
	TargetID            uint64              `json:"targetId,string"`
	Status              string              `json:"status"`
	Progress            int                 `json:"progress"`
	InsertTime          string              `json:"insertTime"`
	StartTime           string              `json:"startTime"`
	EndTime             string              `json:"endTime,omitempty"`
	Error               *operationErrorWire `json:"error,omitempty"`
	HTTPErrorStatusCode int                 `json:"httpErrorStatusCode,omitempty"`
	HTTPErrorMessage    string              `json:"httpErrorMessage,omitempty"`
}

type operationErrorWire struct {
	Errors []operationErrorItemWire `json:"errors"`
}

type operationErrorItemWire struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (op *operation) wire() operationWire {
	w := operationWire{
		resourceWire:      op.header("compute#operation"),
		OperationType:     op.operationType,
		ClientOperationID: op.requestID,
		User:              op.user,
		TargetLink:        op.target.url(),
		TargetID:          op.targetID,
		Status:            "RUNNING",
	}
	w.InsertTime, w.StartTime, w.CreationTimestamp = w.CreationTimestamp, w.CreationTimestamp, ""
	if !op.done() {
		return w
	}
	w.Status, w.Progress, w.EndTime = "DONE", 100, timestamp(op.due)
	if failure := op.failure; failure != nil {
		w.Error = &operationErrorWire{[]operationErrorItemWire{{failure.code, failure.message}}}
		w.HTTPErrorStatusCode, w.HTTPErrorMessage = failure.status, strings.ToUpper(http.StatusText(failure.status))
	}
	return w
}

func getOperation(c *call) (any, *refusal) {
	op, found := c.operations[c.target]
	if !found {
		return nil, missing(c.target)
	}
	return op.wire(), nil
}

func listOperations(c *call) (any, *refusal) {
	return list(c, "compute#operationList", c.operations, (*operation).wire)
}

// waiting stands for a reply that is made later, outside the lock.
type waiting struct {
	op     *operation
	period time.Duration
}

func waitForOperation(c *call) (any, *refusal) {
	if op, found := c.operations[c.target]; found && !op.done() && !c.settings.ImpatientWait {
		return waiting{op, min(op.due.Sub(c.now), maxWait)}, nil
	}
	return getOperation(c)
}

func (s *Simulator) await(ctx context.Context, w waiting) operationWire {
	select {
	case <-time.After(w.period):
	case <-ctx.Done():
	}
	s.lock()
	defer s.mu.Unlock()
	return w.op.wire()
}
