package library_test

import (
	"context"
	stderrors "errors"
	"io"
	"net/http"
	"time"

	"go.uber.org/goleak"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

// stallWatches answers each watch with a stream that says nothing until cut is called.
func (w *world) stallWatches() (cut func()) {
	body, writer := io.Pipe()
	w.Cleanup(func() { w.ok(writer.Close()) })
	w.intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if verb(r) != "WATCH" {
			return server.RoundTrip(r)
		}
		return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: body}, nil
	})
	return func() { w.ok(writer.Close()) }
}

func missedDeletionWakesWatchers(w *world) {
	w.write("a")
	w.write("b")
	cut := w.stallWatches()
	lists, _, err := w.configMaps.Watch(w.namespace, clients.WatchOpts{Ctx: w.Context()})
	w.ok(err)
	snapshots, errs, err := snapshot.NewEmitter(w.configMaps).Snapshots([]string{w.namespace}, clients.WatchOpts{Ctx: w.Context()})
	w.ok(err)
	w.equal(receive(w, lists).Names(), []string{"a", "b"})
	receive(w, snapshots)

	w.ok(w.cluster.Delete(w.Context(), &corev1.ConfigMap{ObjectMeta: w.meta("a")}))
	w.intercept(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return answer(http.StatusServiceUnavailable)
	})
	cut()
	w.fails(receive(w, errs), apierrors.IsServiceUnavailable)
	_, err = w.configMaps.List(w.namespace, clients.ListOpts{})
	w.fails(err, apierrors.IsServiceUnavailable)

	w.intercept(nil)
	w.equal(receive(w, lists).Names(), []string{"b"})
	delta := snapshot.Of[*kubernetes.ConfigMap](receive(w, snapshots)).Delta()
	w.equal([]int{len(delta.Added), len(delta.Updated), len(delta.Removed)}, []int{0, 0, 1})
}

func reconcileOutrunsTheCache(w *world) {
	w.stallWatches()
	w.equal(len(must(w.configMaps.List(w.namespace, clients.ListOpts{}))(w)), 0)
	w.write("a")
	w.ok(kubernetes.NewConfigMapReconciler(w.configMaps, nil).Reconcile(w.namespace, nil, nil, clients.ListOpts{}))
	_, err := w.configMaps.Read(w.namespace, "a", clients.ReadOpts{})
	w.fails(err, errors.IsNotExist)
}

func nothingLeaks(w *world) {
	// This opens the connection, whose goroutines are the transport's.
	w.write("a")
	before := goleak.IgnoreCurrent()
	ctx, cancel := context.WithCancel(w.Context())
	defer cancel()
	_, _, err := w.configMaps.Watch(w.namespace, clients.WatchOpts{Ctx: ctx})
	w.ok(err)
	pods := must(kubernetes.NewPodClient(ctx, w.factory))(w)
	must(pods.List("", clients.ListOpts{}))(w)
	_, _, err = snapshot.NewEmitter(w.configMaps, pods).Snapshots([]string{w.namespace, "default"}, clients.WatchOpts{Ctx: ctx})
	w.ok(err)
	if _, _, err = snapshot.NewEmitter(w.configMaps).Snapshots([]string{"a", "b/c"}, clients.WatchOpts{}); err == nil {
		w.Error("an emitter started with a bad namespace")
	}
	w.write("unread")
	cancel()
	w.await("the goroutines to end", func() bool { return goleak.Find(before) == nil })
}

func namespaceDoesNotWaitForAll(w *world) {
	asked := make(chan struct{})
	w.before("GET", func() {
		close(asked)
		<-w.Context().Done()
	})
	ended := make(chan error, 1)
	go func() {
		_, _, err := w.configMaps.Watch("", clients.WatchOpts{Ctx: w.Context()})
		ended <- err
	}()
	w.Cleanup(func() { w.fails(<-ended, func(err error) bool { return stderrors.Is(err, context.Canceled) }) })
	receive(w, asked)
	ctx, cancel := context.WithTimeout(w.Context(), 20*time.Second)
	defer cancel()
	_, _, err := w.configMaps.Watch(w.namespace, clients.WatchOpts{Ctx: ctx})
	w.ok(err)
}

func informersAreLazyAndShared(w *world) {
	second, pods := must(kubernetes.NewConfigMapClient(w.Context(), w.factory))(w), must(kubernetes.NewPodClient(w.Context(), w.factory))(w)
	w.equal(w.sent(), []string(nil))
	for _, c := range []kubernetes.ConfigMapClient{w.configMaps, second} {
		must(c.List(w.namespace, clients.ListOpts{ExpressionSelector: "a"}))(w)
		_, _, err := c.Watch(w.namespace, clients.WatchOpts{Ctx: w.Context()})
		w.ok(err)
	}
	w.equal(w.sent(), []string{"GET /api/v1/namespaces/NS/configmaps", "WATCH /api/v1/namespaces/NS/configmaps"})
	must(pods.List("", clients.ListOpts{}))(w)
	must(pods.List(w.namespace, clients.ListOpts{}))(w)
	w.equal(w.sent(), []string{"GET /api/v1/pods", "WATCH /api/v1/pods"})

	once := must(kubernetes.NewPodClient(w.Context(), &factory.KubeResourceClientFactory{Cfg: w.factory.Cfg, LiveLists: true}))(w)
	must(once.List("", clients.ListOpts{}))(w)
	w.equal(w.sent(), []string{"GET /api/v1/pods"})
}
