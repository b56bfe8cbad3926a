package azure

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// QuotaExceeded is the reason of a write that would take more cores than the subscription may have.
const QuotaExceeded = "QuotaExceeded"

const authenticationFailed = "AuthenticationFailed"

// fault is ARM's error body. The SDK's own error prints the whole reply, which is too much for a condition.
type fault struct {
	Code    string  `json:"code"`
	Message string  `json:"message"`
	Details []fault `json:"details"`
	// status is 200 for an operation that failed.
	status int
}

func faultOf(response *http.Response) *fault {
	// AKS sometimes leaves out the wrapper. Whatever cannot be read stays empty.
	var body struct {
		fault
		Error *fault `json:"error"`
		// Status is an operation's.
		Status string `json:"status"`
	}
	payload, _ := runtime.Payload(response)
	_ = json.Unmarshal(payload, &body)
	f := cmp.Or(body.Error, &body.fault)
	f.status, f.Code = response.StatusCode, cmp.Or(f.Code, body.Status, fmt.Sprint("HTTP", response.StatusCode))
	return f
}

func (f *fault) Error() string {
	parts := []string{strings.TrimSuffix(f.Code+": "+strings.Join(strings.Fields(f.Message), " "), ": ")}
	for _, detail := range f.Details[:min(len(f.Details), 3)] {
		parts = append(parts, "("+detail.Error()+")")
	}
	return strings.Join(parts, " ")
}

func (f *fault) Is(target error) bool {
	return target == model.ErrInUse && strings.HasPrefix(f.Code, "InUse")
}

func (f *fault) hasCode(codes ...string) bool {
	return slices.Contains(codes, f.Code) || slices.ContainsFunc(f.Details, func(detail fault) bool { return detail.hasCode(codes...) })
}

func (f *fault) says(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(f.Error()), phrase) })
}

// isAbsent is true only of ARM's own word that a resource does not exist. A proxy's 404, or an unknown subscription, says nothing about that.
func isAbsent(err error) bool {
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	return ok && refusal.StatusCode == http.StatusNotFound &&
		faultOf(refusal.RawResponse).hasCode("NotFound", "ResourceNotFound", "ResourceGroupNotFound", "ParentResourceNotFound")
}

// changed is the error for a write that was planned on a view that is no longer Azure's.
func changed(doing string) error {
	return reconcile.Wait(0, "Changed", "%s: it has changed in Azure since it was read", doing)
}

// classify gives the SDK's error a class and a reason. Doing says what failed, as in "reading the scale set a/b".
func classify(doing string, err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok {
		return signInFault(doing, failure)
	}
	refusal, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return fmt.Errorf("%s: %w", doing, err)
	}
	// OperationNotAllowed alone means a quota, a busy cluster, or a rate limit.
	switch f := faultOf(refusal.RawResponse); {
	case f.status == http.StatusPreconditionFailed || f.hasCode("EtagMismatch"):
		return changed(doing)
	case f.hasCode("OperationPreempted", "AnotherOperationInProgress") || f.status == http.StatusConflict && f.says("in progress", "in-progress"):
		return reconcile.Wait(0, "Busy", "%s: %w", doing, f)
	case f.hasCode("QuotaExceeded", "InsufficientVCPUQuota", "ErrCode_InsufficientVCPUQuota") || f.says("cores quota", "lowprioritycores"):
		return reconcile.NeedsUser(QuotaExceeded, "%s: raise the quota, or ask for fewer VMs: %w", doing, f)
	case f.hasCode("SkuNotAvailable", "AllocationFailed", "ZonalAllocationFailed", "OverconstrainedAllocationRequest", "OverconstrainedZonalAllocationRequest"):
		return reconcile.NeedsUser("OutOfCapacity", "%s: wait, or choose another size or zone: %w", doing, f)
	case f.status == http.StatusUnauthorized || f.status == http.StatusForbidden:
		return reconcile.NeedsUser("AccessDenied", "%s: check the identity's roles, and the subscription's policies: %w", doing, f)
	case f.status == http.StatusOK:
		return reconcile.Transient("OperationFailed", "%s: %w", doing, f)
	case f.status < http.StatusInternalServerError && f.status != http.StatusRequestTimeout && !f.hasCode("RetryableError"):
		return reconcile.NeedsUser("Refused", "%s: %w", doing, f)
	default:
		return fmt.Errorf("%s: %w", doing, f)
	}
}

func signInFault(doing string, failure *azidentity.AuthenticationFailedError) error {
	if failure.RawResponse == nil {
		text, _, _ := strings.Cut(failure.Error(), "\n")
		return reconcile.Transient(authenticationFailed, "%s: cannot sign in: %s", doing, text)
	}
	var body struct {
		Description string `json:"error_description"`
	}
	payload, _ := runtime.Payload(failure.RawResponse)
	_ = json.Unmarshal(payload, &body)
	// The rest differs at each try, and would rewrite the condition each time.
	text, _, _ := strings.Cut(cmp.Or(body.Description, failure.RawResponse.Status), "Trace ID")
	if failure.RawResponse.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%s: cannot sign in: %s", doing, strings.TrimSpace(text))
	}
	return reconcile.NeedsUser(authenticationFailed, "%s: cannot sign in; check the AzureClusterIdentity: %s", doing, strings.TrimSpace(text))
}
