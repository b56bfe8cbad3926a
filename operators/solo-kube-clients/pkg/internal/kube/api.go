// Package kube is the back end that talks to an API server.
//
// Get always asks the server. List and Follow use an informer, which the clients of one Cluster share for each kind
// and namespace, and which stops when it has no users. Each write is registered with the informers that cover it.
// A list waits until its informer shows those writes, and asks the server if that takes too long or the watch has
// failed. So a list never misses an earlier write of this process.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/kind"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/internal/store"
)

const (
	pageSize     = 500
	pageTimeout  = time.Minute
	watchTimeout = 8 * time.Minute
)

// api makes the requests of one kind.
type api struct {
	kind   *kind.Kind
	client *rest.RESTClient
}

func newAPI(k *kind.Kind, config *rest.Config, client *http.Client) (api, error) {
	config = rest.CopyConfig(config)
	gvk := k.GVK()
	config.GroupVersion, config.APIPath, config.ContentType = new(gvk.GroupVersion()), "/apis", runtime.ContentTypeJSON
	if gvk.Group == "" {
		config.APIPath = "/api"
	}
	if builtIn, err := scheme.Scheme.New(gvk); err == nil && reflect.TypeOf(builtIn).Elem() == k.Type {
		config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
		config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	} else {
		// These two keep the JSON for decode, so the kind needs no scheme, list type or methods.
		raw := runtime.NewScheme()
		raw.AddKnownTypeWithName(gvk, &runtime.Unknown{})
		raw.AddKnownTypeWithName(gvk.GroupVersion().WithKind(gvk.Kind+"List"), &metav1.List{})
		metav1.AddToGroupVersion(raw, gvk.GroupVersion())
		config.NegotiatedSerializer = serializer.NewCodecFactory(raw).WithoutConversion()
		config.AcceptContentTypes = runtime.ContentTypeJSON
	}
	restClient, err := rest.RESTClientForConfigAndClient(config, client)
	return api{k, restClient}, err
}

func (a api) in(namespace string, request *rest.Request) *rest.Request {
	return request.NamespaceIfScoped(namespace, namespace != "").Resource(a.kind.Resource.Resource)
}

func (a api) at(key store.Key, request *rest.Request) *rest.Request {
	return a.in(key.Namespace, request).Name(key.Name)
}

func (a api) collection(namespace string, options metav1.ListOptions) *rest.Request {
	return a.in(namespace, a.client.Get()).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// withJSON gives a request a body. It leaves the content type to the caller, because a patch has its own.
func withJSON(request *rest.Request, body map[string]any) (*rest.Request, error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	return request.Body(data), nil
}

func (a api) sendJSON(ctx context.Context, request *rest.Request, body map[string]any) (metav1.Object, error) {
	request, err := withJSON(request, body)
	if err != nil {
		return nil, err
	}
	return a.object(ctx, request)
}

func (a api) decode(received runtime.Object) (metav1.Object, error) {
	switch o := received.(type) {
	case *runtime.Unknown:
		return a.kind.Decode(o.Raw)
	case metav1.Object:
		return o, nil
	}
	return nil, fmt.Errorf("the server sent a %T for %s", received, a.kind.Resource.Resource)
}

func (a api) object(ctx context.Context, request *rest.Request) (metav1.Object, error) {
	received, err := request.Do(ctx).Get()
	if err != nil {
		return nil, err
	}
	return a.decode(received)
}

// list is a consistent read, a page at a time.
func (a api) list(ctx context.Context, namespace string, selector labels.Selector) (position, error) {
	var at position
	for options := (metav1.ListOptions{LabelSelector: selector.String(), Limit: pageSize}); ; {
		page, err := a.collection(namespace, options).Timeout(pageTimeout).Do(ctx).Get()
		if err == nil {
			options.Continue, err = a.add(&at, page)
		}
		if err != nil {
			return position{}, fmt.Errorf("listing %s: %w", a.kind.Resource.GroupResource(), err)
		}
		if options.Continue == "" {
			return at, nil
		}
	}
}

// add takes in a page, and returns the token for the next.
func (a api) add(at *position, page runtime.Object) (string, error) {
	header, err := meta.ListAccessor(page)
	if err != nil {
		return "", err
	}
	// With a copy of each item, one that lives on does not keep its whole page in memory. Raw items are apart already.
	extract := meta.ExtractListWithAlloc
	if _, raw := page.(*metav1.List); raw {
		extract = meta.ExtractList
	}
	items, err := extract(page)
	for _, item := range items {
		o, err := a.decode(item)
		if err != nil {
			return "", err
		}
		at.set = at.set.With(store.NewEntry(o))
	}
	at.version = header.GetResourceVersion()
	return header.GetContinue(), err
}

func (a api) watch(ctx context.Context, namespace, version string) (watch.Interface, error) {
	options := metav1.ListOptions{
		Watch: true, ResourceVersion: version, AllowWatchBookmarks: true,
		TimeoutSeconds: new(int64(watchTimeout.Seconds())),
	}
	return a.collection(namespace, options).Watch(ctx)
}
