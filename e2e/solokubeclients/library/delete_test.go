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

func failedCheckIsNotAbsence(e *environment) {
	e.write("a")
	e.intercept(func(*http.Request, http.RoundTripper) (*http.Response, error) {
		return answer(http.StatusInternalServerError)
	})
	e.fails(e.configMaps.Delete(e.namespace, "a", clients.DeleteOpts{IgnoreNotExist: true}), apierrors.IsInternalError)
	e.fails(kubernetes.NewConfigMapReconciler(e.configMaps, nil).Reconcile(e.namespace, nil, nil, clients.ListOpts{}),
		apierrors.IsInternalError)
}

func deleteLeavesASuccessor(e *environment) {
	e.write("a")
	successor := &corev1.ConfigMap{ObjectMeta: e.meta("a")}
	e.before("DELETE", func() {
		e.ok(e.cluster.Delete(e.Context(), successor))
		e.ok(e.cluster.Create(e.Context(), successor))
	})
	e.fails(e.configMaps.Delete(e.namespace, "a", clients.DeleteOpts{}), errors.IsResourceVersion)
	e.equal(must(e.configMaps.Read(e.namespace, "a", clients.ReadOpts{}))(e).UID, successor.UID)
}

func jobTakesItsPods(e *environment) {
	jobs := must(kubernetes.NewJobClient(e.Context(), e.factory))(e)
	pods := must(kubernetes.NewPodClient(e.Context(), e.factory))(e)
	count := func() int { return len(must(pods.List(e.namespace, clients.ListOpts{}))(e)) }
	must(jobs.Write(e.job(), clients.WriteOpts{}))(e)
	e.await("the Job's Pod", func() bool { return count() == 1 })
	e.ok(jobs.Delete(e.namespace, "backup", clients.DeleteOpts{}))
	e.await("the Pod to go", func() bool { return count() == 0 })
}
