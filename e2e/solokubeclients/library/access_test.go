package library_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"syscall"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/factory"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/snapshot"
)

// lister returns a client whose token lets it list the namespace's ConfigMaps, and no more.
func (w *world) lister() kubernetes.ConfigMapClient {
	account, request := &corev1.ServiceAccount{ObjectMeta: w.meta("lister")}, &authenticationv1.TokenRequest{}
	w.ok(w.cluster.Create(w.Context(), account))
	w.ok(w.cluster.SubResource("token").Create(w.Context(), account, request))
	w.ok(w.cluster.Create(w.Context(), &rbacv1.Role{
		ObjectMeta: w.meta("lister"), Rules: []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list"}}},
	}))
	w.ok(w.cluster.Create(w.Context(), &rbacv1.RoleBinding{
		ObjectMeta: w.meta("lister"), RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "lister"}, Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Name: "lister"}},
	}))
	client := must(kubernetes.NewConfigMapClientWithToken(w.Context(), w.factory, "Bearer "+request.Status.Token))(w)
	w.await("the role", func() bool {
		_, err := client.List(w.namespace, clients.ListOpts{})
		return err == nil
	})
	return client
}

func tokenIsTheOnlyCredential(w *world) {
	// The administrator's certificate is in the factory's config, and its cache holds every namespace.
	must(w.configMaps.List("", clients.ListOpts{}))(w)
	lister := w.lister()
	w.write("a")
	w.equal(must(lister.List(w.namespace, clients.ListOpts{}))(w).Names(), []string{"a"})
	_, err := lister.List("", clients.ListOpts{})
	w.fails(err, apierrors.IsForbidden)
	w.fails(lister.Delete(w.namespace, "a", clients.DeleteOpts{IgnoreNotExist: true}), apierrors.IsForbidden)
	w.equal([]any{w.factory.Cfg.BearerToken, w.factory.Cfg.CertData}, []any{"", w.cluster.Config.CertData})
}

func watchThatCannotStartFails(w *world) {
	lister := w.lister()
	for _, namespace := range []string{w.namespace, "default"} {
		_, _, err := lister.Watch(namespace, clients.WatchOpts{})
		w.fails(err, apierrors.IsForbidden)
		_, _, err = snapshot.NewEmitter(lister).Snapshots([]string{namespace}, clients.WatchOpts{})
		w.fails(err, apierrors.IsForbidden)
	}

	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	pods := must(kubernetes.NewPodClient(w.Context(), &factory.KubeResourceClientFactory{Cfg: &rest.Config{Host: gone.URL}}))(w)
	_, _, err := pods.Watch("", clients.WatchOpts{})
	w.fails(err, func(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) })
}
