package library_test

import (
	"net/http"
	"net/http/httptest"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

func answer(code int) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.WriteHeader(code)
	return recorder.Result(), nil
}

func failedCheckIsNotAbsence(w *world) {
	w.write("a")
	w.intercept(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return answer(http.StatusInternalServerError)
	})
	w.fails(w.configMaps.Delete(w.namespace, "a", clients.DeleteOpts{IgnoreNotExist: true}), apierrors.IsInternalError)
	w.fails(kubernetes.NewConfigMapReconciler(w.configMaps, nil).Reconcile(w.namespace, nil, nil, clients.ListOpts{}), apierrors.IsInternalError)
}

func deleteSparesASuccessor(w *world) {
	w.write("a")
	successor := &corev1.ConfigMap{ObjectMeta: w.meta("a")}
	w.before("DELETE", func() {
		w.ok(w.cluster.Delete(w.Context(), successor))
		w.ok(w.cluster.Create(w.Context(), successor))
	})
	w.fails(w.configMaps.Delete(w.namespace, "a", clients.DeleteOpts{}), errors.IsResourceVersion)
	w.equal(must(w.configMaps.Read(w.namespace, "a", clients.ReadOpts{}))(w).UID, successor.UID)
}

func jobTakesItsPods(w *world) {
	jobs, pods := must(kubernetes.NewJobClient(w.Context(), w.factory))(w), must(kubernetes.NewPodClient(w.Context(), w.factory))(w)
	count := func() int { return len(must(pods.List(w.namespace, clients.ListOpts{}))(w)) }
	must(jobs.Write(w.job(), clients.WriteOpts{}))(w)
	w.await("the Job's Pod", func() bool { return count() == 1 })
	w.ok(jobs.Delete(w.namespace, "backup", clients.DeleteOpts{}))
	w.await("the Pod to go", func() bool { return count() == 0 })
}
