package inprocess

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// filter selects the objects of a list or a watch.
type filter struct {
	call   call
	labels labels.Selector
	fields fields.Selector
}

func newFilter(r *http.Request, call call) (filter, error) {
	byLabel, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return filter{}, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(r.URL.Query().Get("fieldSelector"))
	if err != nil {
		return filter{}, apierrors.NewBadRequest(err.Error())
	}
	return filter{call: call, labels: byLabel, fields: byField}, nil
}

func (f filter) matches(object *unstructured.Unstructured) bool {
	if object == nil || object.GroupVersionKind().GroupKind() != f.call.kind.GroupKind() {
		return false
	}
	if f.call.Namespace != "" && object.GetNamespace() != f.call.Namespace {
		return false
	}
	values := fields.Set{}
	for _, requirement := range f.fields.Requirements() {
		values[requirement.Field], _, _ = unstructured.NestedString(object.Object, strings.Split(requirement.Field, ".")...)
	}
	return f.labels.Matches(labels.Set(object.GetLabels())) && f.fields.Matches(values)
}

// serveList ignores the limit, as an API server may.
func (c *Cluster) serveList(w http.ResponseWriter, r *http.Request, call call) error {
	filter, err := newFilter(r, call)
	if err != nil {
		return err
	}
	objects, revision := c.store.list(filter)
	list := &unstructured.UnstructuredList{}
	itemKind := call.present(newObject(call.kind.GroupVersionKind)).GroupVersionKind()
	list.SetGroupVersionKind(itemKind.GroupVersion().WithKind(itemKind.Kind + "List"))
	list.SetResourceVersion(strconv.Itoa(revision))
	for _, object := range objects {
		list.Items = append(list.Items, *call.present(object))
	}
	return json.NewEncoder(w).Encode(list.UnstructuredContent())
}

// serveWatch streams changes until the client hangs up, or the kind's CRD has gone.
func (c *Cluster) serveWatch(w http.ResponseWriter, r *http.Request, call call) error {
	filter, err := newFilter(r, call)
	if err != nil {
		return err
	}
	send := func(eventType watch.EventType, object *unstructured.Unstructured) {
		raw, _ := json.Marshal(call.present(object).Object)
		// A failure means that the client has hung up, which ends the loop below.
		_ = json.NewEncoder(w).Encode(metav1.WatchEvent{Type: string(eventType), Object: runtime.RawExtension{Raw: raw}})
	}

	revision, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
	wantsBookmark := r.URL.Query().Get("sendInitialEvents") == "true"
	if revision == 0 || wantsBookmark {
		var objects []*unstructured.Unstructured
		objects, revision = c.store.list(filter)
		for _, object := range objects {
			send(watch.Added, object)
		}
	}
	if wantsBookmark {
		bookmark := newObject(call.kind.GroupVersionKind)
		bookmark.SetResourceVersion(strconv.Itoa(revision))
		bookmark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
		send(watch.Bookmark, bookmark)
	}
	w.(http.Flusher).Flush()

	for {
		_, served := c.store.findKind(call.Request)
		changes, changed := c.store.changesSince(revision)
		for _, change := range changes {
			revision = change.revision
			if eventType, object := change.event(filter); object != nil {
				send(eventType, object)
			}
		}
		if !served {
			return nil
		}
		if len(changes) > 0 {
			continue
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return nil
		}
	}
}

// event returns what a watch with the filter sees of a change. The object is nil if it sees nothing.
func (c change) event(filter filter) (watch.EventType, *unstructured.Unstructured) {
	matchedBefore, matchesNow := filter.matches(c.before), filter.matches(c.after)
	switch {
	case matchedBefore && matchesNow:
		return watch.Modified, c.after
	case matchesNow:
		return watch.Added, c.after
	case matchedBefore:
		last := c.before.DeepCopy()
		last.SetResourceVersion(strconv.Itoa(c.revision))
		return watch.Deleted, last
	default:
		return "", nil
	}
}
