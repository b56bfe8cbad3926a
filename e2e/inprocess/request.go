package inprocess

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Request is a request for a resource, in the terms of RBAC.
type Request struct {
	User string
	// Verb is get, list, watch, create, update, patch or delete.
	Verb                                  string
	Group, Version, Resource, Subresource string
	// Name is "" for a create.
	Namespace, Name string
	DryRun          bool
}

// IsWrite reports whether the request asks for a change.
func (r Request) IsWrite() bool {
	return !r.DryRun && !slices.Contains([]string{"get", "list", "watch"}, r.Verb)
}

func (r Request) String() string {
	return fmt.Sprintf("%s %s %s", r.Verb, path.Join(r.Resource, r.Subresource), path.Join(r.Namespace, r.Name))
}

// Requests returns every request that a user has sent, including those that failed.
func (c *Cluster) Requests(user string) []Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.requests), func(r Request) bool { return r.User != user })
}

// Writes returns those of a user's Requests that are writes, except the writes of Leases.
func (c *Cluster) Writes(user string) []Request {
	return slices.DeleteFunc(c.Requests(user), func(r Request) bool { return !r.IsWrite() || r.Resource == "leases" })
}

// Intercept calls the function before each request is served, until remove is called.
// An error, such as one from apierrors.NewConflict, is the reply. The function may block, or call the cluster.
func (c *Cluster) Intercept(intercept func(Request) error) (remove func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.interceptors = append(c.interceptors, &intercept)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.interceptors = slices.DeleteFunc(c.interceptors, func(f *func(Request) error) bool { return f == &intercept })
	}
}

// receive records a request, and returns the first error of an interceptor.
func (c *Cluster) receive(request Request) error {
	c.mu.Lock()
	c.requests = append(c.requests, request)
	interceptors := slices.Clone(c.interceptors)
	c.mu.Unlock()
	for _, intercept := range interceptors {
		if err := (*intercept)(request); err != nil {
			return err
		}
	}
	return nil
}

// splitPath returns the group and version of an API path, and the segments after them.
func splitPath(urlPath string) (version schema.GroupVersion, rest []string) {
	segments := strings.Split(strings.Trim(urlPath, "/"), "/")
	switch {
	case segments[0] == "api" && len(segments) >= 2:
		return schema.GroupVersion{Version: segments[1]}, segments[2:]
	case segments[0] == "apis" && len(segments) >= 3:
		return schema.GroupVersion{Group: segments[1], Version: segments[2]}, segments[3:]
	default:
		return schema.GroupVersion{}, nil
	}
}

func parseRequest(r *http.Request, version schema.GroupVersion, segments []string) Request {
	request := Request{
		User:    strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "),
		Group:   version.Group,
		Version: version.Version,
		DryRun:  r.URL.Query().Has("dryRun"),
	}
	if len(segments) > 2 && segments[0] == "namespaces" && segments[2] != "status" {
		request.Namespace = segments[1]
		segments = segments[2:]
	}
	segments = append(segments, "", "")
	request.Resource, request.Name, request.Subresource = segments[0], segments[1], segments[2]

	verbs := map[string]string{
		http.MethodGet: "get", http.MethodPost: "create", http.MethodPut: "update",
		http.MethodPatch: "patch", http.MethodDelete: "delete",
	}
	request.Verb = verbs[r.Method]
	if r.URL.Query().Get("watch") == "true" {
		request.Verb = "watch"
	} else if request.Verb == "get" && request.Name == "" {
		request.Verb = "list"
	}
	return request
}
