package cloudmap

import (
	"fmt"
	"net/http"
)

// faultKind is an AWS error code and its HTTP status.
type faultKind struct {
	code   string
	status int
	origin faultOrigin
}

// faultOrigin decides where clients look for the message.
type faultOrigin int

const (
	declared faultOrigin = iota // In "Message".
	common                      // In "message".
)

// The errors that Cloud Map declares, with the statuses in its API model.
var (
	duplicateRequest       = faultKind{"DuplicateRequest", http.StatusConflict, declared}
	instanceNotFound       = faultKind{"InstanceNotFound", http.StatusNotFound, declared}
	invalidInput           = faultKind{"InvalidInput", http.StatusBadRequest, declared}
	namespaceAlreadyExists = faultKind{"NamespaceAlreadyExists", http.StatusBadRequest, declared}
	namespaceNotFound      = faultKind{"NamespaceNotFound", http.StatusNotFound, declared}
	operationNotFound      = faultKind{"OperationNotFound", http.StatusNotFound, declared}
	requestLimitExceeded   = faultKind{"RequestLimitExceeded", http.StatusTooManyRequests, declared}
	resourceInUse          = faultKind{"ResourceInUse", http.StatusConflict, declared}
	resourceLimitExceeded  = faultKind{"ResourceLimitExceeded", http.StatusBadRequest, declared}
	serviceAlreadyExists   = faultKind{"ServiceAlreadyExists", http.StatusBadRequest, declared}
	serviceNotFound        = faultKind{"ServiceNotFound", http.StatusNotFound, declared}
	tooManyTags            = faultKind{"TooManyTagsException", http.StatusBadRequest, declared}
)

// The errors common to AWS services, which the API model leaves out.
var (
	accessDenied          = faultKind{"AccessDeniedException", http.StatusBadRequest, common}
	incompleteSignature   = faultKind{"IncompleteSignatureException", http.StatusBadRequest, common}
	internalFailure       = faultKind{"InternalFailure", http.StatusInternalServerError, common}
	invalidSignature      = faultKind{"InvalidSignatureException", http.StatusBadRequest, common}
	malformedBody         = faultKind{"SerializationException", http.StatusBadRequest, common}
	missingAuthentication = faultKind{"MissingAuthenticationTokenException", http.StatusForbidden, common}
	serviceUnavailable    = faultKind{"ServiceUnavailable", http.StatusServiceUnavailable, common}
	throttling            = faultKind{"ThrottlingException", http.StatusBadRequest, common}
	unknownOperation      = faultKind{"UnknownOperationException", http.StatusNotFound, common}
)

// fault is the body of an error response.
type fault struct {
	status int

	Code                 string `json:"__type"`
	Message              string `json:"Message,omitempty"`
	CommonMessage        string `json:"message,omitempty"`
	CreatorRequestID     string `json:"CreatorRequestId,omitempty"`
	DuplicateOperationID string `json:"DuplicateOperationId,omitempty"`
	NamespaceID          string `json:"NamespaceId,omitempty"`
	ServiceID            string `json:"ServiceId,omitempty"`
	ServiceARN           string `json:"ServiceArn,omitempty"`
}

func (k faultKind) with(format string, args ...any) *fault {
	message := fmt.Sprintf(format, args...)
	if k.origin == common {
		return &fault{status: k.status, Code: k.code, CommonMessage: message}
	}
	return &fault{status: k.status, Code: k.code, Message: message}
}
