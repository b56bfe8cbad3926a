package gce

import (
	"fmt"
	"net/http"
	"strconv"
)

// refusalKind is an error's HTTP status, its reason in a reply, and its code in an operation.
type refusalKind struct {
	status       int
	reason, code string
}

var (
	alreadyExists    = refusalKind{http.StatusConflict, "alreadyExists", "RESOURCE_ALREADY_EXISTS"}
	conditionNotMet  = refusalKind{http.StatusPreconditionFailed, "conditionNotMet", "CONDITION_NOT_MET"}
	forbidden        = refusalKind{http.StatusForbidden, "forbidden", "PERMISSIONS_ERROR"}
	invalid          = refusalKind{http.StatusBadRequest, "invalid", "INVALID_FIELD_VALUE"}
	ipSpaceExhausted = refusalKind{http.StatusBadRequest, "ipSpaceExhausted", "IP_SPACE_EXHAUSTED"}
	notFound         = refusalKind{http.StatusNotFound, "notFound", "RESOURCE_NOT_FOUND"}
	notReady         = refusalKind{http.StatusBadRequest, "resourceNotReady", "RESOURCE_NOT_READY"}
	quotaExceeded    = refusalKind{http.StatusForbidden, "quotaExceeded", "QUOTA_EXCEEDED"}
	rateLimited      = refusalKind{http.StatusForbidden, "rateLimitExceeded", "RATE_LIMIT_EXCEEDED"}
	resourceInUse    = refusalKind{http.StatusBadRequest, "resourceInUseByAnotherResource", "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE"}
	unauthenticated  = refusalKind{http.StatusUnauthorized, "required", "UNAUTHENTICATED"}
	// A 404 would pass for an absent resource, and a 501 would be retried.
	notSimulated = refusalKind{http.StatusBadRequest, "notSimulated", "UNSUPPORTED_OPERATION"}
)

// refusal is why a request or an operation failed.
type refusal struct {
	refusalKind
	message    string
	detail     string // The reason of a google.rpc.ErrorInfo.
	retryAfter int
}

func (k refusalKind) with(format string, args ...any) *refusal {
	return &refusal{refusalKind: k, message: fmt.Sprintf(format, args...)}
}

func invalidField(field string, value any, why string, args ...any) *refusal {
	return invalid.with("Invalid value for field '%s': '%v'. %s", field, value, fmt.Sprintf(why, args...))
}

func missing(path any) *refusal {
	return notFound.with("The resource '%s' was not found", path)
}

func inUse(used, by ref) *refusal {
	return resourceInUse.with("The %s resource '%s' is already being used by '%s'", used.kind.noun(), used, by)
}

type errorWire struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Errors  []errorItemWire `json:"errors"`
	Details []errorInfoWire `json:"details,omitempty"`
}

type errorItemWire struct {
	Domain  string `json:"domain"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

type errorInfoWire struct {
	Type   string `json:"@type"`
	Domain string `json:"domain"`
	Reason string `json:"reason"`
}

func (r *refusal) write(w http.ResponseWriter) {
	reply := errorWire{Code: r.status, Message: r.message, Errors: []errorItemWire{{"global", r.reason, r.message}}}
	if r.detail != "" {
		reply.Details = []errorInfoWire{{"type.googleapis.com/google.rpc.ErrorInfo", "compute.googleapis.com", r.detail}}
	}
	if r.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(r.retryAfter))
	}
	writeJSON(w, r.status, map[string]errorWire{"error": reply})
}
