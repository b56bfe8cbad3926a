package cloudmap_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/google/go-cmp/cmp"

	"github.com/microoperators/microoperators/e2e/sim/cloudmap"
)

const (
	region        = "us-west-2"
	arnPrefix     = "arn:aws:servicediscovery:us-west-2:123456789012:"
	operationTime = 300 * time.Millisecond
)

var start = time.Date(2030, time.March, 4, 5, 6, 7, 250e6, time.UTC)

type attrs = map[string]string

// fixture is a simulator on a clock of its own, and an SDK client for it.
type fixture struct {
	*sd.Client
	t       *testing.T
	sim     *cloudmap.Simulator
	server  *httptest.Server
	elapsed *atomic.Int64
}

// newFixture starts a simulator with the default settings, but without control-plane buckets.
func newFixture(t *testing.T) *fixture {
	settings := cloudmap.DefaultSettings()
	settings.ControlPlaneRate = 0
	f := &fixture{t: t, sim: cloudmap.New(settings), elapsed: &atomic.Int64{}}
	f.sim.SetClock(func() time.Time { return start.Add(time.Duration(f.elapsed.Load())) })
	f.server = httptest.NewServer(f.sim)
	t.Cleanup(f.server.Close)
	return f.as("admin", region)
}

// as returns the same simulator with another client.
func (f *fixture) as(accessKey, region string) *fixture {
	other := *f
	other.Client = sd.New(sd.Options{
		Region:       region,
		BaseEndpoint: &f.server.URL,
		HTTPClient:   bodyCopyingClient{f.server.Client()},
		Retryer:      aws.NopRetryer{},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: "secret"}, nil
		}),
	})
	return &other
}

// bodyCopyingClient sends a copy of each request's body. The SDK closes the original as soon as the reply begins.
// If net/http has yet to see the body's end, it then drops the connection, and these tests do not retry.
type bodyCopyingClient struct{ next *http.Client }

func (c bodyCopyingClient) Do(request *http.Request) (*http.Response, error) {
	if request.Body != nil {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
	}
	return c.next.Do(request)
}

// result holds an SDK call's reply and error, for a test to check.
type result[T any] struct {
	t   *testing.T
	out T
	err error
}

// try makes an SDK call, without the "data-" host prefix.
func try[In, Out any](
	f *fixture, call func(context.Context, In, ...func(*sd.Options)) (Out, error), in In,
) result[Out] {
	out, err := call(f.t.Context(), in, withoutHostPrefix)
	return result[Out]{f.t, out, err}
}

func withoutHostPrefix(options *sd.Options) {
	disable := middleware.InitializeMiddlewareFunc("WithoutHostPrefix", func(
		ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		return next.HandleInitialize(smithyhttp.DisableEndpointHostPrefix(ctx, true), in)
	})
	options.APIOptions = append(options.APIOptions, func(stack *middleware.Stack) error {
		return stack.Initialize.Add(disable, middleware.Before)
	})
}

func (r result[T]) ok() T {
	r.t.Helper()
	if r.err != nil {
		r.t.Fatal(r.err)
	}
	return r.out
}

func (r result[T]) code() string {
	r.t.Helper()
	if r.err == nil {
		return "OK"
	}
	return errorAs[smithy.APIError](r.t, r.err).ErrorCode()
}

var statuses = map[string]int{
	"DuplicateRequest": 409, "ResourceInUse": 409, "RequestLimitExceeded": 429,
	"NamespaceNotFound": 404, "ServiceNotFound": 404, "InstanceNotFound": 404, "OperationNotFound": 404,
	"UnknownOperationException": 404, "InternalFailure": 500, "ServiceUnavailable": 503,
}

// is expects "OK", or an error with this code and its HTTP status.
func (r result[T]) is(code string) {
	r.t.Helper()
	if got := r.code(); got != code {
		r.t.Fatalf("got %s (%v), want %s", got, r.err, code)
	}
	if r.err != nil {
		equal(r.t, errorAs[*smithyhttp.ResponseError](r.t, r.err).HTTPStatusCode(), max(statuses[code], 400))
	}
}

