package cloudmap

import (
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/microoperators/microoperators/common/reconcile"
)

// The reasons of this package's errors.
const (
	ReasonPending       = "Pending"
	ReasonThrottled     = "Throttled"
	ReasonAccessDenied  = "AccessDenied"
	ReasonQuotaExceeded = "QuotaExceeded"
	ReasonRefused       = "Refused"
)

// ErrGone means that the service has been deleted, and with it whatever the caller believed to be in it.
var ErrGone = errors.New("the Cloud Map service has been deleted")

var quotas = map[string]string{
	"CreateHttpNamespace": "namespaces per account and region " +
		"(50 by default; raise it in Service Quotas, or turn on cleanup)",
	"CreateService": "services or DNS records in the namespace",
	"RegisterInstance": "instances per namespace (2,000 by default; raise it in Service Quotas) " +
		"or instances per service (1,000, fixed)",
}

// callError has the same text for the same failure. The SDK's text has request ids and port numbers, so each failure
// would cause a status write.
type callError struct {
	text  string
	cause error
}

func (e callError) Error() string { return e.text }
func (e callError) Unwrap() error { return e.cause }

func classify(operation string, cause error) error {
	answer, answered := errors.AsType[smithy.APIError](cause)
	if !answered {
		return callError{fmt.Sprintf("%s got no answer from Cloud Map: %s", operation, rootCause(cause)), cause}
	}
	err := callError{fmt.Sprintf("%s failed with %s: %s", operation, answer.ErrorCode(), answer.ErrorMessage()), cause}
	if _, throttled := retry.DefaultThrottleErrorCodes[answer.ErrorCode()]; throttled {
		return reconcile.Wait(wait.Jitter(500*time.Millisecond, 1), ReasonThrottled, "%w", err)
	}
	switch answer.ErrorCode() {
	case "AccessDenied", "AccessDeniedException":
		return reconcile.NeedsUser(ReasonAccessDenied,
			"%w; check the IAM role's policy, which must allow servicediscovery:%s, and its trust policy", err, operation)
	case "UnrecognizedClientException", "InvalidSignatureException", "InvalidClientTokenId":
		return reconcile.NeedsUser(ReasonAccessDenied, "%w; check the AWS credentials", err)
	case "ResourceLimitExceeded":
		// Cloud Map's own message may name the instance, and would differ between reconciles.
		err.text = "reached Cloud Map's quota of " + quotas[operation]
		return reconcile.NeedsUser(ReasonQuotaExceeded, "%w", err)
	case "InvalidInput":
		return reconcile.NeedsUser(ReasonRefused, "%w", err)
	}
	return err
}

func rootCause(err error) string {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return "cannot resolve " + lookup.Name
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err.Error()
}

func errorCode(err error) string {
	if answer, ok := errors.AsType[smithy.APIError](err); ok {
		return answer.ErrorCode()
	}
	return ""
}

func isNotFound(err error) bool {
	code := errorCode(err)
	return code == "NamespaceNotFound" || code == "ServiceNotFound"
}
