package faults

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var resourcePath = regexp.MustCompile(`^/(?:api/v1|apis/[^/]+/[^/]+)/(?:namespaces/[^/]+/)?([^/]+)(/[^/]+)?(/[^/]+)?$`)

// describeKube classifies a request to the API server. It returns no name for discovery, leases and events,
// which no reconcile reads.
func describeKube(r *http.Request) Call {
	match := resourcePath.FindStringSubmatch(r.URL.Path)
	if match == nil || match[1] == "leases" || match[1] == "events" {
		return Call{}
	}
	verb := r.Method
	if r.URL.Query().Has("dryRun") {
		verb = "DRY-RUN"
	} else if verb == http.MethodGet && match[2] == "" {
		verb = "LIST"
	}
	return Call{Name: verb + " " + match[1] + match[3], Write: verb == r.Method && verb != http.MethodGet}
}

// writeKubeFailure answers a request with the error that the API server would give for the failure.
func writeKubeFailure(w http.ResponseWriter, failure Failure) {
	const message = "an injected fault"
	statusErrors := map[Failure]*apierrors.StatusError{
		Throttled:   apierrors.NewTooManyRequests(message, 0),
		Unavailable: apierrors.NewServiceUnavailable(message),
		Conflict:    apierrors.NewConflict(schema.GroupResource{}, "", errors.New(message)),
		Forbidden:   apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(message)),
	}
	writeStatus(w, statusErrors[failure])
}

func writeStatus(w http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.APIVersion = "v1"
	status.Kind = "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

// watchGate controls what reaches the operator's caches: it can delay or drop watch events, and serve an old revision.
// Reads that bypass the caches always get the current state, as they do from a real API server.
type watchGate struct {
	mu sync.Mutex
	// held is nil while events flow.
	held *hold
	// expired holds the paths of watches that have missed events, and must list again.
	expired map[string]bool
}

// hold is one period during which watch events are delayed.
type hold struct {
	// revision, if set, is the resource version from which new caches are filled.
	revision string
	ended    chan struct{}
	dropped  bool
}

func (g *watchGate) current() *hold {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.held
}

// hold delays every watch event until release is called.
func (g *watchGate) hold(revision string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.held = &hold{revision: revision, ended: make(chan struct{})}
}

// release delivers the delayed events, or drops them.
func (g *watchGate) release(drop bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.held != nil {
		g.held.dropped = drop
		close(g.held.ended)
		g.held = nil
	}
}

// swapExpired sets whether the watch on a path has missed events, and returns the previous value.
func (g *watchGate) swapExpired(path string, expired bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	was := g.expired[path]
	g.expired[path] = expired
	return was
}

// pinRevision rewrites a cache's first list, which accepts any revision, to ask for exactly the held revision.
func (g *watchGate) pinRevision(r *http.Request) {
	held := g.current()
	query := r.URL.Query()
	if held != nil && held.revision != "" && query.Get("resourceVersion") == "0" {
		query.Set("resourceVersion", held.revision)
		query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		r.URL.RawQuery = query.Encode()
	}
}

func (g *watchGate) watch(w http.ResponseWriter, r *http.Request, next http.Handler) {
	held := g.current()
	initial := r.URL.Query().Has("sendInitialEvents")
	switch {
	case initial && held != nil && held.revision != "":
		writeStatus(w, apierrors.NewBadRequest("an old revision is served only to lists"))
	case g.swapExpired(r.URL.Path, false) && !initial:
		writeStatus(w, apierrors.NewResourceExpired("events have been missed"))
	default:
		next.ServeHTTP(heldWriter{ResponseWriter: w, gate: g, request: r}, r)
	}
}

// heldWriter blocks the events of one watch while the gate holds them.
type heldWriter struct {
	http.ResponseWriter
	gate    *watchGate
	request *http.Request
}

func (w heldWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w heldWriter) Write(events []byte) (int, error) {
	if held := w.gate.current(); held != nil {
		select {
		case <-w.request.Context().Done():
			return 0, w.request.Context().Err()
		case <-held.ended:
		}
		if held.dropped {
			w.gate.swapExpired(w.request.URL.Path, true)
			return 0, io.ErrClosedPipe
		}
	}
	return w.ResponseWriter.Write(events)
}
