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
func (e *environment) lister() kubernetes.ConfigMapClient {
	account, request := &corev1.ServiceAccount{ObjectMeta: e.meta("lister")}, &authenticationv1.TokenRequest{}
	e.ok(e.cluster.Create(e.Context(), account))
	e.ok(e.cluster.SubResource("token").Create(e.Context(), account, request))
	e.ok(e.cluster.Create(e.Context(), &rbacv1.Role{
		ObjectMeta: e.meta("lister"),
		Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"list"}},
		},
	}))
	e.ok(e.cluster.Create(e.Context(), &rbacv1.RoleBinding{
		ObjectMeta: e.meta("lister"),
		RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "lister"},
		Subjects:   []rbacv1.Subject{{Kind: "ServiceAccount", Name: "lister"}},
	}))
	client := must(kubernetes.NewConfigMapClientWithToken(e.Context(), e.factory, "Bearer "+request.Status.Token))(e)
	e.await("the role", func() bool {
		_, err := client.List(e.namespace, clients.ListOpts{})
		return err == nil
	})
	return client
}

func tokenIsTheOnlyCredential(e *environment) {
	// The administrator's certificate is in the factory's config, and its cache holds every namespace.
	must(e.configMaps.List("", clients.ListOpts{}))(e)
	lister := e.lister()
	e.write("a")
	e.equal(must(lister.List(e.namespace, clients.ListOpts{}))(e).Names(), []string{"a"})
	_, err := lister.List("", clients.ListOpts{})
	e.fails(err, apierrors.IsForbidden)
	e.fails(lister.Delete(e.namespace, "a", clients.DeleteOpts{IgnoreNotExist: true}), apierrors.IsForbidden)
	e.equal([]any{e.factory.Cfg.BearerToken, e.factory.Cfg.CertData}, []any{"", e.cluster.Config.CertData})
}

func watchThatCannotStartFails(e *environment) {
	lister := e.lister()
	for _, namespace := range []string{e.namespace, "default"} {
		_, _, err := lister.Watch(namespace, clients.WatchOpts{})
		e.fails(err, apierrors.IsForbidden)
		_, _, err = snapshot.NewEmitter(lister).Snapshots([]string{namespace}, clients.WatchOpts{})
		e.fails(err, apierrors.IsForbidden)
	}

	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	pods := must(
		kubernetes.NewPodClient(e.Context(), &factory.KubeResourceClientFactory{Cfg: &rest.Config{Host: gone.URL}}))(e)
	_, _, err := pods.Watch("", clients.WatchOpts{})
	e.fails(err, func(err error) bool { return errors.Is(err, syscall.ECONNREFUSED) })
}
