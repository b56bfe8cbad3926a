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
func (e *environment) stallWatches() (cut func()) {
	body, writer := io.Pipe()
	e.Cleanup(func() { e.ok(writer.Close()) })
	e.intercept(func(r *http.Request, server http.RoundTripper) (*http.Response, error) {
		if verb(r) != "WATCH" {
			return server.RoundTrip(r)
		}
		return &http.Response{
			StatusCode: http.StatusOK,
			Header:     http.Header{"Content-Type": {"application/json"}},
			Body:       body,
		}, nil
	})
	return func() { e.ok(writer.Close()) }
}

func missedDeletionWakesWatchers(e *environment) {
	e.write("a")
	e.write("b")
	cut := e.stallWatches()
	lists, _, err := e.configMaps.Watch(e.namespace, clients.WatchOpts{Ctx: e.Context()})
	e.ok(err)
	snapshots, errs, err := snapshot.NewEmitter(e.configMaps).
		Snapshots([]string{e.namespace}, clients.WatchOpts{Ctx: e.Context()})
	e.ok(err)
	e.equal(receive(e, lists).Names(), []string{"a", "b"})
	receive(e, snapshots)

	e.ok(e.cluster.Delete(e.Context(), &corev1.ConfigMap{ObjectMeta: e.meta("a")}))
	e.intercept(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return answer(http.StatusServiceUnavailable)
	})
	cut()
	e.fails(receive(e, errs), apierrors.IsServiceUnavailable)
	_, err = e.configMaps.List(e.namespace, clients.ListOpts{})
	e.fails(err, apierrors.IsServiceUnavailable)

	e.intercept(nil)
	e.equal(receive(e, lists).Names(), []string{"b"})
	delta := snapshot.Of[*kubernetes.ConfigMap](receive(e, snapshots)).Delta()
	e.equal([]int{len(delta.Added), len(delta.Updated), len(delta.Removed)}, []int{0, 0, 1})
}

func reconcileOutrunsTheCache(e *environment) {
	e.stallWatches()
	e.equal(len(must(e.configMaps.List(e.namespace, clients.ListOpts{}))(e)), 0)
	e.write("a")
	e.ok(kubernetes.NewConfigMapReconciler(e.configMaps, nil).Reconcile(e.namespace, nil, nil, clients.ListOpts{}))
	_, err := e.configMaps.Read(e.namespace, "a", clients.ReadOpts{})
	e.fails(err, errors.IsNotExist)
}

func nothingLeaks(e *environment) {
	// This opens the connection, whose goroutines are the transport's.
	e.write("a")
	before := goleak.IgnoreCurrent()
	ctx, cancel := context.WithCancel(e.Context())
	defer cancel()
	_, _, err := e.configMaps.Watch(e.namespace, clients.WatchOpts{Ctx: ctx})
	e.ok(err)
	pods := must(kubernetes.NewPodClient(ctx, e.factory))(e)
	must(pods.List("", clients.ListOpts{}))(e)
	_, _, err = snapshot.NewEmitter(e.configMaps, pods).
		Snapshots([]string{e.namespace, "default"}, clients.WatchOpts{Ctx: ctx})
	e.ok(err)
	if _, _, err = snapshot.NewEmitter(e.configMaps).Snapshots([]string{"a", "b/c"}, clients.WatchOpts{}); err == nil {
		e.Error("an emitter started with a bad namespace")
	}
	e.write("unread")
	cancel()
	e.await("the goroutines to end", func() bool { return goleak.Find(before) == nil })
}

func namespaceDoesNotWaitForAll(e *environment) {
	asked := make(chan struct{})
	e.before("GET", func() {
		close(asked)
		<-e.Context().Done()
	})
	ended := make(chan error, 1)
	go func() {
		_, _, err := e.configMaps.Watch("", clients.WatchOpts{Ctx: e.Context()})
		ended <- err
	}()
	e.Cleanup(func() { e.fails(<-ended, func(err error) bool { return stderrors.Is(err, context.Canceled) }) })
	receive(e, asked)
	ctx, cancel := context.WithTimeout(e.Context(), 20*time.Second)
	defer cancel()
	_, _, err := e.configMaps.Watch(e.namespace, clients.WatchOpts{Ctx: ctx})
	e.ok(err)
}

func informersAreLazyAndShared(e *environment) {
	second := must(kubernetes.NewConfigMapClient(e.Context(), e.factory))(e)
	pods := must(kubernetes.NewPodClient(e.Context(), e.factory))(e)
	e.equal(e.sent(), []string(nil))
	for _, c := range []kubernetes.ConfigMapClient{e.configMaps, second} {
		must(c.List(e.namespace, clients.ListOpts{ExpressionSelector: "a"}))(e)
		_, _, err := c.Watch(e.namespace, clients.WatchOpts{Ctx: e.Context()})
		e.ok(err)
	}
	e.equal(e.sent(), []string{"GET /api/v1/namespaces/NS/configmaps", "WATCH /api/v1/namespaces/NS/configmaps"})
	must(pods.List("", clients.ListOpts{}))(e)
	must(pods.List(e.namespace, clients.ListOpts{}))(e)
	e.equal(e.sent(), []string{"GET /api/v1/pods", "WATCH /api/v1/pods"})

	once := must(
		kubernetes.NewPodClient(e.Context(), &factory.KubeResourceClientFactory{Cfg: e.factory.Cfg, LiveLists: true}))(e)
	must(once.List("", clients.ListOpts{}))(e)
	e.equal(e.sent(), []string{"GET /api/v1/pods"})
}
