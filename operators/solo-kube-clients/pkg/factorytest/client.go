package factorytest

import (
	"context"
	stderrors "errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/typed"
)

func says(text string) func(error) bool {
	return func(err error) bool { return strings.Contains(err.Error(), text) }
}

var clientCases = map[string]func(*environment){
	"WriteCreatesAndReplaces": func(e *environment) {
		given := e.object("a", pairs{"old": "label"})
		given.ResourceVersion = "77"
		created := must(e.client.Write(given, clients.WriteOpts{}))(e)
		e.equal(given.ResourceVersion, "77")
		e.equal(e.read("a"), created)
		_, err := e.client.Write(created, clients.WriteOpts{})
		e.fails(err, errors.IsExist)
		e.fails(err, apierrors.IsAlreadyExists)

		e.edit("a", func(o *configMap) { o.Labels, o.Data = nil, pairs{"new": "data"} })
		e.equal([]pairs{e.read("a").Labels, e.read("a").Data}, []pairs{nil, {"new": "data"}})
	},
	"Defect09VersionsAdvanceAndConflict": func(e *environment) {
		stale := e.write(e.object("a", nil))
		fresh := e.edit("a", func(o *configMap) { o.Data["key"] = "changed" })
		for _, o := range []*configMap{stale, e.object("a", nil)} {
			_, err := e.client.Write(o, clients.WriteOpts{OverwriteExisting: true})
			e.fails(err, errors.IsResourceVersion)
			e.fails(err, apierrors.IsConflict)
		}
		err := e.client.Delete(e.namespace, "a",
			clients.DeleteOpts{Preconditions: metav1.Preconditions{ResourceVersion: &stale.ResourceVersion}})
		e.fails(err, errors.IsResourceVersion)
		e.equal(e.read("a"), fresh)
	},
	"WriteDoesNotUndoADeletion": func(e *environment) {
		held := e.write(e.object("a", nil))
		e.ok(e.client.Delete(e.namespace, "a", clients.DeleteOpts{}))
		_, err := e.client.Write(held, clients.WriteOpts{OverwriteExisting: true})
		e.fails(err, errors.IsNotExist)
		e.holds()

		successor := e.write(e.object("a", pairs{"new": "label"}))
		_, err = e.client.Write(held, clients.WriteOpts{OverwriteExisting: true})
		e.fails(err, errors.IsResourceVersion)
		e.equal(e.read("a"), successor)
	},
	"WriteStoresAChangedStatus": func(e *environment) {
		services := must(kubernetes.NewServiceClient(e.Context(), e.factory))(e)
		service := kubernetes.NewService(e.namespace, "a")
		service.Spec.Ports = []corev1.ServicePort{{Port: 80}}
		// The write that creates it, one that changes the rest too, one that changes only the status, and one that clears it.
		for _, step := range []struct{ label, reason string }{{"1", "First"}, {"2", "Second"}, {"2", "Third"}, {"2", ""}} {
			var want []metav1.Condition
			if step.reason != "" {
				want = []metav1.Condition{
					{Type: "Seen", Status: metav1.ConditionTrue, Reason: step.reason, LastTransitionTime: metav1.Unix(1, 0)},
				}
			}
			service.Labels, service.Status.Conditions = pairs{"step": step.label}, want
			service = must(services.Write(service, clients.WriteOpts{OverwriteExisting: true}))(e)
			for _, got := range []*kubernetes.Service{service, must(services.Read(e.namespace, "a", clients.ReadOpts{}))(e)} {
				e.equal(got.Labels["step"], step.label)
				e.equal(got.Status.Conditions, want)
			}
		}
	},
	"AbsentObjects": func(e *environment) {
		e.write(e.object("a", nil))
		e.ok(e.client.Delete(e.namespace, "a", clients.DeleteOpts{}))
		_, err := e.client.Read(e.namespace, "a", clients.ReadOpts{})
		e.fails(err, apierrors.IsNotFound)
		e.equal(err.Error(), e.namespace+".a does not exist")
		e.fails(e.client.Delete(e.namespace, "a", clients.DeleteOpts{}), errors.IsNotExist)
		e.ok(e.client.Delete(e.namespace, "a", clients.DeleteOpts{IgnoreNotExist: true}))
		e.equal(must(e.client.List(e.namespace, clients.ListOpts{}))(e), kubernetes.ConfigMapList(nil))
	},
	"BadInputIsRefused": func(e *environment) {
		for _, key := range [][2]string{
			{e.namespace, ""}, {e.namespace, "Upper"}, {e.namespace, "../a"}, {"..", "a"}, {"a/b", "a"},
		} {
			_, err := e.client.Write(kubernetes.NewConfigMap(key[0], key[1]), clients.WriteOpts{})
			e.fails(err, says("invalid name"))
			_, err = e.client.Read(key[0], key[1], clients.ReadOpts{})
			e.fails(err, says("invalid name"))
			e.fails(e.client.Delete(key[0], key[1], clients.DeleteOpts{IgnoreNotExist: true}), says("invalid name"))
		}
		_, err := e.client.List("..", clients.ListOpts{})
		e.fails(err, says("invalid namespace"))
		_, err = e.client.List(e.namespace, clients.ListOpts{ExpressionSelector: "a in ("})
		e.fails(err, says("invalid selector"))
		_, _, err = e.client.Watch(e.namespace, clients.WatchOpts{Selector: pairs{"a b": "c"}})
		e.fails(err, says("invalid selector"))
		_, err = e.client.Write(nil, clients.WriteOpts{})
		e.fails(err, says("nil"))
	},
	"AnEndedContextDoesNothing": func(e *environment) {
		ctx, cancel := context.WithCancel(e.Context())
		cancel()
		cancelled := func(err error) bool { return stderrors.Is(err, context.Canceled) }
		_, err := e.client.Write(e.object("a", nil), clients.WriteOpts{Ctx: ctx})
		e.fails(err, cancelled)
		_, err = e.client.List(e.namespace, clients.ListOpts{Ctx: ctx})
		e.fails(err, cancelled)
		e.holds()
	},
	"ResultsAreCopies": func(e *environment) {
		given := e.object("a", nil)
		listed := func() *configMap { return must(e.client.List(e.namespace, clients.ListOpts{}))(e)[0] }
		for _, o := range []*configMap{given, e.write(given), e.read("a"), listed()} {
			o.Data["key"] = "scribble"
		}
		e.equal([]string{e.read("a").Data["key"], listed().Data["key"]}, []string{"value", "value"})
	},
	"ListShowsEveryEarlierWrite": func(e *environment) {
		other := must(kubernetes.NewConfigMapClient(e.Context(), e.factory))(e)
		e.holds()
		for i := range 20 {
			name := fmt.Sprint("a", i)
			must(other.Write(e.object(name, nil), clients.WriteOpts{}))(e)
			e.holds(name)
			e.ok(other.Delete(e.namespace, name, clients.DeleteOpts{}))
			e.holds()
		}
	},
	"OtherKinds": func(e *environment) {
		secrets := must(
			typed.NewClient[*corev1.Secret](e.Context(), e.factory, corev1.SchemeGroupVersion.WithResource("secrets")))(e)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "secret"}, Data: map[string][]byte{"key": {0, 255}}}
		e.ok(
			typed.NewReconciler(secrets).Reconcile(e.namespace, typed.List[*corev1.Secret]{secret}, nil, clients.ListOpts{}))
		e.equal(must(secrets.List(e.namespace, clients.ListOpts{}))(e)[0].Data, secret.Data)
		e.holds()

		roles := must(
			typed.NewClusterClient[*rbacv1.ClusterRole](e.Context(), e.factory,
				rbacv1.SchemeGroupVersion.WithResource("clusterroles")),
		)(e)
		role := &rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: ".a:b c*?#" + e.namespace, Labels: pairs{"test": e.namespace}},
		}
		must(roles.Write(role, clients.WriteOpts{}))(e)
		e.equal(must(roles.List(clients.ListOpts{Selector: role.Labels}))(e).Names(), []string{role.Name})
		e.ok(roles.Delete(role.Name, clients.DeleteOpts{}))
	},
}