func errorAs[E error](t *testing.T, err error) E {
	t.Helper()
	found, ok := errors.AsType[E](err)
	if !ok {
		t.Fatalf("got %v, want a %T", err, found)
	}
	return found
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func (f *fixture) pass(d time.Duration) {
	f.elapsed.Add(int64(d))
}

func (f *fixture) operation(id *string) *types.Operation {
	f.t.Helper()
	return try(f, f.GetOperation, &sd.GetOperationInput{OperationId: id}).ok().Operation
}

// await lets an operation succeed, and returns its targets.
func (f *fixture) await(id *string) map[string]string {
	f.t.Helper()
	f.pass(operationTime)
	op := f.operation(id)
	equal(f.t, op.Status, types.OperationStatusSuccess)
	return op.Targets
}

func (f *fixture) createNamespace(name string) result[*sd.CreateHttpNamespaceOutput] {
	return try(f, f.CreateHttpNamespace, &sd.CreateHttpNamespaceInput{Name: &name})
}

func (f *fixture) namespace(name string) string {
	f.t.Helper()
	return f.await(f.createNamespace(name).ok().OperationId)["NAMESPACE"]
}

func (f *fixture) dnsNamespace(name, vpc string) string {
	f.t.Helper()
	out := try(f, f.CreatePrivateDnsNamespace, &sd.CreatePrivateDnsNamespaceInput{Name: &name, Vpc: &vpc}).ok()
	return f.await(out.OperationId)["NAMESPACE"]
}

func (f *fixture) getNamespace(id string) result[*sd.GetNamespaceOutput] {
	return try(f, f.GetNamespace, &sd.GetNamespaceInput{Id: &id})
}

func (f *fixture) deleteNamespace(id string) result[*sd.DeleteNamespaceOutput] {
	return try(f, f.DeleteNamespace, &sd.DeleteNamespaceInput{Id: &id})
}

func (f *fixture) createService(namespaceID, name string, records ...types.RecordType) result[*sd.CreateServiceOutput] {
	in := &sd.CreateServiceInput{NamespaceId: &namespaceID, Name: &name}
	if len(records) > 0 {
		in.DnsConfig = dnsConfig(records...)
	}
	return try(f, f.CreateService, in)
}

func dnsConfig(records ...types.RecordType) *types.DnsConfig {
	config := &types.DnsConfig{RoutingPolicy: types.RoutingPolicyWeighted}
	for _, record := range records {
		config.DnsRecords = append(config.DnsRecords, types.DnsRecord{Type: record, TTL: new(int64(60))})
	}
	return config
}

func (f *fixture) service(namespaceID, name string, records ...types.RecordType) string {
	f.t.Helper()
	return *f.createService(namespaceID, name, records...).ok().Service.Id
}

// web creates the service "web" in the namespace "shop".
func (f *fixture) web() string {
	f.t.Helper()
	return f.service(f.namespace("shop"), "web")
}

func (f *fixture) deleteService(id string) result[*sd.DeleteServiceOutput] {
	return try(f, f.DeleteService, &sd.DeleteServiceInput{Id: &id})
}

func (f *fixture) register(serviceID, id string, attributes attrs) result[*sd.RegisterInstanceOutput] {
	return try(f, f.RegisterInstance, &sd.RegisterInstanceInput{
		ServiceId: &serviceID, InstanceId: &id, Attributes: attributes,
	})
}

func (f *fixture) instance(serviceID, id string, attributes attrs) {
	f.t.Helper()
	f.await(f.register(serviceID, id, attributes).ok().OperationId)
}

func (f *fixture) deregister(serviceID, id string) result[*sd.DeregisterInstanceOutput] {
	return try(f, f.DeregisterInstance, &sd.DeregisterInstanceInput{ServiceId: &serviceID, InstanceId: &id})
}

func (f *fixture) getInstance(serviceID, id string) result[*sd.GetInstanceOutput] {
	return try(f, f.GetInstance, &sd.GetInstanceInput{ServiceId: &serviceID, InstanceId: &id})
}

func (f *fixture) discoverWeb(namespace string) result[*sd.DiscoverInstancesOutput] {
	return try(f, f.DiscoverInstances, &sd.DiscoverInstancesInput{NamespaceName: &namespace, ServiceName: new("web")})
}

func (f *fixture) webRevision() result[*sd.DiscoverInstancesRevisionOutput] {
	return try(f, f.DiscoverInstancesRevision,
		&sd.DiscoverInstancesRevisionInput{NamespaceName: new("shop"), ServiceName: new("web")})
}

func (f *fixture) listNamespaces(filters ...types.NamespaceFilter) result[*sd.ListNamespacesOutput] {
	return try(f, f.ListNamespaces, &sd.ListNamespacesInput{Filters: filters})
}
