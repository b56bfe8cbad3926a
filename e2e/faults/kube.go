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

// describeKube gives no name to discovery, nor to leases and events, which no pass reads.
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

func refuseKube(w http.ResponseWriter, refusal Failure) {
	const why = "an injected fault"
	writeStatus(w, map[Failure]*apierrors.StatusError{
		Throttled: apierrors.NewTooManyRequests(why, 0), Unavailable: apierrors.NewServiceUnavailable(why),
		Conflict: apierrors.NewConflict(schema.GroupResource{}, "", errors.New(why)), Forbidden: apierrors.NewForbidden(schema.GroupResource{}, "", errors.New(why)),
	}[refusal])
}

func writeStatus(w http.ResponseWriter, refusal *apierrors.StatusError) {
	status := refusal.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

// view is what the operator's caches are told. Reads that bypass them always get the truth, as they do from a real API server.
type view struct {
	mu sync.Mutex
	// held is nil while events flow.
	held *hold
	// expired holds the paths of watches that have missed events, and must list again.
	expired map[string]bool
}

type hold struct {
	// revision, if set, is what new caches are filled from.
	revision string
	ended    chan struct{}
	dropped  bool
}

func (v *view) current() *hold {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.held
}

// hold keeps every event back.
func (v *view) hold(revision string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.held = &hold{revision: revision, ended: make(chan struct{})}
}

// release delivers those events, or drops them.
func (v *view) release(drop bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.held != nil {
		v.held.dropped = drop
		close(v.held.ended)
		v.held = nil
	}
}

// swapExpired returns the old value.
func (v *view) swapExpired(path string, expired bool) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	was := v.expired[path]
	v.expired[path] = expired
	return was
}

// age turns a cache's first list, which accepts any revision, into one of the held revision.
func (v *view) age(r *http.Request) {
	if held, query := v.current(), r.URL.Query(); held != nil && held.revision != "" && query.Get("resourceVersion") == "0" {
		query.Set("resourceVersion", held.revision)
		query.Set("resourceVersionMatch", string(metav1.ResourceVersionMatchExact))
		r.URL.RawQuery = query.Encode()
	}
}

func (v *view) watch(w http.ResponseWriter, r *http.Request, next http.Handler) {
	held, initial := v.current(), r.URL.Query().Has("sendInitialEvents")
	switch {
	case initial && held != nil && held.revision != "":
		writeStatus(w, apierrors.NewBadRequest("this view is served only by lists"))
	case v.swapExpired(r.URL.Path, false) && !initial:
		writeStatus(w, apierrors.NewResourceExpired("events have been missed"))
	default:
		next.ServeHTTP(heldWriter{w, v, r}, r)
	}
}

type heldWriter struct {
	http.ResponseWriter
	view    *view
	request *http.Request
}

func (w heldWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w heldWriter) Write(events []byte) (int, error) {
	if held := w.view.current(); held != nil {
		select {
		case <-w.request.Context().Done():
			return 0, w.request.Context().Err()
		case <-held.ended:
		}
		if held.dropped {
			w.view.swapExpired(w.request.URL.Path, true)
			return 0, io.ErrClosedPipe
		}
	}
	return w.ResponseWriter.Write(events)
}
