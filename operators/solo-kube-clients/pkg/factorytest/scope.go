package factorytest

import (
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/clients"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/errors"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/pkg/kubernetes"
)

var scopeCases = map[string]func(*world){
	"Defect01ReconcileHonoursExpressions": func(w *world) {
		w.write(w.object("stale", pairs{"tier": "web"}))
		w.write(w.object("unrelated", pairs{"tier": "db"}))
		w.write(w.object("unlabelled", nil))
		w.ok(w.reconcile(nil, clients.ListOpts{ExpressionSelector: "tier in (web, api)", Selector: pairs{"tier": "db"}}))
		w.holds("unlabelled", "unrelated")
	},
	"Defect02ClusterScopedObjectsAreKept": func(w *world) {
		opts := clients.ListOpts{Selector: pairs{"test": w.namespace}}
		made, set := kubernetes.NewKubeNamespace(
			"ignored",
			w.namespace+"-a",
		), kubernetes.NewKubeNamespace(
			"",
			w.namespace+"-b",
		)
		w.equal(made.Namespace+set.Namespace, "")
		set.Namespace = "default"
		for range 2 {
			w.ok(
				kubernetes.NewKubeNamespaceReconciler(w.namespaces, nil).
					Reconcile("default", kubernetes.KubeNamespaceList{made, set}, nil, opts),
			)
			live := must(w.namespaces.List(opts))(w)
			w.equal(live.NamespacesDotNames(), []string{"." + made.Name, "." + set.Name})
			w.equal(live[0].DeletionTimestamp.IsZero() && live[1].DeletionTimestamp.IsZero(), true)
		}
	},
	"Defect03NamespacesMatchWhole": func(w *world) {
		neighbour := w.write(kubernetes.NewConfigMap(w.newNamespace(w.namespace+"-prod"), "a"))
		w.holds()
		w.settle()
		w.equal(must(w.client.Read(neighbour.Namespace, "a", clients.ReadOpts{}))(w), neighbour)
	},
	"Kgw8635DesiredObjectsGetTheSelectorsLabels": func(w *world) {
		ours := clients.ListOpts{Selector: pairs{"owner": "us"}}
		w.write(w.object("earlier", ours.Selector))
		desired := w.object("new", nil)
		w.ok(w.reconcile(nil, ours, desired, w.object("earlier", nil)))
		w.equal(desired.Labels, pairs(nil))
		w.equal(must(w.client.List(w.namespace, ours))(w).Names(), []string{"earlier", "new"})
	},
	"AnObjectOutsideTheSelectorIsRefused": func(w *world) {
		ours := clients.ListOpts{Selector: pairs{"owner": "us"}}
		w.write(w.object("stale", ours.Selector))
		for name, labels := range map[string]pairs{"unlabelled": nil, "theirs": {"owner": "them"}} {
			foreign := w.write(w.object(name, labels))
			desired := w.object(name, nil)
			desired.Data = pairs{"other": "data"}
			err := w.reconcile(nil, ours, desired, w.object("new", nil))
			w.fails(err, errors.IsExist)
			w.fails(err, says("outside the selector"))
			w.equal(w.read(name), foreign)
		}
		w.holds("new", "stale", "theirs", "unlabelled")
	},
	"Kgw8635AListThatLeavesTheScopeIsRefused": func(w *world) {
		w.write(w.object("stale", pairs{"owner": "us"}))
		good, ours := w.object("good", pairs{"owner": "us"}), clients.ListOpts{Selector: pairs{"owner": "us"}}
		w.fails(
			w.reconcile(nil, clients.ListOpts{ExpressionSelector: "owner"}, good, w.object("a", nil)),
			says("does not match the selector"),
		)
		w.fails(w.reconcile(nil, ours, good, w.object("a", pairs{"owner": "them"})), says("does not match the selector"))
		w.fails(w.reconcile(nil, ours, good, kubernetes.NewConfigMap("elsewhere", "a")), says("outside the namespace"))
		w.fails(w.reconcile(nil, ours, good, good), says("listed twice"))
		w.fails(w.reconcile(nil, ours, good, w.object("Upper", nil)), says("invalid name"))
		w.fails(w.reconcile(nil, ours, good, nil), says("nil"))
		w.holds("stale")
	},
}
