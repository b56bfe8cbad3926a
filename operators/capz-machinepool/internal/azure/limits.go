package azure

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"golang.org/x/time/rate"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

// unsaidDelay is the pause after a 429 with no Retry-After.
const unsaidDelay = 10 * time.Second

// gates holds back each call that Azure has asked to wait.
type gates struct {
	mu     sync.Mutex
	closed map[scope]time.Time
	paces  map[scope]*rate.Limiter
}

// scope is the reads, or the writes, to a subscription or to one resource in it, by all principals or by one.
type scope struct {
	subscription, resource, principal string
	write                             bool
}

func newGates() *gates {
	return &gates{closed: map[scope]time.Time{}, paces: map[scope]*rate.Limiter{}}
}

func (g *gates) close(s scope, pause time.Duration) {
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.closed, func(_ scope, until time.Time) bool { return time.Now().After(until) })
	if until := time.Now().Add(pause); until.After(g.closed[s]) {
		g.closed[s] = until
	}
}

// check returns an error while any of the scopes is closed.
func (g *gates) check(scopes ...scope) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	var until time.Time
	for _, s := range scopes {
		if g.closed[s].After(until) {
			until = g.closed[s]
		}
	}
	if pause := time.Until(until); pause > 0 {
		return throttled(pause)
	}
	return nil
}

func throttled(pause time.Duration) error {
	return reconcile.Wait(pause, "Throttled", "%w: it has asked for a pause", model.ErrThrottled)
}

// pace stays a fifth inside ARM's buckets for a principal: 250 reads refilled at 25 a second, and 200 writes at 10.
func (g *gates) pace(s scope, readsPerSecond float64) *rate.Limiter {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.paces[s] == nil {
		g.paces[s] = rate.NewLimiter(rate.Limit(readsPerSecond), 200)
		if s.write {
			g.paces[s] = rate.NewLimiter(rate.Limit(readsPerSecond*2/5), 160)
		}
	}
	return g.paces[s]
}

func (g *gates) policy(principal model.Principal, subscription string, readsPerSecond float64) *gatePolicy {
	return &gatePolicy{gates: g, principal: principal.TenantID + "/" + principal.ClientID, subscription: subscription, readsPerSecond: readsPerSecond}
}

// gatePolicy sees every call of one client, polls and later pages included.
type gatePolicy struct {
	*gates
	principal, subscription string
	readsPerSecond          float64
}

// topResource finds the scale set or cluster that a path is about.
var topResource = regexp.MustCompile(`/resourcegroups/[^/]+/providers/[^/]+/[^/]+/[^/]+`)

func (p *gatePolicy) Do(request *policy.Request) (*http.Response, error) {
	raw := request.Raw()
	wide := scope{subscription: p.subscription, write: raw.Method != http.MethodGet}
	narrow, own, signIn := wide, wide, p.signIn()
	narrow.resource, own.principal = topResource.FindString(strings.ToLower(raw.URL.Path)), p.principal

	if err := p.check(wide, narrow, signIn); err != nil {
		return nil, err
	}
	if err := p.pace(own, p.readsPerSecond).Wait(raw.Context()); err != nil {
		return nil, err
	}
	if err := p.check(wide, narrow, signIn); err != nil {
		return nil, err
	}
	started := time.Now()
	response, err := request.Next()
	operator.ObserveCloudCall(operationName(raw.Context()), resultOf(response, err), time.Since(started))

	if err != nil {
		return nil, p.heedEntra(err)
	}
	if limitsOneResource(response) {
		wide = narrow
	}
	if err := p.heed(response, wide); err != nil {
		runtime.Drain(response)
		return nil, err
	}
	return response, nil
}

func (p *gatePolicy) signIn() scope { return scope{principal: p.principal} }

// heed closes a gate for as long as a refusal asks. It returns an error if that was a 429.
func (p *gatePolicy) heed(response *http.Response, s scope) error {
	pause := retryAfter(response)
	if response.StatusCode == http.StatusTooManyRequests {
		p.close(s, cmp.Or(pause, unsaidDelay))
		return throttled(cmp.Or(pause, unsaidDelay))
	}
	if response.StatusCode >= http.StatusBadRequest && pause > 0 {
		p.close(s, pause)
	}
	return nil
}

func (p *gatePolicy) heedEntra(err error) error {
	if failure, ok := errors.AsType[*azidentity.AuthenticationFailedError](err); ok && failure.RawResponse != nil {
		return cmp.Or(p.heed(failure.RawResponse, p.signIn()), err)
	}
	return err
}

// limitsOneResource reports whether a refusal is known to leave the subscription's other resources alone.
func limitsOneResource(response *http.Response) bool {
	if response.StatusCode < http.StatusBadRequest {
		return false
	}
	if response.StatusCode != http.StatusTooManyRequests {
		return true
	}
	if strings.HasSuffix(faultOf(response).Code, "RequestsThrottled") {
		return false
	}
	// Compute lists its buckets as POLICY;REMAINING. AKS limits the writes of each cluster by itself.
	one := strings.Contains(response.Request.URL.Path, "/Microsoft.ContainerService/") && response.Request.Method == http.MethodPut
	for bucket := range strings.SplitSeq(strings.Join(response.Header.Values("x-ms-ratelimit-remaining-resource"), ","), ",") {
		if name, empty := strings.CutSuffix(strings.TrimSpace(bucket), ";0"); empty && strings.HasSuffix(name, "Resource") {
			one = true
		} else if empty && strings.Contains(name, "Subscription") {
			return false
		}
	}
	return one
}

func retryAfter(response *http.Response) time.Duration {
	if response == nil {
		return 0
	}
	text := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(text, 10, 32); err == nil {
		return time.Duration(max(seconds, 0)) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(time.Until(date), 0)
	}
	return 0
}

// operationName turns the SDK's VirtualMachineScaleSetsClient.Get into VirtualMachineScaleSets.Get. Only polls have no name.
func operationName(ctx context.Context) string {
	name, _ := ctx.Value(runtime.CtxAPINameKey{}).(string)
	return cmp.Or(strings.NewReplacer("Client.Begin", ".", "Client.New", ".", "Client.", ".", "Pager", "").Replace(name), "Operations.Get")
}

func resultOf(response *http.Response, err error) string {
	switch _, signIn := errors.AsType[*azidentity.AuthenticationFailedError](err); {
	case signIn:
		return authenticationFailed
	case err != nil:
		return operator.ResultNoAnswer
	case response.StatusCode < http.StatusBadRequest:
		return operator.ResultOK
	default:
		return faultOf(response).Code
	}
}
