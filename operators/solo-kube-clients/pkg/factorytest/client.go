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

var clientCases = map[string]func(*world){
	"WriteCreatesAndReplaces": func(w *world) {
		given := w.object("a", pairs{"old": "label"})
		given.ResourceVersion = "77"
		created := must(w.client.Write(given, clients.WriteOpts{}))(w)
		w.equal(given.ResourceVersion, "77")
		w.equal(w.read("a"), created)
		_, err := w.client.Write(created, clients.WriteOpts{})
		w.fails(err, errors.IsExist)
		w.fails(err, apierrors.IsAlreadyExists)

		w.edit("a", func(o *configMap) { o.Labels, o.Data = nil, pairs{"new": "data"} })
		w.equal([]pairs{w.read("a").Labels, w.read("a").Data}, []pairs{nil, {"new": "data"}})
	},
	"Defect09VersionsAdvanceAndConflict": func(w *world) {
		stale := w.write(w.object("a", nil))
		fresh := w.edit("a", func(o *configMap) { o.Data["key"] = "changed" })
		for _, o := range []*configMap{stale, w.object("a", nil)} {
			_, err := w.client.Write(o, clients.WriteOpts{OverwriteExisting: true})
			w.fails(err, errors.IsResourceVersion)
			w.fails(err, apierrors.IsConflict)
		}
		err := w.client.Delete(
			w.namespace,
			"a",
			clients.DeleteOpts{Preconditions: metav1.Preconditions{ResourceVersion: &stale.ResourceVersion}},
		)
		w.fails(err, errors.IsResourceVersion)
		w.equal(w.read("a"), fresh)
	},
	"WriteDoesNotUndoADeletion": func(w *world) {
		held := w.write(w.object("a", nil))
		w.ok(w.client.Delete(w.namespace, "a", clients.DeleteOpts{}))
		_, err := w.client.Write(held, clients.WriteOpts{OverwriteExisting: true})
		w.fails(err, errors.IsNotExist)
		w.holds()

		successor := w.write(w.object("a", pairs{"new": "label"}))
		_, err = w.client.Write(held, clients.WriteOpts{OverwriteExisting: true})
		w.fails(err, errors.IsResourceVersion)
		w.equal(w.read("a"), successor)
	},
	"WriteStoresAChangedStatus": func(w *world) {
		services := must(kubernetes.NewServiceClient(w.Context(), w.factory))(w)
		service := kubernetes.NewService(w.namespace, "a")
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
			service = must(services.Write(service, clients.WriteOpts{OverwriteExisting: true}))(w)
			for _, got := range []*kubernetes.Service{service, must(services.Read(w.namespace, "a", clients.ReadOpts{}))(w)} {
				w.equal(got.Labels["step"], step.label)
				w.equal(got.Status.Conditions, want)
			}
		}
	},
	"AbsentObjects": func(w *world) {
		w.write(w.object("a", nil))
		w.ok(w.client.Delete(w.namespace, "a", clients.DeleteOpts{}))
		_, err := w.client.Read(w.namespace, "a", clients.ReadOpts{})
		w.fails(err, apierrors.IsNotFound)
		w.equal(err.Error(), w.namespace+".a does not exist")
		w.fails(w.client.Delete(w.namespace, "a", clients.DeleteOpts{}), errors.IsNotExist)
		w.ok(w.client.Delete(w.namespace, "a", clients.DeleteOpts{IgnoreNotExist: true}))
		w.equal(must(w.client.List(w.namespace, clients.ListOpts{}))(w), kubernetes.ConfigMapList(nil))
	},
	"BadInputIsRefused": func(w *world) {
		for _, key := range [][2]string{{w.namespace, ""}, {w.namespace, "Upper"}, {w.namespace, "../a"}, {"..", "a"}, {"a/b", "a"}} {
			_, err := w.client.Write(kubernetes.NewConfigMap(key[0], key[1]), clients.WriteOpts{})
			w.fails(err, says("invalid name"))
			_, err = w.client.Read(key[0], key[1], clients.ReadOpts{})
			w.fails(err, says("invalid name"))
			w.fails(w.client.Delete(key[0], key[1], clients.DeleteOpts{IgnoreNotExist: true}), says("invalid name"))
		}
		_, err := w.client.List("..", clients.ListOpts{})
		w.fails(err, says("invalid namespace"))
		_, err = w.client.List(w.namespace, clients.ListOpts{ExpressionSelector: "a in ("})
		w.fails(err, says("invalid selector"))
		_, _, err = w.client.Watch(w.namespace, clients.WatchOpts{Selector: pairs{"a b": "c"}})
		w.fails(err, says("invalid selector"))
		_, err = w.client.Write(nil, clients.WriteOpts{})
		w.fails(err, says("nil"))
	},
	"AnEndedContextDoesNothing": func(w *world) {
		ctx, cancel := context.WithCancel(w.Context())
		cancel()
		cancelled := func(err error) bool { return stderrors.Is(err, context.Canceled) }
		_, err := w.client.Write(w.object("a", nil), clients.WriteOpts{Ctx: ctx})
		w.fails(err, cancelled)
		_, err = w.client.List(w.namespace, clients.ListOpts{Ctx: ctx})
		w.fails(err, cancelled)
		w.holds()
	},
	"ResultsAreCopies": func(w *world) {
		given := w.object("a", nil)
		listed := func() *configMap { return must(w.client.List(w.namespace, clients.ListOpts{}))(w)[0] }
		for _, o := range []*configMap{given, w.write(given), w.read("a"), listed()} {
			o.Data["key"] = "scribble"
		}
		w.equal([]string{w.read("a").Data["key"], listed().Data["key"]}, []string{"value", "value"})
	},
	"ListShowsEveryEarlierWrite": func(w *world) {
		other := must(kubernetes.NewConfigMapClient(w.Context(), w.factory))(w)
		w.holds()
		for i := range 20 {
			name := fmt.Sprint("a", i)
			must(other.Write(w.object(name, nil), clients.WriteOpts{}))(w)
			w.holds(name)
			w.ok(other.Delete(w.namespace, name, clients.DeleteOpts{}))
			w.holds()
		}
	},
	"OtherKinds": func(w *world) {
		secrets := must(
			typed.NewClient[*corev1.Secret](w.Context(), w.factory, corev1.SchemeGroupVersion.WithResource("secrets")),
		)(
			w,
		)
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "secret"}, Data: map[string][]byte{"key": {0, 255}}}
		w.ok(
			typed.NewReconciler(secrets).Reconcile(w.namespace, typed.List[*corev1.Secret]{secret}, nil, clients.ListOpts{}),
		)
		w.equal(must(secrets.List(w.namespace, clients.ListOpts{}))(w)[0].Data, secret.Data)
		w.holds()

		roles := must(
			typed.NewClusterClient[*rbacv1.ClusterRole](
				w.Context(),
				w.factory,
				rbacv1.SchemeGroupVersion.WithResource("clusterroles"),
			),
		)(
			w,
		)
		role := &rbacv1.ClusterRole{
			ObjectMeta: metav1.ObjectMeta{Name: ".a:b c*?#" + w.namespace, Labels: pairs{"test": w.namespace}},
		}
		must(roles.Write(role, clients.WriteOpts{}))(w)
		w.equal(must(roles.List(clients.ListOpts{Selector: role.Labels}))(w).Names(), []string{role.Name})
		w.ok(roles.Delete(role.Name, clients.DeleteOpts{}))
	},
}
