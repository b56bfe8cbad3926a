package gce

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/microoperators/microoperators/operators/psc/internal/model"
)

const (
	regionPath = "projects/shop/regions/us-east1/"
	v1, beta   = "https://www.googleapis.com/compute/v1/", "https://www.googleapis.com/compute/beta/"
)

var vpc = model.Ref{Project: "host", Collection: model.Networks, Name: "vpc"}

func in(collection model.Collection, name string) model.Ref {
	return model.Ref{Project: "shop", Region: "us-east1", Collection: collection, Name: name}
}

type reply struct {
	code       int
	body       string
	retryAfter string
}

func ok(body string) reply { return reply{code: http.StatusOK, body: body} }

func failure(code int, reason, message string) reply {
	return reply{code: code, body: fmt.Sprintf(
		`{"error": {"code": %d, "message": %q, "errors": [{"domain": "global", "reason": %q, "message": %[2]q}]}}`,
		code,
		message,
		reason,
	)}
}

// received is a request. Its line is the method, and the path below the region's.
type received struct {
	line, body string
	query      url.Values
}

// serve points the credentials and the metadata host at a server on loopback, which grants tokens as told, and hands
// the rest to api.
func serve(t *testing.T, token reply, api func(*http.Request) reply) (endpoint string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := token
		if r.URL.Path != "/token" {
			answer = api(r)
		}
		if answer.code == 0 {
			panic(http.ErrAbortHandler)
		}
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", answer.retryAfter)
		w.WriteHeader(answer.code)
		_, _ = io.WriteString(w, answer.body)
	}))
	t.Cleanup(server.Close)
	path := filepath.Join(t.TempDir(), "credentials.json")
	if err := os.WriteFile(
		path,
		fmt.Appendf(nil, `{"type": "authorized_user", "refresh_token": "secret", "token_uri": "%s/token"}`, server.URL),
		0o600,
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", path)
	t.Setenv("GCE_METADATA_HOST", server.Listener.Addr().String())
	return server.URL + "/compute/v1/"
}

// connect returns a client that gets those replies in turn, and the requests that it makes.
// The zero reply breaks the connection.
func connect(t *testing.T, replies ...reply) (Region, <-chan received) {
	t.Helper()
	pending, requests := make(chan reply, len(replies)), make(chan received, len(replies))
	for _, r := range replies {
		pending <- r
	}
	endpoint := serve(t, ok(`{"access_token": "granted", "expires_in": 3600}`), func(r *http.Request) reply {
		if r.Header.Get("Authorization") != "Bearer granted" || !strings.Contains(r.UserAgent(), "microoperators-psc/") {
			t.Errorf("a request has the headers %v", r.Header)
		}
		select {
		case answer := <-pending:
			body, _ := io.ReadAll(r.Body)
			requests <- received{
				r.Method + " " + strings.TrimPrefix(r.URL.Path, "/compute/v1/"+regionPath), string(body), r.URL.Query(),
			}
			return answer
		default:
			t.Errorf("one request too many: %s %s", r.Method, r.URL)
			return reply{}
		}
	})
	client, err := Connect(t.Context(), "shop", endpoint, Limits{})
	if err != nil {
		t.Fatal(err)
	}
	return client.Region("us-east1"), requests
}

func checkEqual[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(
		want, got, cmpopts.EquateEmpty(), cmpopts.EquateComparable(netip.Addr{}, netip.Prefix{}),
	); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

// decode returns nil for no text.
func decode(t *testing.T, text string) (value any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil && text != "" {
		t.Fatalf("%s: %v", text, err)
	}
	return value
}
