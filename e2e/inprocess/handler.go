package inprocess

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/version"
)

// call is a request with what is needed to serve it.
type call struct {
	Request
	kind kind
	body []byte
	// patchType is the Content-Type of a patch.
	patchType    types.PatchType
	fieldManager string
	force        bool
	// metadataOnly is true if the client wants PartialObjectMetadata.
	metadataOnly bool
}

// ServeHTTP serves the Kubernetes API, in JSON. Use it to put a handler of your own in front of the cluster.
func (c *Cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	err := c.serve(w, r)
	if err == nil {
		return
	}
	statusErr, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		statusErr = apierrors.NewInternalError(err)
	}
	status := statusErr.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	w.WriteHeader(int(status.Code))
	_ = json.NewEncoder(w).Encode(status)
}

func (c *Cluster) serve(w http.ResponseWriter, r *http.Request) error {
	groupVersion, segments := splitPath(r.URL.Path)
	if len(segments) == 0 {
		return c.serveDiscovery(json.NewEncoder(w), r.URL.Path, groupVersion)
	}
	request := parseRequest(r, groupVersion, segments)
	if err := c.receive(request); err != nil {
		return err
	}
	call, err := c.newCall(r, request)
	if err != nil {
		return err
	}
	switch call.Verb {
	case "list":
		return c.serveList(w, r, call)
	case "watch":
		return c.serveWatch(w, r, call)
	}
	object, created, err := c.store.serve(call)
	if err != nil {
		return err
	}
	if created {
		w.WriteHeader(http.StatusCreated)
	}
	return json.NewEncoder(w).Encode(call.present(object).Object)
}

func (c *Cluster) serveDiscovery(out *json.Encoder, path string, groupVersion schema.GroupVersion) error {
	switch path {
	case "/version":
		return out.Encode(version.Info{Major: "1", Minor: "37", GitVersion: "v1.37.0"})
	case "/api":
		return out.Encode(metav1.APIVersions{Versions: []string{"v1"}})
	case "/apis":
		return out.Encode(apiGroups(c.store.servedKinds()))
	}
	resources, err := apiResources(c.store.servedKinds(), groupVersion)
	if err != nil {
		return err
	}
	return out.Encode(resources)
}

func (c *Cluster) newCall(r *http.Request, request Request) (call, error) {
	k, served := c.store.findKind(request)
	if !served || request.Subresource != "" && (request.Subresource != "status" || !k.hasStatus) {
		return call{}, errNotServed(request.Verb, schema.GroupResource{Group: request.Group, Resource: request.Resource})
	}
	body, err := io.ReadAll(r.Body)
	program, _, _ := strings.Cut(r.UserAgent(), "/")
	return call{
		Request:      request,
		kind:         k,
		body:         body,
		patchType:    types.PatchType(r.Header.Get("Content-Type")),
		fieldManager: cmp.Or(r.URL.Query().Get("fieldManager"), program),
		force:        r.URL.Query().Get("force") == "true",
		metadataOnly: strings.Contains(r.Header.Get("Accept"), "as=PartialObjectMetadata"),
	}, err
}

// present returns a stored object in the version and the form that the client asked for.
func (c call) present(stored *unstructured.Unstructured) *unstructured.Unstructured {
	if !c.metadataOnly {
		return withVersion(stored, c.kind.GroupVersion())
	}
	partial := &unstructured.Unstructured{Object: map[string]any{"metadata": stored.Object["metadata"]}}
	partial.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadata"))
	return partial
}
