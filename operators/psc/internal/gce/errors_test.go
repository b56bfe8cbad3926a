package gce

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const transient, later, needsUser = reconcile.ClassTransient, reconcile.ClassWait, reconcile.ClassNeedsUser

func errorFor(t *testing.T, answer reply) error {
	r, _ := connect(t, answer)
	_, err := r.DeleteAttachment(t.Context(), "db")
	return err
}

func checkClass(t *testing.T, class reconcile.Class, reason, text string, err error) {
	t.Helper()
	c := reconcile.Classify(err)
	if c.Class != class || c.Reason != reason || !strings.Contains(err.Error(), text) ||
		strings.Contains(err.Error(), "\n") ||
		errors.Is(err, model.ErrRaced) != (reason == model.ReasonConditionNotMet) {
		t.Errorf("got %q (%d, %s), want one line with %q (%d, %s)", err, c.Class, c.Reason, text, class, reason)
	}
}

func TestTheClassOfEachError(t *testing.T) {
	for _, c := range []struct {
		answer       reply
		class        reconcile.Class
		reason, text string
	}{
		{
			failure(400, "invalid", "no such project"),
			needsUser,
			model.ReasonRefused,
			"ServiceAttachments.Delete: no such project",
		},
		{failure(400, "invalid", "no PTR record"), needsUser, model.ReasonDomainNotVerified, "verify domain ownership"},
		{
			failure(400, "invalid", "bad 'resource.domainNames'"),
			needsUser,
			model.ReasonDomainNotVerified,
			"verify domain ownership",
		},
		{failure(400, "resourceInUseByAnotherResource", "used by x"), needsUser, model.ReasonInUse, "used by x"},
		{failure(400, "resourceNotReady", "busy"), transient, model.ReasonResourceNotReady, "busy"},
		{failure(401, "authError", "who"), needsUser, model.ReasonPermissionDenied, "IAM role"},
		{failure(403, "forbidden", "no"), needsUser, model.ReasonPermissionDenied, "IAM role"},
		{failure(403, "quotaExceeded", "full"), needsUser, model.ReasonQuotaExceeded, "raise the quota"},
		{failure(403, "rateLimitExceeded", "slow"), later, model.ReasonThrottled, "slow"},
		{failure(403, "userRateLimitExceeded", "slow"), later, model.ReasonThrottled, "slow"},
		{
			reply{
				code: 403,
				body: `{"error": {"code": 403, "message": "slow", "details": [{"reason": ` +
					`"CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"}]}}`,
			},
			later,
			model.ReasonThrottled,
			"slow",
		},
		{failure(404, "notFound", "no target"), needsUser, model.ReasonNotFound, "no target"},
		{failure(409, "alreadyExists", "twice"), later, model.ReasonConditionNotMet, "twice"},
		{failure(412, "conditionNotMet", "stale"), later, model.ReasonConditionNotMet, "stale"},
		{reply{code: 429}, later, model.ReasonThrottled, "HTTP status 429"},
		{failure(500, "backendError", "oops"), transient, model.ReasonCloudUnavailable, "oops"},
		{reply{code: 502, body: "<html>\nBad Gateway\n</html>"}, transient, model.ReasonCloudUnavailable, "HTTP status 502"},
		{ok(`{"name": "cut sho`), transient, model.ReasonCloudUnavailable, "ServiceAttachments.Delete: "},
		{reply{}, transient, model.ReasonCloudUnavailable, "ServiceAttachments.Delete: "},
	} {
		checkClass(t, c.class, c.reason, c.text, errorFor(t, c.answer))
	}
}

func TestOnlyAMissingPermissionIsForbidden(t *testing.T) {
	for answer, want := range map[reply]bool{
		failure(403, "forbidden", "no"):           true,
		failure(403, "quotaExceeded", "full"):     false,
		failure(403, "rateLimitExceeded", "slow"): false,
		failure(401, "authError", "who"):          false,
		failure(404, "notFound", "no region"):     false,
	} {
		_, forbidden := errors.AsType[model.ForbiddenError](errorFor(t, answer))
		checkEqual(t, want, forbidden)
	}
}

