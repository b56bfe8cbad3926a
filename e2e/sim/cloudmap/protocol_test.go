package cloudmap_test

import (
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"

	sd "github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"
)

const authorization = "AWS4-HMAC-SHA256 Credential=cli/20300304/us-west-2/servicediscovery/aws4_request, " +
	"SignedHeaders=host;x-amz-date, Signature=0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

type response struct {
	status            int
	contentType, body string
}

func (f *fixture) send(method, path, body string, headers map[string]string) response {
	f.t.Helper()
	req, err := http.NewRequestWithContext(f.t.Context(), method, f.server.URL+path, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	for name, value := range headers {
		req.Header.Set(name, value)
	}
	resp, err := f.server.Client().Do(req)
	if err != nil {
		f.t.Fatal(err)
	}
	reply, err := io.ReadAll(resp.Body)
	if closeErr := resp.Body.Close(); err != nil || closeErr != nil {
		f.t.Fatal(err, closeErr)
	}
	return response{resp.StatusCode, resp.Header.Get("Content-Type"), string(reply)}
}

// sendJSON makes an AWS JSON 1.1 call, with some of its headers replaced.
func (f *fixture) sendJSON(operation, body string, replaced map[string]string) response {
	f.t.Helper()
	headers := map[string]string{
		"Authorization": authorization,
		"Content-Type":  "application/x-amz-json-1.1",
		"X-Amz-Date":    "20300304T050607Z",
		"X-Amz-Target":  "Route53AutoNaming_v20170314." + operation,
	}
	maps.Copy(headers, replaced)
	return f.send(http.MethodPost, "/", body, headers)
}

func decode[T any](t *testing.T, body string) T {
	t.Helper()
	var value T
	if err := json.Unmarshal([]byte(body), &value); err != nil {
		t.Fatalf("decoding %q: %v", body, err)
	}
	return value
}

func TestJSONProtocol(t *testing.T) {
	f := newFixture(t)
	created := f.sendJSON("CreateHttpNamespace", `{"Name": "shop"}`, nil)
	equal(t, created.contentType, "application/x-amz-json-1.1")
	opID := decode[map[string]string](t, created.body)["OperationId"]
	ns := f.await(&opID)["NAMESPACE"]
	equal(t, decode[any](t, f.sendJSON("GetOperation", created.body, nil).body), decode[any](t, `{"Operation": {
		"Id": "`+opID+`", "OwnerAccount": "123456789012", "Type": "CREATE_NAMESPACE", "Status": "SUCCESS",
		"CreateDate": 1898831167.25, "UpdateDate": 1898831167.55, "Targets": {"NAMESPACE": "`+ns+`"}}}`))
	equal(t, f.sendJSON("ListServices", `{}`, nil).body, `{"Services":[]}`)

	f.instance(f.service(ns, "web"), "a", attrs{"k": "v"})
	found := f.sendJSON("DiscoverInstances", `{"NamespaceName": "shop", "ServiceName": "web", "MaxResults": 1}`, nil)
	equal(t, decode[any](t, found.body), decode[any](t, `{"InstancesRevision": 1, "Instances": [
		{"InstanceId": "a", "NamespaceName": "shop", "ServiceName": "web",
		"HealthStatus": "UNKNOWN", "Attributes": {"k": "v"}}]}`))

	equal(t, decode[map[string]string](t, f.sendJSON("CreateHttpNamespace", `{"Name": "shop"}`, nil).body),
		map[string]string{"__type": "NamespaceAlreadyExists", "Message": "Namespace shop already exists", "NamespaceId": ns})
}

func TestBadBodies(t *testing.T) {
	f := newFixture(t)
	for _, tc := range []struct{ operation, body, want string }{
		{"ListServices", `{`, "SerializationException"},
		{"ListServices", `{} {}`, "SerializationException"},
		{"ListServices", `{"MaxResults": "1"}`, "SerializationException"},
		{"ListServices", `{"Limit": 1}`, "InvalidInput"},
		{"ListServices", `{"maxResults": 1}`, "InvalidInput"},
		{"ListServices", `{"Filters": [{"Name": "NAMESPACE_ID", "Values": ["ns-1"], "Not": true}]}`, "InvalidInput"},
		{"GetService", `{}`, "InvalidInput"},
		{"CreateService", `{"Name": "web"}`, "InvalidInput"},
		{"CreateService", `{"Name": "web", "DnsConfig": {"NamespaceId": "ns-1", "DnsRecords": [{"Type": "A"}]}}`,
			"InvalidInput"},
		{"CreateService", `{"Name": "web", "DnsConfig": {"NamespaceId": "ns-1", "DnsRecords": [{"Type": "A", "TTL": 0}]}}`,
			"NamespaceNotFound"},
		{"CreatePrivateDnsNamespace", `{"Name": "corp"}`, "InvalidInput"},
		{"CreatePrivateDnsNamespace", `{"Name": "corp", "Vpc": "vpc-1", "Properties": {}}`, "InvalidInput"},
		{"RegisterInstance", `{"ServiceId": "srv-1", "InstanceId": "a"}`, "InvalidInput"},
		{"UpdateService", `{}`, "UnknownOperationException"},
	} {
		if got := f.sendJSON(tc.operation, tc.body, nil); decode[map[string]string](t, got.body)["__type"] != tc.want {
			t.Errorf("%s %s: got %s, want %s", tc.operation, tc.body, got.body, tc.want)
		}
	}
}

func TestBadHeaders(t *testing.T) {
	f := newFixture(t)
	for _, tc := range []struct{ name, value, want string }{
		{"Authorization", "", "MissingAuthenticationTokenException"},
		{"Authorization", "Bearer token", "IncompleteSignatureException"},
		{"Authorization", strings.Replace(authorization, "host;", "", 1), "IncompleteSignatureException"},
		{"Authorization", strings.Replace(authorization, "servicediscovery", "route53", 1), "InvalidSignatureException"},
		{"X-Amz-Date", "", "IncompleteSignatureException"},
		{"X-Amz-Target", "Other.ListServices", "UnknownOperationException"},
		{"Content-Type", "text/plain", "SerializationException"},
	} {
		got := f.sendJSON("ListServices", `{}`, map[string]string{tc.name: tc.value})
		if decode[map[string]string](t, got.body)["__type"] != tc.want {
			t.Errorf("%s: %s: got %s, want %s", tc.name, tc.value, got.body, tc.want)
		}
	}
}

func TestWhatIsNotSimulatedIsRejected(t *testing.T) {
	f := newFixture(t)
	try(f, f.ListOperations, &sd.ListOperationsInput{}).is("UnknownOperationException")
	in := &sd.CreateServiceInput{
		NamespaceId:       new(f.namespace("shop")),
		Name:              new("web"),
		HealthCheckConfig: &types.HealthCheckConfig{Type: "TCP"},
	}
	equal(t, *errorAs[*types.InvalidInput](t, try(f, f.CreateService, in).err).Message,
		`Member "HealthCheckConfig" is unknown, or not simulated`)
}
