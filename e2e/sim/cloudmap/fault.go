package cloudmap

import (
	"fmt"
	"net/http"
)

// faultKind is an AWS error code and its HTTP status.
type faultKind struct {
	code   string
	status int
}

// The errors that Cloud Map declares, with the statuses in its API model.
var (
	duplicateRequest       = faultKind{"DuplicateRequest", http.StatusConflict}
	instanceNotFound       = faultKind{"InstanceNotFound", http.StatusNotFound}
	invalidInput           = faultKind{"InvalidInput", http.StatusBadRequest}
	namespaceAlreadyExists = faultKind{"NamespaceAlreadyExists", http.StatusBadRequest}
	namespaceNotFound      = faultKind{"NamespaceNotFound", http.StatusNotFound}
	operationNotFound      = faultKind{"OperationNotFound", http.StatusNotFound}
	requestLimitExceeded   = faultKind{"RequestLimitExceeded", http.StatusTooManyRequests}
	resourceInUse          = faultKind{"ResourceInUse", http.StatusConflict}
	resourceLimitExceeded  = faultKind{"ResourceLimitExceeded", http.StatusBadRequest}
	serviceAlreadyExists   = faultKind{"ServiceAlreadyExists", http.StatusBadRequest}
	serviceNotFound        = faultKind{"ServiceNotFound", http.StatusNotFound}
	tooManyTags            = faultKind{"TooManyTagsException", http.StatusBadRequest}
)

// The errors common to AWS services, which the API model leaves out.
var (
	accessDenied          = faultKind{"AccessDeniedException", http.StatusBadRequest}
	incompleteSignature   = faultKind{"IncompleteSignatureException", http.StatusBadRequest}
	internalFailure       = faultKind{"InternalFailure", http.StatusInternalServerError}
	invalidSignature      = faultKind{"InvalidSignatureException", http.StatusBadRequest}
	malformedBody         = faultKind{"SerializationException", http.StatusBadRequest}
	missingAuthentication = faultKind{"MissingAuthenticationTokenException", http.StatusForbidden}
	serviceUnavailable    = faultKind{"ServiceUnavailable", http.StatusServiceUnavailable}
	throttling            = faultKind{"ThrottlingException", http.StatusBadRequest}
	unknownOperation      = faultKind{"UnknownOperationException", http.StatusNotFound}
)

// fault is the body of an error response.
type fault struct {
	status int

	Code                 string `json:"__type"`
	Message              string `json:"Message"`
	CreatorRequestID     string `json:"CreatorRequestId,omitempty"`
	DuplicateOperationID string `json:"DuplicateOperationId,omitempty"`
	NamespaceID          string `json:"NamespaceId,omitempty"`
	ServiceID            string `json:"ServiceId,omitempty"`
	ServiceARN           string `json:"ServiceArn,omitempty"`
}

func (k faultKind) with(format string, args ...any) *fault {
	return &fault{status: k.status, Code: k.code, Message: fmt.Sprintf(format, args...)}
}