func TestTheClassOfEachFailedOperation(t *testing.T) {
	for _, c := range []struct {
		status int
		code   string
		class  reconcile.Class
		reason string
	}{
		{403, "QUOTA_EXCEEDED", needsUser, model.ReasonQuotaExceeded},
		{403, "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED", later, model.ReasonThrottled},
		{403, "RESOURCE_OPERATION_RATE_EXCEEDED", later, model.ReasonThrottled},
		{400, "RESOURCE_NOT_READY", transient, model.ReasonResourceNotReady},
		{400, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", needsUser, model.ReasonInUse},
		{412, "CONDITION_NOT_MET", later, model.ReasonConditionNotMet},
		{0, "INTERNAL_ERROR", transient, model.ReasonCloudUnavailable},
	} {
		r, _ := connect(t, ok(fmt.Sprintf(
			`{"status": "DONE", "httpErrorStatusCode": %d, "error": {"errors": [{"code": "OTHER", "message": "first"}, `+
				`{"code": %q}]}}`,
			c.status,
			c.code,
		)))
		operation, err := r.AwaitOperation(t.Context(), "op")
		checkEqual(t, nil, err)
		checkClass(t, c.class, c.reason, "first; "+c.code, operation.Err)
	}
}

func TestRetryAfterIsHonouredWithinReason(t *testing.T) {
	for answer, want := range map[reply][2]time.Duration{
		{code: 429, retryAfter: "42"}:    {42 * time.Second, 42 * time.Second},
		{code: 503, retryAfter: "42"}:    {42 * time.Second, 42 * time.Second},
		{code: 429, retryAfter: "86400"}: {time.Hour, time.Hour},
		{code: 429, retryAfter: "-1"}:    {5 * time.Second, 10 * time.Second},
		{code: 429, retryAfter: "soon"}:  {5 * time.Second, 10 * time.Second},
		{code: 429}:                      {5 * time.Second, 10 * time.Second},
	} {
		if c := reconcile.Classify(errorFor(t, answer)); c.Class != later || c.After < want[0] || c.After > want[1] {
			t.Errorf("%+v: got class %d and %s, want to wait %v", answer, c.Class, c.After, want)
		}
	}
}

func TestCredentialsThatGetNoTokenFailAtTheStart(t *testing.T) {
	endpoint := serve(t, reply{code: http.StatusBadRequest, body: `{"error": "invalid_grant"}`},
		func(r *http.Request) reply {
			t.Errorf("a request for %s", r.URL)
			return reply{}
		})
	_, err := Connect(t.Context(), "shop", endpoint, nil)
	if text := fmt.Sprint(err); !strings.Contains(text, "GOOGLE_APPLICATION_CREDENTIALS") ||
		!strings.Contains(text, "invalid_grant") || strings.Contains(text, "secret") {
		t.Error(text)
	}
}

func TestALimitHoldsBackOnlyItsMethod(t *testing.T) {
	r, _ := connect(t, ok(`{}`), ok(`{}`), ok(`{}`))
	checkEqual(t, nil, r.limits.Add("beta.Addresses.Get,qps,0.0001,2"))
	// The limiter gives up at once on a wait that would pass the deadline.
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	for _, heldBack := range []bool{false, false, true} {
		_, err := r.Address(ctx, "db")
		checkEqual(t, heldBack, err != nil)
	}
	_, err := r.Endpoint(ctx, "db")
	checkEqual(t, nil, err)
}

func TestMalformedLimitsAreRefused(t *testing.T) {
	for _, spec := range []string{
		"", "Addresses.Get,qps,1,1", "ga.Addresses.Get,rpm,1,1", "ga.Addresses.Get,qps,1", "ga.Addresses.Get,qps,1,5,5",
		"ga.Addresses.Get,qps,0,1", "ga.Addresses.Get,qps,NaN,1", "ga.Addresses.Get,qps,1,0", "ga.Addresses.Get,qps,1,1.5",
	} {
		if limits := (Limits{}); limits.Add(spec) == nil || len(limits) > 0 {
			t.Errorf("%q is accepted", spec)
		}
	}
}
